package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/davit-autoscaler/davit/internal/textfile"
)

// anything is the subject that stands for all.
const anything = "*"

// Expect holds what must be so, by measure.
type Expect map[string]Subjects

// Subjects holds a range for each thing measured. A range alone is short for {"*": range}.
type Subjects map[string]Range

// Range is written 3, "<=3", ">=1" or "2..5".
type Range struct{ Min, Max float64 }

// Exactly is the range of one number.
func Exactly(n float64) Range { return Range{n, n} }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Subjects) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "{") {
		data = fmt.Appendf(nil, "{%q: %s}", anything, data)
	}
	return json.Unmarshal(data, (*map[string]Range)(s))
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Range) UnmarshalJSON(data []byte) error {
	text := string(data)
	// A number is not a string, and keeps its text.
	_ = json.Unmarshal(data, &text)
	text = strings.ReplaceAll(text, " ", "")
	low, high, both := strings.Cut(text, "..")
	switch {
	case strings.HasPrefix(text, "<="):
		low, high = "0", text[2:]
	case strings.HasPrefix(text, ">="):
		low, high = text[2:], "Inf"
	case !both:
		high = low
	}
	var lowErr, highErr error
	r.Min, lowErr = strconv.ParseFloat(low, 64)
	r.Max, highErr = strconv.ParseFloat(high, 64)
	if ordered := r.Min <= r.Max; lowErr != nil || highErr != nil || !ordered {
		return fmt.Errorf(`%q is not a range; write it like 3, "<=3", ">=1" or 2..5`, text)
	}
	return nil
}

func (r Range) String() string {
	switch {
	case r.Min == r.Max:
		return fmt.Sprint(r.Min)
	case math.IsInf(r.Max, 1):
		return fmt.Sprint("at least ", r.Min)
	}
	return fmt.Sprintf("%v to %v", r.Min, r.Max)
}

func (e Expect) check(at textfile.Value) error {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if measures[name] == nil {
			return place(at.At(name), fmt.Errorf("unknown measure %q; the measures are %s", name, strings.Join(slices.Sorted(maps.Keys(measures)), ", ")))
		}
		if len(e[name]) == 0 {
			return place(at.At(name), fmt.Errorf("%s expects nothing; give it a number", name))
		}
	}
	return nil
}

// Measure is one figure of the world now, as in an expectation.
func (w *World) Measure(name, subject string) (float64, error) {
	if measures[name] == nil {
		return 0, fmt.Errorf("unknown measure %q", name)
	}
	return measures[name](w, subject)
}

// meets names everything that is not as expected.
func (w *World) meets(e Expect, at textfile.Value) error {
	var unmet []error
	for _, name := range slices.Sorted(maps.Keys(e)) {
		for _, subject := range slices.Sorted(maps.Keys(e[name])) {
			got, err := w.Measure(name, subject)
			if want := e[name][subject]; err == nil && (got < want.Min || got > want.Max) {
				err = fmt.Errorf("%s of %q is %v, want %s", name, subject, got, want)
			}
			if err != nil {
				unmet = append(unmet, place(at.At(name, subject), err))
			}
		}
	}
	return errors.Join(unmet...)
}
