// Package assemble joins what Kubernetes says, what AWS says and what davit remembers into the planner's snapshot.
package assemble

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/price"
	"github.com/davit-autoscaler/davit/internal/shape"
)

// shapeMemory is how long the shapes of a group that is no longer managed are kept.
const shapeMemory = 30 * 24 * time.Hour

// assembly is one snapshot in the making.
type assembly struct {
	*model.Snapshot
	settings *model.Settings
	verdicts *owner.Verdicts
	book     price.Book
	wants    *wants
	// managed holds the groups that are ours, in order and by name.
	managed []*managedGroup
	byName  map[model.GroupName]*managedGroup
	members map[model.InstanceID]*member
}

// managedGroup is a group that is ours, with what goes into its part of the snapshot.
type managedGroup struct {
	*model.Group
	state  model.GroupState
	shapes *shape.Group
	// members holds the listed instances, then the slots that no read has listed.
	members []member
	quotes  map[price.Item]price.Quote
}

// member is an instance of a managed group, or a slot that stands for one.
type member struct {
	model.Instance
	group *managedGroup
	slot  *model.Slot
	// node is the snapshot's own copy; nil while there is no Node.
	node *model.Node
}

// Snapshot is the world at one instant. It changes none of its sources.
func Snapshot(sources model.Sources, s *model.Settings, now time.Time) (*model.Snapshot, *owner.Verdicts) {
	a := begin(sources, s, now)
	var vanished int
	for _, g := range a.managed {
		a.describe(g)
		vanished += a.addUnregistered(g)
		a.size(g)
		a.restrict(g)
		a.offer(g)
	}
	a.sortNodes()
	a.Reservations = slices.Concat(a.Cluster.Reservations, a.Policy.Reservations(a.Nodes, now))
	a.judgeHealth(vanished)
	a.Findings = slices.Concat(a.Cluster.Findings, a.Inventory.Findings, a.verdicts.Findings, a.Findings, a.Policy.Findings(a.Groups))
	return a.Snapshot, a.verdicts
}

// Remember records in current.State what later snapshots need: proofs of ownership, absences and learned shapes.
func Remember(current *model.Snapshot, s *model.Settings) {
	a := begin(current.Sources, s, current.At)
	state := a.State
	members := make(map[model.InstanceID]bool, len(a.members))
	for _, n := range a.Cluster.Nodes {
		ended, was := state.Sighted.Members[n.Instance]
		if m := a.members[n.Instance]; m != nil {
			members[n.Instance] = a.ending(m)
		} else if was {
			members[n.Instance] = ended || state.Endings[n.Instance] != nil
		}
	}
	owner.Remember(&a.Sources, s, a.At)
	state.Sighted.Members = members

	shapes := make(map[string]*model.LearnedShape, len(state.Shapes))
	for key, l := range state.Shapes {
		if a.byName[l.Group] == nil && a.At.Sub(l.Seen) < shapeMemory {
			shapes[key] = l
		}
	}
	for _, g := range a.managed {
		for _, l := range g.shapes.Learned() {
			shapes[fmt.Sprintf("%s/%s/%s", l.Group, l.Template, l.Type)] = l
		}
	}
	state.Shapes = shapes
}

// SlotNode is the name of a slot's node until it registers. No real Node can have it.
func SlotNode(slot *model.Slot) model.NodeName {
	return model.NodeName(fmt.Sprintf("(new-%d)", slot.ID))
}

// begin judges the groups, matches their instances with Nodes and slots, and learns from those Nodes.
func begin(sources model.Sources, s *model.Settings, now time.Time) *assembly {
	sources.Cluster = cmp.Or(sources.Cluster, &model.Cluster{})
	sources.Inventory = cmp.Or(sources.Inventory, &model.Inventory{})
	if sources.State == nil {
		sources.State = model.NewState()
	}
	verdicts := owner.Judge(&sources, s, now)
	a := &assembly{
		Snapshot: &model.Snapshot{Sources: sources, At: now, ClusterName: verdicts.ClusterName},
		settings: s, verdicts: verdicts, book: price.Book{Prices: sources.Prices, Policy: sources.Policy},
		wants: &wants{pending: sources.Cluster.Pending}, byName: map[model.GroupName]*managedGroup{},
	}
	a.addGroups()
	a.addMembers()
	a.addNodes()
	for _, g := range a.managed {
		a.learn(g)
	}
	return a
}

