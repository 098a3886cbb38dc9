package price

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/ec2type"
)

func TestQuotePrefersWhatAWSSays(t *testing.T) {
	facts := ec2type.Guess("m5.large")
	estimate := Estimate("m5.large", facts)
	known := model.Prices{
		OnDemand: map[model.InstanceType]model.Price{"m5.large": 100_000},
		Spot:     map[model.InstanceType]map[model.Zone]model.Price{"m5.large": {"a": 30_000}},
	}
	for name, test := range map[string]struct {
		prices model.Prices
		market model.Market
		zone   model.Zone
		want   Quote
	}{
		"on demand":          {known, model.OnDemand, "a", Quote{100_000, 100_000, false}},
		"mixed":              {known, model.MixedMarket, "a", Quote{100_000, 100_000, false}},
		"Spot":               {known, model.Spot, "a", Quote{30_000, 100_000, false}},
		"Spot, another zone": {known, model.Spot, "b", Quote{40_000, 100_000, true}},
		"no prices":          {model.Prices{}, model.OnDemand, "a", Quote{estimate, estimate, true}},
	} {
		item := Item{Group: &model.GroupFacts{}, Type: "m5.large", Facts: facts, Zone: test.zone, Market: test.market}
		if got := (Book{Prices: test.prices}).Quote(item); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestEstimatesRankCommonTypes(t *testing.T) {
	for _, rising := range [][]model.InstanceType{
		{"t3.medium", "c6g.large", "m6g.large", "m5a.large", "m5.large", "m5d.large", "r5.large", "c5.xlarge", "m5.xlarge"},
		{"m6i.xlarge", "m7i.xlarge", "m7a.xlarge", "g4dn.xlarge", "g5.xlarge", "g6e.xlarge", "p4d.24xlarge", "p5.48xlarge"},
	} {
		var last model.Price
		for _, name := range rising {
			price := Estimate(name, ec2type.Guess(name))
			if price <= last {
				t.Errorf("%s at %s is no dearer than the type before it, at %s", name, price, last)
			}
			last = price
		}
	}
}

type listed struct {
	name            model.InstanceType
	facts           model.TypeFacts
	price, estimate float64
}

// readPriceList reads the file that DAVIT_PRICE_LIST names: CSV with the columns type, arch, vcpus, memory_mib, gpus and usd_per_hour.
func readPriceList(t *testing.T) (types []listed) {
	path := os.Getenv("DAVIT_PRICE_LIST")
	if path == "" {
		t.Skip("DAVIT_PRICE_LIST names no price list to measure against")
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%s holds no prices: %v", path, err)
	}
	for _, row := range rows[1:] {
		field := func(column string) string { return row[slices.Index(rows[0], column)] }
		number := func(column string) float64 {
			n, _ := strconv.ParseFloat(field(column), 64) // an empty field is none
			return n
		}
		l := listed{name: model.InstanceType(field("type")), price: number("usd_per_hour"), facts: model.TypeFacts{
			Arch: field("arch"), VCPUs: int(number("vcpus")), MemoryMiB: int64(number("memory_mib")), GPUs: int(number("gpus")),
		}}
		if guess := ec2type.Guess(l.name); guess != nil {
			l.facts.NeuronDevices = guess.NeuronDevices
		}
		if l.estimate = Estimate(l.name, &l.facts).Dollars(); l.price > 0 {
			types = append(types, l)
		}
	}
	return types
}

func TestRateModelAgainstAPriceList(t *testing.T) {
	types := readPriceList(t)
	var errors []float64
	var pairs, ranked int
	for i, a := range types {
		errors = append(errors, math.Abs(a.estimate/a.price-1))
		// Types of one size are the ones that compete for the same pods.
		for _, b := range types[:i] {
			if a.facts.VCPUs == b.facts.VCPUs && math.Abs(math.Log(a.price/b.price)) > math.Log(1.05) {
				if pairs++; (a.price < b.price) == (a.estimate < b.estimate) {
					ranked++
				}
			}
		}
	}
	slices.Sort(errors)
	median, ninth, agreement := errors[len(errors)/2], errors[len(errors)*9/10], float64(ranked)/float64(pairs)
	t.Logf("%d types: median error %.1f%%, 90th percentile %.1f%%; %.1f%% of %d pairs of one size and over 5%% apart are ranked rightly",
		len(types), 100*median, 100*ninth, 100*agreement, pairs)
	if median > 0.05 || agreement < 0.95 {
		t.Error("want a median error of at most 5%, and 95% of pairs ranked rightly")
	}
}

// A guess that is too large buys a node that the pod does not fit.
func TestNamesAgainstAPriceList(t *testing.T) {
	types, guessed := readPriceList(t), 0
	for _, l := range types {
		guess := ec2type.Guess(l.name)
		if guess == nil {
			continue
		}
		if guessed++; guess.Arch != l.facts.Arch || guess.VCPUs > l.facts.VCPUs || guess.MemoryMiB > l.facts.MemoryMiB || guess.GPUs > l.facts.GPUs {
			t.Errorf("%s is guessed as %s, %d vCPUs, %d MiB, %d GPUs, but has %s, %d, %d, %d", l.name,
				guess.Arch, guess.VCPUs, guess.MemoryMiB, guess.GPUs, l.facts.Arch, l.facts.VCPUs, l.facts.MemoryMiB, l.facts.GPUs)
		}
	}
	t.Logf("%d of %d types follow from their names", guessed, len(types))
}
