package controller

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
)

// pass is one turn of the data flow: settle what is in flight, assemble a snapshot, plan, act.
func (c *Controller) pass(scope plan.Scope) {
	started, cluster := c.Now(), c.Store.Cluster()
	if c.State == nil || c.Inventory == nil {
		c.publishUnstarted(cluster)
		return
	}
	acting := !c.Settings.DryRun
	c.SyncDenials()
	c.launcher.Reconcile(cluster)
	c.drainer.Reconcile(cluster)
	c.assemble(cluster)
	c.Outdated, c.Urgent = false, false
	slotsDue := c.launcher.Follow(c.Snapshot)
	if c.Urgent {
		// A slot has failed, and must not count as coming.
		c.assemble(cluster)
		c.Urgent = false
	}
	c.heedHandler()

	p := plan.Make(c.Snapshot, c.Settings, scope)
	c.cadence.done(cluster, p, started)
	c.cadence.recheckAt(slotsDue)
	if c.awaitRanking(p) {
		return
	}
	took := c.Now().Sub(started)
	if acting {
		c.act(p)
	}
	c.keepTimers(p)
	for _, o := range c.parts.Observers {
		o.Planned(c.Snapshot, p, took)
	}
	c.Touch()
}

func (c *Controller) assemble(cluster *model.Cluster) {
	sources := model.Sources{Cluster: cluster, Inventory: c.Inventory, Prices: c.prices, State: c.State, Ranking: c.ranking.groups}
	var findings []model.Finding
	if c.parts.Policy != nil {
		sources.Policy, findings = c.parts.Policy()
	}
	c.State.Region, c.State.Policy = c.Inventory.Region, sources.Policy
	c.State.Released = cluster.Released
	snap, verdicts := assemble.Snapshot(sources, c.Settings, c.Now())
	assemble.Remember(snap, c.Settings)
	snap.Findings = append(append(snap.Findings, findings...), c.Troubles()...)
	snap.Findings = append(snap.Findings, doctor.Check(snap, c.Settings)...)
	c.Snapshot, c.Verdicts = snap, verdicts
}

func (c *Controller) act(p *model.Plan) {
	c.keepRetirements(p)
	// A view that has stopped following the cluster would show pods as pending that have long been placed.
	if !c.Snapshot.Cluster.Stale {
		c.launcher.Start(p)
		c.judgeDisputes(p)
		c.nominate(p)
	}
	c.drainer.Adopt(c.Snapshot)
	c.startRemovals(p)
	c.drainer.Release(c.Snapshot)
	c.keeper.Tend(c.Snapshot)
}

// publishUnstarted tells the observers why there is nothing to plan on yet.
func (c *Controller) publishUnstarted(cluster *model.Cluster) {
	c.cadence.planned, c.Outdated = c.Now(), false
	if len(c.Troubles()) == 0 {
		return
	}
	snap := &model.Snapshot{
		Sources: model.Sources{Cluster: cluster, Inventory: &model.Inventory{}, State: model.NewState()},
		At:      c.Now(), Findings: append([]model.Finding(nil), c.Troubles()...),
	}
	for _, o := range c.parts.Observers {
		o.Planned(snap, &model.Plan{}, time.Duration(0))
	}
}
