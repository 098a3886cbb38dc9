package model

import "time"

// Sources is everything that a snapshot is assembled from, and so what a snapshot file holds.
type Sources struct {
	Cluster   *Cluster
	Inventory *Inventory
	Prices    Prices
	State     *State
	Policy    *Policy // nil if there is none
	// Ranking is the gRPC expander's last answer; nil keeps every group.
	Ranking []GroupName
}

// Snapshot is the planner's whole view of the world.
type Snapshot struct {
	Sources
	At          time.Time
	ClusterName string
	// Nodes replaces Cluster.Nodes: it has their assembled fields, and the nodes that have not registered. It is sorted by name.
	Nodes []*Node
	// Groups is sorted by name, and includes those that are not ours.
	Groups []*Group
	// Reservations is the cluster's, and the policy's headroom.
	Reservations []*Reservation
	// Outage is set while so many managed nodes are unready or gone that davit removes and repairs nothing.
	Outage *Reason
	// Findings includes the cluster's and the inventory's.
	Findings []Finding
}

// Group finds a group by name; nil if there is none.
func (s *Snapshot) Group(name GroupName) *Group {
	return find(s.Groups, name, func(g *Group) GroupName { return g.Name })
}

// Node finds a node by name; nil if there is none.
func (s *Snapshot) Node(name NodeName) *Node { return FindNode(s.Nodes, name) }
