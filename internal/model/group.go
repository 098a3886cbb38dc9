package model

import "time"

// Group is a candidate group with everything that davit has concluded about it. Sizes are in the group's own units.
type Group struct {
	Name      GroupName
	Facts     *GroupFacts
	Ownership Ownership
	// Min and Max are the bounds in force: AWS's, narrowed by --nodes, with any scheduled minimum.
	Min, Max int
	// Floor is the scheduled minimum in force, which davit grows the group to; 0 if there is none.
	Floor int
	// Size is the capacity that the group has or is sure to get, without nodes that are leaving.
	Size int
	// Room is how much the group can still grow. Leaving nodes and unfilled demand use up room until they are gone.
	Room int
	// Unfilled is desired capacity that AWS has failed to deliver. It counts as not coming.
	Unfilled int
	// Zones has an entry for each zone of the group: live and coming capacity, less what is leaving.
	Zones ZoneCounts
	// Offerings is sorted by zone, and empty unless the group is ours and its shape is known.
	Offerings []*Offering

	// Direct is set if LaunchInstances is supported and has not been denied.
	Direct bool
	// Rebalancing is set while AZRebalance is active on a group with several zones.
	Rebalancing bool
	// MaySuspend is set if --manage-groups allows suspending AZRebalance, and that has not been denied or overruled.
	MaySuspend bool
	// EvenZones asks the planner to bring the zones within one of each other with its own drains.
	EvenZones bool
	// NoGrowth and NoShrink say why the group cannot change that way now: a pause, a denial, an update, a suspended process.
	NoGrowth, NoShrink *Reason
	ScaleDown          ScaleDownRules
	// These start the cooldowns.
	LastAdd, LastDelete, LastFailure time.Time
}

// MustBalance reports whether every change has to leave the group's zones within one of each other.
func (g *Group) MustBalance() bool { return g.Rebalancing && !g.MaySuspend }

// Ownership is the verdict on a group, for people. Only an owner.Proof opens the AWS writers.
type Ownership struct {
	Ours   bool
	Reason Reason
}

// ScaleDownRules are the settings that a group's tags may override.
type ScaleDownRules struct {
	UtilizationThreshold    float64
	GPUUtilizationThreshold float64
	UnneededTime            time.Duration
	UnreadyTime             time.Duration
	IgnoreDaemonSets        bool
}

// Offering is one thing that davit can buy: a group, a zone, and the instance type that is sure to come.
type Offering struct {
	Group  GroupName
	Zone   Zone
	Type   InstanceType
	Weight int
	Market Market
	// Price is what the node will cost. ListPrice is its on-demand price or override, by which groups are compared
	// unless the user asks otherwise.
	Price, ListPrice Price
	// Estimated is set if the prices come from the built-in rate model.
	Estimated bool
	// Node is the empty, ready node that a launch gives. It has no name and no hostname label. For a group of
	// several types it has the least of each resource and only the labels that all share.
	Node *Node
	// Learned is set if Node was seen on a real node and not estimated.
	Learned bool
	// Blocked says why the offering cannot be bought now, and BlockedUntil when it will be tried again.
	Blocked      *Reason
	BlockedUntil time.Time
	// Fruitless holds the classes that a node of this offering was launched for and did not help.
	Fruitless map[ClassKey]bool
}
