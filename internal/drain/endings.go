package drain

import (
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
)

// lostCallTime is how long an instance must stay in service after an unclear termination to show that it was lost.
const lostCallTime = 2 * time.Minute

// Reconcile settles each termination by what the reads show. It runs before each snapshot.
func (d *Drainer) Reconcile(cluster *model.Cluster) {
	d.pace.forget(d.Now())
	if len(d.State.Endings)+len(d.finished)+len(d.released) == 0 {
		return
	}
	present := map[model.InstanceID]bool{}
	for _, node := range cluster.Nodes {
		present[node.Instance] = true
	}
	for _, id := range slices.Sorted(maps.Keys(d.State.Endings)) {
		if ending := d.State.Endings[id]; !d.Busy(ending.Group) {
			d.settle(id, ending, present[id])
		}
	}
	for _, g := range d.Inventory.Groups {
		for _, instance := range g.Instances {
			present[instance.ID] = true
		}
	}
	maps.DeleteFunc(d.finished, func(id model.InstanceID, _ bool) bool { return !present[id] })
	maps.DeleteFunc(d.released, func(id model.InstanceID, _ time.Time) bool { return !present[id] })
}

func (d *Drainer) settle(id model.InstanceID, ending *model.Ending, hasNode bool) {
	g := d.Inventory.Group(ending.Group)
	instance, listed := d.Member(ending.Group, id)
	switch {
	case g == nil:
		if d.Now().Sub(ending.At) < time.Hour {
			return
		}
	case listed && instance.Live():
		if ending.Confirmed || g.ReadAt.Sub(ending.At) < lostCallTime {
			return
		}
		// The node still carries its drain, which now resumes.
	case !ending.Confirmed:
		// The read that shows the termination shows its decrement too, unless davit has written since.
		if d.State.Group(g.Name).WrittenAt.Before(ending.At) {
			d.Wrote(g.Name, g.Desired)
		}
		d.confirmEnding(ending, d.unreported[id])
		return
	case listed || hasNode || !ledger.Reflects(g, ending.At):
		return
	}
	delete(d.State.Endings, id)
	delete(d.unreported, id)
}

// confirmEnding reports the removal, unless an earlier process made it and took the details with it.
func (d *Drainer) confirmEnding(ending *model.Ending, removed model.Event) {
	ending.Confirmed = true
	d.State.Group(ending.Group).LastDelete = d.Now()
	d.Touch()
	if removed.Kind != "" {
		d.Report(removed)
	}
}

// Watched lists the groups with a termination that a read has yet to confirm, or that davit's hook may be holding,
// and when the newest was made.
func (d *Drainer) Watched() (groups []model.GroupName, newest time.Time) {
	for _, id := range slices.Sorted(maps.Keys(d.State.Endings)) {
		ending := d.State.Endings[id]
		g := d.Inventory.Group(ending.Group)
		_, listed := d.Member(ending.Group, id)
		if listed && (!ending.Confirmed || (d.hooked(g) && d.released[id].IsZero())) && d.Now().Sub(ending.At) < 2*lostCallTime {
			groups = append(groups, g.Name)
			if ending.At.After(newest) {
				newest = ending.At
			}
		}
	}
	return groups, newest
}