func (a *assembly) addGroups() {
	learned := map[model.GroupName][]*model.LearnedShape{}
	for _, l := range a.State.Shapes {
		if !shape.Expired(l, a.settings, a.At) {
			learned[l.Group] = append(learned[l.Group], l)
		}
	}
	inventory := a.inventoryWithZoneIDs()
	for _, facts := range a.Inventory.Groups {
		group := a.newGroup(facts)
		a.Groups = append(a.Groups, group)
		if !group.Ownership.Ours {
			continue
		}
		g := &managedGroup{Group: group, shapes: shape.NewGroup(facts, inventory, learned[facts.Name], a.settings), quotes: map[price.Item]price.Quote{}}
		if state := a.State.Groups[facts.Name]; state != nil {
			g.state = *state
		}
		a.managed, a.byName[facts.Name] = append(a.managed, g), g
	}
}

// inventoryWithZoneIDs adds the IDs that nodes show, since Cluster Autoscaler's IAM policy cannot ask for them.
func (a *assembly) inventoryWithZoneIDs() *model.Inventory {
	inventory := *a.Inventory
	inventory.ZoneIDs = map[model.Zone]string{}
	maps.Copy(inventory.ZoneIDs, a.Inventory.ZoneIDs)
	for _, n := range a.Cluster.Nodes {
		if n.Zone != "" && inventory.ZoneIDs[n.Zone] == "" {
			inventory.ZoneIDs[n.Zone] = n.Labels[shape.LabelZoneID]
		}
	}
	return &inventory
}

func (a *assembly) addMembers() {
	slots := map[model.InstanceID]*model.Slot{}
	for _, slot := range a.State.Slots {
		if slot.Instance != "" {
			slots[slot.Instance] = slot
		}
	}
	count := 0
	for _, g := range a.managed {
		g.members = make([]member, 0, len(g.Facts.Instances))
		for _, i := range g.Facts.Instances {
			// Warm, Standby and detaching instances are neither capacity nor failures.
			if i.Live() || i.Terminating() {
				i.Weight = max(1, i.Weight)
				g.members = append(g.members, member{Instance: i, group: g, slot: slots[i.ID]})
			}
			delete(slots, i.ID)
		}
		count += len(g.members)
	}
	for _, slot := range a.State.Slots {
		// Only state that no controller tends has slots this old.
		abandoned := a.At.Sub(slot.Opened) > 2*a.settings.Health.ProvisionTime
		if g := a.byName[slot.Group]; g != nil && !abandoned && (slot.Instance == "" || slots[slot.Instance] != nil) {
			instance := model.Instance{ID: slot.Instance, Zone: slot.Zone, Weight: max(1, slot.Weight)}
			g.members = append(g.members, member{Instance: instance, group: g, slot: slot})
		}
	}
	a.members = make(map[model.InstanceID]*member, count)
	for _, g := range a.managed {
		for i := range g.members {
			if m := &g.members[i]; m.ID != "" {
				a.members[m.ID] = m
			}
		}
	}
}

// sortNodes merges the nodes that have not registered into the cluster's, which are in order already.
func (a *assembly) sortNodes() {
	registered, rest := a.Nodes[:len(a.Cluster.Nodes)], a.Nodes[len(a.Cluster.Nodes):]
	if len(rest) == 0 {
		return
	}
	byName := func(x, y *model.Node) int { return cmp.Compare(x.Name, y.Name) }
	slices.SortFunc(rest, byName)
	// Made-up names start with a bracket, which sorts before every letter and digit.
	if a.Nodes = slices.Concat(rest, registered); len(registered) > 0 && byName(rest[len(rest)-1], registered[0]) > 0 {
		slices.SortFunc(a.Nodes, byName)
	}
}

func (a *assembly) report(severity model.Severity, subject model.GroupName, reason model.Reason) {
	a.Findings = append(a.Findings, model.Finding{Severity: severity, Subject: string(subject), Reason: reason})
}
