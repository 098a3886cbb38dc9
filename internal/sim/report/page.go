package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
)

// Marker is in every page, so that an earlier report can be told from any other file.
const Marker = `<meta name="generator" content="davit simulate">`

// The size of a chart's plotting area.
const chartWidth, chartHeight = 480, 160

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Parse(pageSource))

// WriteHTML writes the report as one page that needs nothing else.
func (r Report) WriteHTML(w io.Writer) error {
	return page.Execute(w, struct {
		Report
		Charts     []chart
		MaxEntries int
	}{r, []chart{
		r.chart("Bill, in dollars an hour", func(s Sample) float64 { return s.Bill }),
		r.chart("Nodes", func(s Sample) float64 { return float64(s.Nodes) }),
		r.chart("Pods waiting for a node", func(s Sample) float64 { return float64(s.Pending) }),
		r.chart("Pods evicted so far", func(s Sample) float64 { return float64(s.Evicted) }),
	}, maxEntries})
}

type chart struct {
	Title string
	// Paths holds an SVG path for each run.
	Paths  []string
	XTicks []tick
	YTicks []tick
}

type tick struct {
	At    float64
	Label string
}

func (r Report) chart(title string, value func(Sample) float64) chart {
	length, peak := 1.0, 0.0
	for _, run := range r.Runs {
		length = max(length, run.Seconds)
		for _, s := range run.Samples {
			peak = max(peak, value(s))
		}
	}
	step := roundStep(peak / 4)
	if peak == math.Trunc(peak) {
		step = math.Ceil(step)
	}
	lines := max(1, math.Ceil(peak/step))
	y := func(v float64) float64 { return math.Round(10*chartHeight*(1-v/(lines*step))) / 10 }
	c := chart{Title: title}
	for i := 0.0; i <= lines; i++ {
		c.YTicks = append(c.YTicks, tick{y(i * step), fmt.Sprintf("%.6g", i*step)})
	}
	for at, pace := 0.0, timeStep(length/6); at <= length; at += pace {
		c.XTicks = append(c.XTicks, tick{math.Round(chartWidth * at / length), span(at)})
	}
	for _, run := range r.Runs {
		c.Paths = append(c.Paths, stairs(run, length, func(s Sample) float64 { return y(value(s)) }))
	}
	return c
}

// stairs draws a run's samples. Those that share a column become one stroke over their range, so no spike is lost
// and the path's size does not grow with the run's length.
func stairs(run *Run, length float64, y func(Sample) float64) string {
	var path strings.Builder
	column := func(seconds float64) int { return int(chartWidth * seconds / length) }
	last := y(run.Samples[0])
	fmt.Fprintf(&path, "M0 %g", last)
	for i := 1; i < len(run.Samples); {
		x, low, high, before := column(run.Samples[i].At.Seconds()), last, last, last
		for ; i < len(run.Samples) && column(run.Samples[i].At.Seconds()) == x; i++ {
			last = y(run.Samples[i])
			low, high = min(low, last), max(high, last)
		}
		if low != before || high != before {
			fmt.Fprintf(&path, "H%dV%gV%gV%g", x, low, high, last)
		}
	}
	fmt.Fprintf(&path, "H%d", column(run.Seconds))
	return path.String()
}

// roundStep is the least of 1, 2 or 5 times a power of ten that is no less than least.
func roundStep(least float64) float64 {
	if least <= 0 {
		return 1
	}
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= least {
			return factor * unit
		}
	}
	return 10 * unit
}

func timeStep(least float64) float64 {
	const minute, hour, day = 60, 3600, 86400
	for _, step := range []float64{10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 12 * hour} {
		if step >= least {
			return step
		}
	}
	return day * math.Ceil(least/day)
}
