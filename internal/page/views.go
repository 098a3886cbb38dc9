package page

import (
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/explain"
	"github.com/davit-autoscaler/davit/internal/model"
)

// overview is everything on the page but the details of one node, pod or group.
type overview struct {
	// Status is nil until the first plan, and on a standby.
	Status    *explain.Status `json:"status"`
	DryRun    bool            `json:"dryRun"`
	Nodes     []tile          `json:"nodes"`
	Decisions []decision      `json:"decisions"`
	Costs     []costPoint     `json:"costs"`
}

// tile is the little that the page needs of each of thousands of nodes.
type tile struct {
	Name     model.NodeName  `json:"name"`
	Group    model.GroupName `json:"group"`
	Zone     model.Zone      `json:"zone"`
	Phase    model.Phase     `json:"phase"`
	Percent  int             `json:"percent"`
	Unneeded bool            `json:"unneeded,omitempty"`
}

type nodeView struct {
	*explain.Node
	PodList []podLine `json:"podList"`
}

type podView struct {
	*explain.Pod
	podLine `json:"pod"`
}

type podLine struct {
	Ref      string            `json:"ref"`
	Requests string            `json:"requests"`
	Labels   map[string]string `json:"labels"`
}

var errNoPlan = errors.New("this replica has made no plan: it is starting, or another holds the Lease")

func (p *Page) overview(r record, _ url.Values) (any, error) {
	if r.snap == nil {
		return overview{}, nil
	}
	view := overview{
		Status: explain.StatusOf(r.snap, r.plan), DryRun: p.settings.DryRun, Nodes: make([]tile, len(r.snap.Nodes)),
		Decisions: r.decisions, Costs: append(slices.Clip(r.costs), r.latest),
	}
	for i, n := range r.snap.Nodes {
		view.Nodes[i] = tile{n.Name, n.Group, n.Zone, n.Phase, int(math.Round(100 * n.Fill())), !n.UnneededSince.IsZero()}
	}
	return view, nil
}

func (p *Page) node(r record, query url.Values) (any, error) {
	if r.snap == nil {
		return nil, errNoPlan
	}
	node, err := explain.NodeOf(r.snap, r.plan, query.Get("name"))
	if err != nil {
		return nil, err
	}
	view := nodeView{Node: node}
	for _, pod := range r.snap.Node(node.Name).Pods {
		view.PodList = append(view.PodList, lineOf(pod))
	}
	return view, nil
}

func (p *Page) pod(r record, query url.Values) (any, error) {
	if r.snap == nil {
		return nil, errNoPlan
	}
	namespace, name, qualified := strings.Cut(query.Get("name"), "/")
	if !qualified {
		namespace, name = "default", namespace
	}
	pod, err := explain.PodOf(r.snap, r.plan, p.settings, namespace, name)
	if err != nil {
		return nil, err
	}
	view := podView{Pod: pod}
	find := func(pods []*model.Pod) {
		for _, candidate := range pods {
			if candidate.Name == name && candidate.Identity.Namespace == namespace {
				view.podLine = lineOf(candidate)
			}
		}
	}
	find(r.snap.Cluster.Pending)
	for _, n := range r.snap.Nodes {
		find(n.Pods)
	}
	return view, nil
}

func (p *Page) group(r record, query url.Values) (any, error) {
	if r.snap == nil {
		return nil, errNoPlan
	}
	return explain.GroupOf(r.snap, r.plan, p.settings, model.GroupName(query.Get("name")))
}

func lineOf(pod *model.Pod) podLine {
	return podLine{Ref: pod.Ref(), Requests: pod.Class.Requests.With(model.ResourcePods, 0).String(), Labels: pod.Identity.Labels}
}
