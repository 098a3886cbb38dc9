package whatif

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// CodeZoneTakenAway blocks launches in a zone that the user has asked to plan without.
const CodeZoneTakenAway model.Code = "ZoneTakenAway"

// LoseNode takes a node away, and makes its pods pending.
func (w *World) LoseNode(name model.NodeName) error {
	node := model.FindNode(w.Cluster.Nodes, name)
	if node == nil {
		return fmt.Errorf("there is no node %q; `kubectl get nodes` lists them", name)
	}
	w.lose("node "+string(name), func(n *model.Node) bool { return n == node },
		func(i model.Instance) bool { return i.ID == node.Instance })
	return nil
}

// LoseZone takes away a zone's nodes, and rules out launches there.
func (w *World) LoseZone(zone model.Zone) error {
	var zones []string
	for _, g := range w.Inventory.Groups {
		for _, z := range g.Zones {
			zones = append(zones, string(z))
		}
	}
	for _, node := range w.Cluster.Nodes {
		zones = append(zones, string(node.Zone))
	}
	if slices.Sort(zones); zone == "" || !slices.Contains(zones, string(zone)) {
		return fmt.Errorf("there is no zone %q; the cluster has %s", zone, strings.TrimSpace(strings.Join(slices.Compact(zones), " ")))
	}
	w.State.Slots = slices.DeleteFunc(slices.Clone(w.State.Slots), func(s *model.Slot) bool { return s.Zone == zone })
	w.State.Backoffs = append(slices.Clone(w.State.Backoffs), &model.Backoff{
		Scope: model.Scope{Zone: zone}, Failed: w.now, Until: w.now.Add(24 * time.Hour), Reason: CodeZoneTakenAway.Because("zone %s is taken away", zone),
	})
	w.lose("zone "+string(zone), func(n *model.Node) bool { return n.Zone == zone }, func(i model.Instance) bool { return i.Zone == zone })
	return nil
}

func (w *World) lose(what string, node func(*model.Node) bool, instance func(model.Instance) bool) {
	var nodes, moved, bare int
	w.Cluster.Nodes = slices.DeleteFunc(slices.Clone(w.Cluster.Nodes), func(n *model.Node) bool {
		if !node(n) {
			return false
		}
		nodes++
		for _, pod := range n.Pods {
			if pod.Role == model.RoleWorkload && pod.Owner == "" {
				bare++
			} else if pod.Role == model.RoleWorkload && !pod.Terminating() {
				moved, w.Cluster.Pending = moved+1, append(w.Cluster.Pending, w.refused(*pod))
			}
		}
		return true
	})
	w.Inventory.Groups = slices.Clone(w.Inventory.Groups)
	for i, g := range w.Inventory.Groups {
		smaller := *g
		smaller.Instances = slices.DeleteFunc(slices.Clone(g.Instances), instance)
		for _, member := range g.Instances {
			if instance(member) && member.Live() {
				smaller.Desired -= member.Weight
			}
		}
		w.Inventory.Groups[i] = &smaller
	}
	note := fmt.Sprintf("without %s: %s gone, %s to place", what, model.Count(nodes, "node"), model.Count(moved, "pod"))
	if bare > 0 {
		note += fmt.Sprintf("; %s with no controller would not come back", model.Count(bare, "pod"))
	}
	w.Notes = append(w.Notes, note)
	w.sortPending()
}
