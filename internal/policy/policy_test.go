package policy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

func parseText(text string) (*model.Policy, error) {
	f, err := textfile.From("policy.yaml", strings.NewReader(text), maxBytes)
	if err != nil {
		return nil, err
	}
	return parse(f)
}

func mustParse(t *testing.T, text string) *model.Policy {
	t.Helper()
	p, err := parseText(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func zone(t *testing.T, name string) (z model.TimeZone) {
	t.Helper()
	if err := z.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return z
}

var zonesByName = cmp.Transformer("name", func(z model.TimeZone) string {
	name, _ := z.MarshalText()
	return string(name)
})

func TestSample(t *testing.T) {
	got, err := Load("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	berlin, workdays := zone(t, "Europe/Berlin"), []time.Weekday{1, 2, 3, 4, 5}
	want := &model.Policy{
		Headroom: []model.Headroom{{
			Name: "ci", Count: 3, Requests: model.Resources{MilliCPU: 1500, Memory: 2 << 30}, NodeSelector: map[string]string{"pool": "ci"},
			Tolerations: []corev1.Toleration{{Key: "ci", Operator: "Exists", Effect: "NoSchedule"}},
		}, {Name: "web", Percent: 10, During: model.Schedule{{Days: workdays, To: 1440, Zone: berlin}}}},
		Floors: []model.Floor{{Group: "web", Size: 10, During: model.Schedule{{Days: workdays, From: 480, To: 1080, Zone: berlin}}}},
		Disruption: model.Disruption{Budget: &model.NodeBudget{Percent: 10}, ExemptEmpty: true, During: model.Schedule{
			{Days: []time.Weekday{0, 1, 2, 3, 4, 5, 6}, From: 1320, To: 360, Zone: berlin},
			{Days: []time.Weekday{0, 6}, To: 1440, Zone: zone(t, "America/New_York")},
		}},
		Prices: map[model.GroupName]model.Price{"reserved": 61_000},
	}
	if diff := cmp.Diff(want, got, zonesByName); diff != "" {
		t.Error(diff)
	}
	stored, _ := json.Marshal(got)
	var restored *model.Policy
	if err := json.Unmarshal(stored, &restored); err != nil || !cmp.Equal(want, restored, zonesByName) {
		t.Errorf("a snapshot would not keep the policy: %v\n%s", err, stored)
	}
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	want := mustParse(t, `{version: 1, minimums: [{group: a, size: 8, during: [{days: [Sun, Mon, Sat], from: "08:00", to: "09:00"}]}], prices: {a: 0.5}}`)
	for _, text := range []string{
		"\ufeffVersion: '1'\r\nMinimums:\r\n- Group: ' a '\r\n  size: 08\r\n  during:\r\n  - {days: SAT-MON, from: 8:00, to: 09:00}\r\nprices: {a: $.5}\r\n",
		"---\nversion: 1\nminimums: [{group: a, size: '8', during: [{days: 'saturday – sunday, Mon', from: 08:00, to: 9:00}]}]\nprices: {a: '0.50'}\n---\n",
	} {
		if diff := cmp.Diff(want, mustParse(t, text), zonesByName); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	const window, room = "version: 1\ndisruption:\n  during:\n    - ", "version: 1\nheadroom:\n  - name: a\n    "
	for text, want := range map[string]string{
		"":                                                              "policy.yaml: the file is empty",
		"prices: {}":                                                    "line 1: the version is missing",
		"novel: 1\nversion: 2":                                          "line 2: version 2 is newer",
		"version: 1\nfloors: []":                                        `line 2: unknown field "floors"`,
		"version: 1\n---\nversion: 1":                                   "line 3: a second document",
		"version: 1\ntimeZone: Local":                                   `line 2: cannot use "Local": it is not a time zone`,
		"version: 1\nprices:\n  a: 0,5":                                 `line 3: cannot use "0,5": a price is`,
		"version: 1\nprices:\n  a: 0":                                   `line 3: cannot use "0": a price is`,
		"version: 1\nprices:\n  a: 1\n  b:":                             `line 4: "b" has no price`,
		"version: 1\ndisruption: {budget: 0.1}":                         "line 2: cannot use \"0.1\": a budget is",
		"version: 1\ndisruption: {budget: 120%}":                        "line 2: cannot use \"120%\": a percentage is",
		"version: 1\ndisruption:\n  during: []":                         "line 3: an empty `during`",
		"version: 1\nminimums:\n- group: a":                             "line 3: a minimum needs",
		"version: 1\nminimums:\n- group: a\n  size: -1":                 "line 4: size must be",
		window + "{}":                                                   "line 4: a window needs `days`",
		window + "from: 08:00":                                          "line 4: a window needs both",
		window + "{from: 08:00, to: 08:00}":                             "line 4: `from` must be",
		window + "{from: 8am, to: 24:30}":                               `line 4: cannot use "8am"`,
		window + "days: 1-5":                                            `line 4: "1-5" is not a day`,
		window + "days: []":                                             `line 4: "" is not a day`,
		room + "pods: 3":                                                "line 3: headroom needs either",
		room + "pods: 3\n    percent: 5":                                "line 3: headroom needs either",
		room + "percent: 5\n  - {name: a, percent: 5}":                  `line 5: another headroom is named "a"`,
		room + "pods: 1\n    requests: {gpu: 1}":                        `line 5: "gpu" is not a resource`,
		room + "pods: 1\n    requests: {memory: 512m}":                  "line 5: memory: 512m is less than a mebibyte",
		room + "pods: 1\n    requests: {memory: 2GB}":                   `line 5: cannot use "2GB"`,
		room + "pods: 1\n    requests: {cpu: -1}":                       "line 5: the request for cpu must be",
		room + "pods: 1\n    requests: {cpu: '1e-999999999'}":           "line 5: cannot use",
		room + "percent: 5\n    nodeSelector: {a b: c}":                 `line 5: "a b": "c" is not a label`,
		room + "percent: 5\n    tolerations: [{key: a, effect: never}]": `line 5: "never" is not an effect`,
	} {
		if _, err := parseText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestLoaderKeepsTheLastGoodFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	loader := NewLoader(path)
	after := func(text, wantFault string) *model.Policy {
		t.Helper()
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		policy, findings := loader.Current()
		if (wantFault == "") != (len(findings) == 0) || (wantFault != "" && !strings.Contains(findings[0].String(), wantFault)) {
			t.Fatalf("%q gave %v, want %q", text, findings, wantFault)
		}
		return policy
	}
	if p := after("", "removes no working node"); p.Disruption.Budget.Of(100) != 0 {
		t.Error("a policy that was never read allows disruption")
	}
	first := after("version: 1\nprices: {a: 1}", "")
	if after("version: 1\nprices: {a: 1}", "") != first || after("version: 1\nprices: {a: x}", "line 2") != first {
		t.Error("the policy changed without a new good file")
	}
	second := after("version: 1\nprices: {a: 2}", "")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if p, findings := loader.Current(); p != second || p.Prices["a"] != 2e6 || len(findings) != 1 {
		t.Errorf("without the file: %+v, %v", p, findings)
	}
}

// schemaNode is the part of JSON Schema that names fields.
type schemaNode struct {
	Ref                     string `json:"$ref"`
	Const, Maximum          float64
	Properties, Definitions map[string]*schemaNode
	Items                   *schemaNode
}

func TestSchemaHasTheFieldsThatAreRead(t *testing.T) {
	var root *schemaNode
	if err := json.Unmarshal(Schema, &root); err != nil {
		t.Fatal(err)
	}
	var compare func(path string, s *schemaNode, goType reflect.Type)
	compare = func(path string, s *schemaNode, goType reflect.Type) {
		if s.Ref != "" {
			s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
		}
		if goType.Kind() == reflect.Slice {
			compare(path, s.Items, goType.Elem())
			return
		}
		var names []string
		for i := 0; goType.Kind() == reflect.Struct && i < goType.NumField(); i++ {
			name, _, _ := strings.Cut(goType.Field(i).Tag.Get("json"), ",")
			if name != "" && s.Properties[name] == nil {
				t.Errorf("the schema lacks %s.%s", path, name)
			} else if name != "" {
				names = append(names, name)
				compare(path+"."+name, s.Properties[name], goType.Field(i).Type)
			}
		}
		for name := range s.Properties {
			if !slices.Contains(names, name) {
				t.Errorf("nothing reads %s.%s", path, name)
			}
		}
	}
	compare("", root, reflect.TypeFor[file]())
	got := []float64{
		root.Properties["version"].Const, root.Properties["headroom"].Items.Properties["pods"].Maximum,
		root.Properties["minimums"].Items.Properties["size"].Maximum,
	}
	if want := []float64{Version, maxHeadroomPods, maxSize}; !slices.Equal(got, want) {
		t.Errorf("the schema's version and limits are %v, want %v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parseText(text)
		if err != nil {
			return
		}
		now := time.Unix(1_800_000_000, 0)
		if next := p.NextChange(now); !next.IsZero() && !next.After(now) {
			t.Errorf("the next change is at %s", next)
		}
		p.Reservations(nil, now)
	})
}
