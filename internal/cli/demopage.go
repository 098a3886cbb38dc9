package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/page"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// serveDemo plays a demo on the status page, at speed times the pace of the wall clock, and serves its end until ctx does.
func serveDemo(ctx context.Context, p *terminal.Printer, name, address string, speed float64) error {
	if !(speed >= 0.01) {
		return usageError("--speed must be at least 0.01")
	}
	// The page reads the settings only once it has a plan, which is after Ready.
	var settings model.Settings
	status := page.New(&settings)
	listening, err := listen(ctx, address, status)
	if err != nil {
		return fmt.Errorf("%w; choose another --page-address", err)
	}
	p.Heading("The status page is at http://%s/", listening)
	var world *sim.World
	started := time.Now()
	err = playDemo(p, name, sim.Hooks{
		Observer: status,
		Ready:    func(w *sim.World) { world, settings = w, w.Options.Settings },
		Check: func() error {
			due := started.Add(time.Duration(float64(world.Now().Sub(world.Began)) / speed))
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(due)):
			}
			return ctx.Err()
		},
	})
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	p.Line("The page stays at http://%s/ until you press Ctrl-C.", listening)
	if err := p.Flush(); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
