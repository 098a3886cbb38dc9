package flags

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// value is a pflag.Value that writes straight into Options.
type value struct {
	kind string
	// initial is the default as a user would type it; empty if there is none.
	initial string
	set     func(text string) error
}

const kindBool = "bool"

func (v value) Type() string          { return v.kind }
func (v value) String() string        { return v.initial }
func (v value) Set(text string) error { return v.set(strings.TrimSpace(text)) }

func (v value) withDefault(text string) value {
	v.initial = text
	return v
}

func scalar[T any](kind string, target *T, parse func(string) (T, error)) value {
	return value{kind: kind, initial: fmt.Sprint(*target), set: func(text string) (err error) {
		*target, err = parse(text)
		return err
	}}
}

func boolean(target *bool) value {
	return scalar(kindBool, target, func(text string) (bool, error) {
		parsed, err := strconv.ParseBool(strings.ToLower(text))
		return parsed, expecting("true or false", err == nil)
	})
}

func text(target *string) value {
	return scalar("string", target, func(text string) (string, error) { return text, nil })
}

func oneOf(target *string, choices ...string) value {
	return scalar(strings.Join(choices, "|"), target, func(text string) (string, error) {
		text = strings.ToLower(text)
		return text, expecting(strings.Join(choices, " or "), slices.Contains(choices, text))
	})
}

func integer[T int | int32](target *T) value {
	return scalar("int", target, func(text string) (T, error) {
		parsed, err := strconv.ParseInt(text, 10, 32)
		return T(parsed), expecting("a whole number of at most 2147483647", err == nil)
	})
}

func count(target *int) value { return scalar("int", target, parseCount) }

// parseCount saturates, since people write "no limit" as a row of nines.
func parseCount(text string) (int, error) {
	parsed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	return int(parsed), expecting("a whole number, 0 or more", err == nil || errors.Is(err, strconv.ErrRange))
}

func number(target *float64, least float64) value {
	return scalar("float", target, func(text string) (float64, error) {
		parsed, err := strconv.ParseFloat(text, 64)
		return parsed, expecting(fmt.Sprintf("a number such as 0.5, and not below %g", least), err == nil && parsed >= least && !math.IsInf(parsed, 0))
	})
}

func duration(target *time.Duration) value {
	initial := target.String()
	for _, zeros := range []struct{ long, short string }{{"m0s", "m"}, {"h0m", "h"}} {
		initial = strings.Replace(initial, zeros.long, zeros.short, 1)
	}
	return scalar("duration", target, func(text string) (time.Duration, error) {
		parsed, err := time.ParseDuration(strings.ToLower(text))
		return parsed, expecting("a duration such as 90s, 10m or 2h", err == nil && parsed >= 0)
	}).withDefault(initial)
}

// list is repeatable, and not split at commas.
func list(target *[]string) value {
	return value{kind: "list", set: func(text string) error {
		if text != "" {
			*target = append(*target, text)
		}
		return nil
	}}
}

// commaList is repeatable, and split at commas.
func commaList(target *[]string) value {
	return value{kind: "a,b", set: func(text string) error {
		*target = append(*target, splitCommas(text)...)
		return nil
	}}
}

func splitCommas(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func expecting(what string, ok bool) error {
	if ok {
		return nil
	}
	return errors.New("expected " + what)
}
