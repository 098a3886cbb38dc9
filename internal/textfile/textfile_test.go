package textfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

type Common struct {
	Name string `json:"name"`
}

type sample struct {
	Common
	Wait   time.Duration     `json:"wait"`
	On     bool              `json:"on"`
	Counts []int8            `json:"counts"`
	Labels map[string]string `json:"labels"`
	Next   *sample           `json:"next"`
	Free   any               `json:"free"`
}

func document(text string) (Value, error) {
	f, err := Read(Stdin, strings.NewReader(text), MiB)
	if err != nil {
		return Value{}, err
	}
	return f.Document()
}

func decoded(text string) (s sample, err error) {
	doc, err := document(text)
	if err == nil {
		err = doc.Decode(&s)
	}
	return s, err
}

func TestEverySavingOfAFileReadsTheSame(t *testing.T) {
	const clean = "name: café\nwait: 90s\non: true\ncounts: [1, 10]\nlabels:\n  k8s: 1.30\n"
	want := sample{Common: Common{"café"}, Wait: 90 * time.Second, On: true, Counts: []int8{1, 10}, Labels: map[string]string{"k8s": "1.30"}}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, little, big, strings.ReplaceAll(clean, "\n", " \r\n"), "---\n# nothing\n---\n" + clean + "---\n",
		`{"Name": "café", "WAIT": "1m30s", "on": "Yes", "counts": ["1", 010], "labels": {"k8s": "1.30"}}`,
		"<<: [{name: café, wait: 1s}, {name: other, on: true}]\nwait: 90s\ncounts: [1, 10]\nlabels: {k8s: 1.30}",
	} {
		if got, err := decoded(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	bomb := "free:\n- &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for text, want := range map[string]string{
		"name: a\nnext:\n  nmae: b":         `standard input, line 3: unknown field "nmae"; the fields here are name, wait,`,
		"name: a\nname: b":                  `line 2: "name" is already set on line 1`,
		"name: a\nName: b":                  `line 2: "Name" is already set on line 1`,
		"name: a\nwait: 10":                 "line 2: expected a duration",
		"counts:\n- 1\n- 300":               `line 3: expected a whole number, found "300"`,
		"counts: 1":                         "line 1: expected a list",
		"name: [a]":                         "line 1: expected a single value, found a list",
		"name: a\nlabels:\n\tb: c":          "line 3: not valid YAML",
		"name: caf\xe9":                     "not valid YAML",
		"free: &a [*a]":                     "nested more than 100 deep",
		"free: " + strings.Repeat("[", 1e5): "not valid YAML",
		bomb:                                "aliases expand to more than",
		"name: " + strings.Repeat("a", MiB): "larger than the limit of 1 MiB",
	} {
		if _, err := decoded(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

func TestKubernetesObjectsDecode(t *testing.T) {
	doc, err := document("kind: Pod\nnovel: 1\nmetadata: {creationTimestamp: 2027-01-02T03:04:05Z}\nspec:\n" +
		"  containers: [{resources: {requests: {cpu: 0.5}}}]\n  volumes: [{name: v, emptyDir: {}}]")
	var pod corev1.Pod
	if err == nil {
		err = doc.DecodeKnown(&pod)
	}
	if err != nil {
		t.Fatal(err)
	}
	if pod.Kind != "Pod" || pod.CreationTimestamp.UTC().Hour() != 3 || pod.Spec.Volumes[0].EmptyDir == nil ||
		pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 500 {
		t.Errorf("got %+v", pod)
	}
	if line := doc.At("spec", "volumes", 0, "missing").Line(); line != 6 {
		t.Errorf("the volume is on line %d, want 6", line)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("name: a\nnext: &n {wait: 1s, counts: [1], free: {a: [1.5, null]}}\nfree: *n\nlabels: {<<: {a: b}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decoded(text); err != nil && !strings.Contains(err.Error(), "standard input") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
