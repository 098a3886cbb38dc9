// Package policy reads the optional policy file: headroom, scheduled minimums, limits on disruption, and prices.
package policy

import (
	_ "embed" // for the schema
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// Version is the version of the policy format.
const Version = 1

// The limits of a policy file. They keep a slip of the finger from buying a fleet or stalling the planner.
const (
	maxBytes        = textfile.MiB
	maxEntries      = 1000
	maxWindows      = 50
	maxHeadroomPods = 10_000
	maxSize         = 100_000
	maxDollars      = 10_000
)

// Schema is the format's JSON Schema, for editors.
//
//go:embed policy.schema.json
var Schema []byte

type file struct {
	Version    int                        `json:"version"`
	TimeZone   model.TimeZone             `json:"timeZone"`
	Headroom   []headroom                 `json:"headroom"`
	Minimums   []minimum                  `json:"minimums"`
	Disruption disruption                 `json:"disruption"`
	Prices     map[model.GroupName]*price `json:"prices"`
}

type headroom struct {
	Name         string              `json:"name"`
	Pods         *int                `json:"pods"`
	Requests     corev1.ResourceList `json:"requests"`
	Percent      *percent            `json:"percent"`
	NodeSelector map[string]string   `json:"nodeSelector"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
	During       []window            `json:"during"`
}

type minimum struct {
	Group  string   `json:"group"`
	Size   *int     `json:"size"`
	During []window `json:"during"`
}

type disruption struct {
	Budget      *budget  `json:"budget"`
	During      []window `json:"during"`
	ExemptEmpty bool     `json:"exemptEmpty"`
}

// Load reads and checks a policy file.
func Load(path string) (*model.Policy, error) {
	f, err := textfile.Read(path, nil, maxBytes)
	if err != nil {
		return nil, err
	}
	return parse(f)
}

func parse(f *textfile.File) (*model.Policy, error) {
	doc, err := f.Document()
	if err != nil {
		return nil, err
	}
	return Decode(doc)
}

// Decode checks a policy that is a document, or a part of one.
func Decode(doc textfile.Value) (*model.Policy, error) {
	var f file
	if err := doc.CheckVersion(Version); err != nil {
		return nil, err
	}
	if err := doc.Decode(&f); err != nil {
		return nil, err
	}
	if len(f.Headroom)+len(f.Minimums) > maxEntries {
		return nil, doc.Errorf("the policy has more than %d entries of headroom and minimums", maxEntries)
	}
	policy := &model.Policy{}
	for _, add := range []func(*model.Policy, textfile.Value) error{f.addHeadroom, f.addMinimums, f.addDisruption, f.addPrices} {
		if err := add(policy, doc); err != nil {
			return nil, err
		}
	}
	return policy, nil
}

func (f *file) addHeadroom(policy *model.Policy, doc textfile.Value) error {
	for i, h := range f.Headroom {
		at := doc.At("headroom", i)
		out := model.Headroom{Name: strings.TrimSpace(h.Name), NodeSelector: h.NodeSelector, Tolerations: h.Tolerations}
		if out.Name == "" {
			return at.Errorf("this headroom has no name; give it one, for davit's messages")
		}
		if slices.ContainsFunc(policy.Headroom, func(other model.Headroom) bool { return other.Name == out.Name }) {
			return at.At("name").Errorf("another headroom is named %q; rename one", out.Name)
		}
		if err := h.size(&out, at); err != nil {
			return err
		}
		if err := h.checkPlacement(at); err != nil {
			return err
		}
		var err error
		if out.During, err = f.schedule(h.During, at); err != nil {
			return err
		}
		policy.Headroom = append(policy.Headroom, out)
	}
	return nil
}

func (h *headroom) size(out *model.Headroom, at textfile.Value) error {
	switch {
	case h.Percent != nil && h.Pods == nil && h.Requests == nil:
		out.Percent = float64(*h.Percent)
		return nil
	case h.Percent != nil || h.Pods == nil || len(h.Requests) == 0:
		return at.Errorf("headroom needs either `pods` with `requests`, or `percent` alone")
	case *h.Pods < 0 || *h.Pods > maxHeadroomPods:
		return at.At("pods").Errorf("pods must be from 0 to %d", maxHeadroomPods)
	}
	for _, name := range slices.Sorted(maps.Keys(h.Requests)) {
		if err := checkRequest(string(name), h.Requests[name], at.At("requests", string(name))); err != nil {
			return err
		}
	}
	out.Count, out.Requests = *h.Pods, model.ResourcesOf(h.Requests)
	return nil
}

func checkRequest(name string, amount resource.Quantity, at textfile.Value) error {
	inBytes := name == model.ResourceMemory || name == model.ResourceStorage || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix)
	switch size := amount.AsApproximateFloat64(); {
	case !inBytes && name != model.ResourceCPU && !strings.Contains(name, "/"):
		return at.Errorf("%q is not a resource; use cpu, memory, ephemeral-storage or a name like nvidia.com/gpu", name)
	case size <= 0 || size > 1e15:
		return at.Errorf("the request for %s must be above 0 and below 1P", name)
	case inBytes && size < 1<<20:
		return at.Errorf("%s: %s is less than a mebibyte; add a unit such as Mi or Gi", name, at.Text())
	}
	return nil
}

func (h *headroom) checkPlacement(at textfile.Value) error {
	for _, key := range slices.Sorted(maps.Keys(h.NodeSelector)) {
		if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(h.NodeSelector[key])...); len(faults) > 0 {
			return at.At("nodeSelector", key).Errorf("%q: %q is not a label: %s", key, h.NodeSelector[key], faults[0])
		}
	}
	effects := []corev1.TaintEffect{"", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, t := range h.Tolerations {
		switch at := at.At("tolerations", i); {
		case !slices.Contains(effects, t.Effect):
			return at.At("effect").Errorf("%q is not an effect; use NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
		case t.Operator != "" && t.Operator != corev1.TolerationOpEqual && t.Operator != corev1.TolerationOpExists:
			return at.At("operator").Errorf("%q is not an operator; use Equal or Exists", t.Operator)
		case t.Key == "" && t.Operator != corev1.TolerationOpExists:
			return at.Errorf("a toleration needs a key, or `operator: Exists` to tolerate everything")
		}
	}
	return nil
}

func (f *file) addMinimums(policy *model.Policy, doc textfile.Value) error {
	for i, m := range f.Minimums {
		at, group := doc.At("minimums", i), model.GroupName(strings.TrimSpace(m.Group))
		if group == "" || m.Size == nil {
			return at.Errorf("a minimum needs a `group` and a `size`")
		}
		if *m.Size < 0 || *m.Size > maxSize {
			return at.At("size").Errorf("size must be from 0 to %d", maxSize)
		}
		during, err := f.schedule(m.During, at)
		if err != nil {
			return err
		}
		policy.Floors = append(policy.Floors, model.Floor{Group: group, Size: *m.Size, During: during})
	}
	return nil
}

func (f *file) addDisruption(policy *model.Policy, doc textfile.Value) error {
	during, err := f.schedule(f.Disruption.During, doc.At("disruption"))
	policy.Disruption = model.Disruption{Budget: (*model.NodeBudget)(f.Disruption.Budget), During: during, ExemptEmpty: f.Disruption.ExemptEmpty}
	return err
}

func (f *file) addPrices(policy *model.Policy, doc textfile.Value) error {
	if len(f.Prices) > 0 {
		policy.Prices = map[model.GroupName]model.Price{}
	}
	for _, group := range slices.Sorted(maps.Keys(f.Prices)) {
		if f.Prices[group] == nil {
			return doc.At("prices", string(group)).Errorf("%q has no price; give it in dollars an hour, such as 0.096", group)
		}
		policy.Prices[group] = model.Price(*f.Prices[group])
	}
	return nil
}
