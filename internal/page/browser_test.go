//go:build browser

package page

import (
	"testing"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
)

func showCluster(t testing.TB, b *browser, nodes int) *Page {
	p, server := serve(t)
	snap, plan := cluster(nodes)
	p.Planned(snap, plan, 0)
	p.Happened(model.Event{At: start, Kind: model.LaunchFailed, Group: "web", Reason: plan.Waits[0].Reason})
	b.visit(server.URL)
	b.await(`$$('button.tile').length > 0`)
	return p
}

func TestInChromium(t *testing.T) {
	b := openBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"markup stays text": markupStaysText, "keyboard at 5,000 nodes": keyboardAtScale, "dark mode": darkMode,
		"standby and outage": standbyAndOutage, "a real controller": realController,
	} {
		t.Run(name, func(t *testing.T) {
			own := &browser{t, b.session}
			test(t, own)
			own.visit("about:blank")
			own.checkConsole()
		})
	}
}

func markupStaysText(t *testing.T, b *browser) {
	showCluster(t, b, 6)
	const harmless = ` && !$('#injected') && document.title === 'davit prod'`
	b.await(`['#findings', '#pending', '#timeline', '#groups'].every((part) => $(part).textContent.includes(markup))` + harmless)
	for _, kind := range []string{"group", "node", "pod"} {
		b.eval(`$('main [data-kind=` + kind + `]').click()`)
		b.await(`$('#details').open && $('#details-title').textContent.startsWith('` + kind + `/') && $('#details').textContent.includes(markup)` + harmless)
	}
	b.await(`$('#details code').textContent === 'app=' + markup`)
	b.await(`performance.getEntriesByType('resource').every((r) => r.name.startsWith(location.origin))`)
	b.screenshot("markup")
}

func keyboardAtScale(t *testing.T, b *browser) {
	p := showCluster(t, b, 5000)
	focusOn := func(name string) { b.await(`document.activeElement.dataset.name === '` + name + `'`) }
	b.await(`$$('button.tile').length === 5000 && $$('.tile[tabindex="0"]').length === 6`)
	b.screenshot("5000-nodes")
	b.press("/" + keyTab + keyTab + keyRight)
	focusOn("node-0006")
	b.press(keyEnd + keyEnter)
	b.await(`$('#details').open && $('#details').textContent.includes('shop/web-4998-0') && $('#details').textContent.includes('it is in use')`)
	b.press(keyEscape)
	focusOn("node-4998")

	snap, plan := cluster(5000)
	snap.Nodes = snap.Nodes[1:]
	p.Planned(snap, plan, 0)
	b.await(`$$('button.tile').length === 4999`)
	focusOn("node-4998")
	b.press(keyTab)
	focusOn("node-0004")
	b.press("/WEB node-123")
	b.await(`$$('button.tile').length === 5 && $('#legend').textContent === 'Showing 5 of 4,999 nodes'`)
}

func darkMode(t *testing.T, b *browser) {
	showCluster(t, b, 6)
	// WCAG's contrast ratio, for every kind of text on the surface that it stands on.
	const measures = `const light = (color) => color.match(/\d+/g).slice(0, 3).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4)
			.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
		const ground = light(getComputedStyle($('section')).backgroundColor);
		const readable = $$('section :is(h2, .quiet, .remedy, .link, .fault, .warning)').map((e) => light(getComputedStyle(e).color))
			.every((ink) => Math.max(ink / ground, ground / ink) >= 4.5);`
	for _, c := range []struct{ scheme, ground string }{{"dark", "ground < 0.1"}, {"light", "ground > 0.9"}} {
		b.prefer(c.scheme)
		b.await(`(() => {` + measures + ` return readable && ` + c.ground + `})()`)
	}
}

func standbyAndOutage(t *testing.T, b *browser) {
	p, server := serve(t)
	b.visit(server.URL)
	b.await(`$('#notice').textContent.includes('no plan') && $('main').hidden`)
	snap, plan := cluster(0)
	snap.Groups, snap.Cluster.Pauses = nil, []model.Pause{{}}
	p.Planned(snap, plan, 0)
	b.await(`$('#notice').textContent === 'Scale-down is paused.' && !$('main').hidden`)
	b.checkConsole()
	server.Close()
	b.await(`$('#notice').textContent.includes('does not answer') && !$('main').hidden`)
	b.visit("about:blank")
	b.send("POST", "/se/log", object{"type": "browser"}, nil) // the refused connections are expected
}

func realController(t *testing.T, b *browser) {
	scenario, err := sim.Load("testdata/busy.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	p, server := serve(t)
	if _, err := sim.Play(scenario, sim.Hooks{Observer: p}); err != nil {
		t.Fatal(err)
	}
	b.visit(server.URL)
	b.await(`['starting', 'coming'].some((s) => $('button.' + s)) && !!$('button.unneeded') && $('#pending').textContent.includes('trainer')`)
	b.await(`['Launched', 'Removed'].every((word) => $('#timeline').textContent.includes(word)) && $('path.total').getBBox().width > 400`)
	b.screenshot("status-page")
	b.prefer("dark")
	b.eval(`$('button.unneeded').click()`)
	b.await(`$('#details').textContent.includes('Unneeded for')`)
	b.screenshot("dark")
	b.prefer("light")
}

// BenchmarkFirstPaintOf5000Nodes measures from the request for the page to its last tile.
func BenchmarkFirstPaintOf5000Nodes(b *testing.B) {
	browser := openBrowser(b)
	for b.Loop() {
		showCluster(b, browser, 5000)
		browser.await(`new Promise((done) => requestAnimationFrame(() => done($$('button.tile').length === 5000)))`)
	}
}
