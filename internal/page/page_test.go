package page

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// markup runs a script, and shows an element, wherever it is taken for HTML.
const markup = `<img id="injected" src=x onerror="document.title='injected'"></script>`

var start = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// cluster has two groups over three zones, six pods on each node, and a pod that waits. Markup is in every text that
// a user or AWS supplies.
func cluster(nodes int) (*model.Snapshot, *model.Plan) {
	class := &model.PodClass{Requests: model.Resources{MilliCPU: 250, Memory: 1 << 28, Pods: 1}}
	identity := &model.Identity{Namespace: "shop", Labels: map[string]string{"app": markup}}
	waiting := &model.Pod{Name: "waiting", Identity: identity, Class: class}
	refusal := model.Reason{Code: "Backoff", Text: "AWS says " + markup, Remedy: markup}
	snap := &model.Snapshot{
		Sources: model.Sources{Cluster: &model.Cluster{Pending: []*model.Pod{waiting}}, Inventory: &model.Inventory{Region: "us-east-1"}, State: model.NewState()},
		At:      start, ClusterName: "prod", Findings: []model.Finding{{Severity: model.Warning, Reason: refusal}},
	}
	for _, name := range []model.GroupName{markup + "&#?", "web"} {
		snap.Groups = append(snap.Groups, &model.Group{Name: name, Facts: &model.GroupFacts{Name: name}, Max: nodes, Ownership: model.Ownership{Ours: true}})
	}
	plan := &model.Plan{Shrunk: true, Waits: []model.Wait{{
		Pods: []*model.Pod{waiting}, Reason: refusal, Refusals: []model.Refusal{{Group: "web", Reasons: []model.Reason{refusal}}},
	}}}
	for i := range nodes {
		n := &model.Node{
			Name: model.NodeName(fmt.Sprintf("node-%04d", i)), Group: snap.Groups[i%2].Name, Zone: model.Zone("us-east-1" + "abc"[i%3:][:1]),
			Phase: model.PhaseReady, Price: model.PriceOf(0.1), Allocatable: model.Resources{MilliCPU: 2000, Memory: 8 << 30},
		}
		for j := range 6 {
			n.Pods = append(n.Pods, &model.Pod{Name: fmt.Sprintf("web-%d-%d", i, j), Node: n.Name, Identity: identity, Class: class})
		}
		snap.Nodes = append(snap.Nodes, n)
		plan.Stays = append(plan.Stays, model.Stay{Node: n.Name, Reasons: []model.Reason{{Text: "it is in use"}}})
	}
	return snap, plan
}

func serve(t testing.TB) (*Page, *httptest.Server) {
	p := New(new(model.DefaultSettings()))
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return p, server
}

func call(t testing.TB, method, url string, body io.Reader, edit func(*http.Request)) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequest(method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	if edit != nil {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(text)
}

func TestAnswers(t *testing.T) {
	p, server := serve(t)
	expect := func(method, path, host string, status int, want string) {
		t.Helper()
		response, body := call(t, method, server.URL+path, nil, func(r *http.Request) { r.Host = host })
		if response.StatusCode != status || !strings.Contains(body, want) {
			t.Errorf("%s %s: %s, %.200s", method, path, response.Status, body)
		}
	}
	expect("GET", "/api/overview", "", 200, `"status":null`)
	expect("GET", "/api/node?name=node-0000", "", 404, "no plan")
	snap, plan := cluster(3)
	p.Planned(snap, plan, 0)
	p.Planned(snap, &model.Plan{Waits: plan.Waits}, 0) // a pass that only launches
	expect("GET", "/", "localhost:8086", 200, "<title>davit")
	expect("GET", "/api/overview", "[::1]:9", 200, `"percent":75`)
	expect("GET", "/api/node?name=node-0001", "", 200, "it is in use")
	expect("GET", "/api/node?name=gone", "", 404, "no node")
	expect("GET", "/api/pod?name=shop/waiting", "", 200, "AWS says")
	expect("GET", "/api/pod?name=shop/web-1-1", "", 200, "cpu 250m")
	expect("GET", "/api/group?name=web", "", 200, "desired capacity")
	expect("POST", "/api/overview", "", 405, "")
	expect("GET", "/api/overview", "elsewhere.example:8086", 403, "localhost")
}

func TestAnUnchangedViewIsNotSentAgain(t *testing.T) {
	p, server := serve(t)
	first, _ := call(t, "GET", server.URL+"/api/overview", nil, nil)
	again := func() int {
		response, _ := call(t, "GET", server.URL+"/api/overview", nil, func(r *http.Request) { r.Header.Set("If-None-Match", first.Header.Get("ETag")) })
		return response.StatusCode
	}
	before := again()
	p.Happened(model.Event{Kind: model.GroupChanged})
	if after := again(); before != http.StatusNotModified || after != http.StatusOK {
		t.Errorf("got %d before a change and %d after", before, after)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	p := New(new(model.DefaultSettings()))
	snap, plan := cluster(4)
	for range 3 * 24 * 360 {
		snap.At = snap.At.Add(10 * time.Second)
		p.Planned(snap, plan, 0)
		p.Happened(model.Event{At: snap.At, Kind: model.Removed, Node: snap.Nodes[1], Group: "web", Price: snap.Nodes[1].Price})
		p.Happened(model.Event{Kind: model.Evicted})
	}
	r := p.read()
	if span := time.Duration(r.latest.At-r.costs[0].At) * time.Second; span != costWindow || r.latest.Total != 0.4 || r.latest.Idle != 0.1 {
		t.Errorf("the chart spans %s and ends at %+v", span, r.latest)
	}
	want := decision{At: snap.At, Kind: model.Removed, Subject: "node-0001 of web", Change: -0.1}
	if len(r.decisions) != maxDecisions || r.decisions[maxDecisions-1] != want {
		t.Errorf("%d decisions, the last %+v", len(r.decisions), r.decisions[len(r.decisions)-1])
	}
}

func BenchmarkOverviewOf5000Nodes(b *testing.B) {
	p := New(new(model.DefaultSettings()))
	snap, plan := cluster(5000)
	p.Planned(snap, plan, 0)
	var response *httptest.ResponseRecorder
	for b.Loop() {
		response = httptest.NewRecorder()
		p.ServeHTTP(response, httptest.NewRequest("GET", "/api/overview", nil))
	}
	var view overview
	if err := json.Unmarshal(response.Body.Bytes(), &view); err != nil || len(view.Nodes) != 5000 {
		b.Fatalf("%d nodes: %v", len(view.Nodes), err)
	}
	b.ReportMetric(float64(response.Body.Len())/1024, "KiB")
}
