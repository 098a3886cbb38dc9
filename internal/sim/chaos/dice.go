package chaos

import (
	"math"
	"math/rand/v2"
	"time"
)

// object is part of a scenario as its file spells it.
type object = map[string]any

// dice makes every choice of one seed.
type dice struct{ *rand.Rand }

func (d dice) percent(p int) bool { return d.IntN(100) < p }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// duration is as likely to be within any factor of two as within any other.
func (d dice) duration(low, high time.Duration) string {
	t := time.Duration(float64(low) * math.Pow(float64(high)/float64(low), d.Float64()))
	if t > 5*time.Second {
		return t.Round(time.Second).String()
	}
	return t.Round(10 * time.Millisecond).String()
}

func oneOf[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

// some keeps each item with the given chance.
func some[T any](d dice, percent int, items ...T) []T {
	kept := []T{}
	for _, item := range items {
		if d.percent(percent) {
			kept = append(kept, item)
		}
	}
	return kept
}

// maybe sets a field with the given chance.
func (d dice) maybe(percent int, o object, key string, value any) {
	if d.percent(percent) {
		o[key] = value
	}
}
