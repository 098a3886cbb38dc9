package publish

import (
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// gauge is a metric whose whole set of samples is replaced at once, so that a group or finding that has gone leaves no
// series behind, and a scrape never sees half a plan.
type gauge struct{ desc *prometheus.Desc }

func newGauge(name, help string, labels ...string) gauge {
	return gauge{prometheus.NewDesc(name, help, labels, nil)}
}

type series struct {
	desc   *prometheus.Desc
	labels string
}

const labelSeparator = "\x00"

// samples is one reading of some gauges.
type samples map[series]float64

func (s samples) add(g gauge, value float64, labels ...string) {
	var joined strings.Builder
	for _, label := range labels {
		joined.WriteString(labelSeparator + strings.ToValidUTF8(label, "?"))
	}
	s[series{g.desc, joined.String()}] += value
}

// board serves the latest samples.
type board struct{ latest atomic.Pointer[samples] }

// Describe sends nothing, which makes the board an unchecked collector.
func (b *board) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (b *board) Collect(out chan<- prometheus.Metric) {
	if latest := b.latest.Load(); latest != nil {
		for s, value := range *latest {
			out <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, value, strings.Split(s.labels, labelSeparator)[1:]...)
		}
	}
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
