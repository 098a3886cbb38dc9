package main

import (
	"fmt"
	"html"
)

// The chart is a grid of panels, one for each figure, each with a scale of its own that starts at zero.
const (
	chartColumns = 3
	panelWidth   = 330
	labelWidth   = 66
	barSpan      = 160
	lineHeight   = 18
	margin       = 16
)

var peerColours = map[string]string{davit: "#0969da", caTuned: "#6e7781", ca: "#afb8c1"}

func (r report) chart() []byte {
	rows, peers := r.rows()
	panelHeight := (len(peers) + 3) * lineHeight
	width, height := chartColumns*panelWidth+margin, divideUp(len(rows), chartColumns)*panelHeight+3*margin
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Benchmark results</title><rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="%d">Shorter is better. The dashed line is davit's target, and ≥ marks a run that was stopped before it finished.</text>
`, width, height, margin, margin+4)
	for i, row := range rows {
		svg = fmt.Appendf(svg, "<g transform=\"translate(%d %d)\">\n%s</g>\n", margin+i%chartColumns*panelWidth, 3*margin+i/chartColumns*panelHeight, row.panel(peers))
	}
	return append(svg, "</svg>\n"...)
}

func (r row) panel(peers []string) []byte {
	longest := max(r.Target, 1e-9)
	for _, f := range r.byPeer {
		longest = max(longest, f.Value)
	}
	svg := fmt.Appendf(nil, "<text y=\"4\" font-weight=\"bold\">%s</text><text y=\"%d\">%s</text>\n", html.EscapeString(r.workload), lineHeight+1, html.EscapeString(r.Name))
	top := lineHeight + 8
	if x := labelWidth + barSpan*r.Target/longest; r.Target > 0 {
		svg = fmt.Appendf(svg, "<path d=\"M%.1f %dv%d\" stroke=\"#cf222e\" stroke-dasharray=\"3 2\"/>\n", x, top-3, len(peers)*lineHeight+2)
	}
	for i, peer := range peers {
		if f, measured := r.byPeer[peer]; measured {
			y, length := top+i*lineHeight, max(1, barSpan*f.Value/longest)
			svg = fmt.Appendf(svg, "<text y=\"%d\">%s</text><rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"13\" fill=\"%s\"/><text x=\"%d\" y=\"%[1]d\">%[8]s</text>\n",
				y+11, html.EscapeString(peer), labelWidth, y, length, peerColours[peer], labelWidth+barSpan+6, html.EscapeString(f.amount()))
		}
	}
	return svg
}
