package shrink

import "github.com/davit-autoscaler/davit/internal/model"

// The reasons for which a pod holds its node.
const (
	ControllerNotFound     model.Code = "ControllerNotFound"
	MinReplicasReached     model.Code = "MinReplicasReached"
	WaitsForCompletion     model.Code = "WaitsForCompletion"
	NotReplicated          model.Code = "NotReplicated"
	UnmovableKubeSystemPod model.Code = "UnmovableKubeSystemPod"
	NotSafeToEvict         model.Code = "NotSafeToEvict"
	LocalStorageRequested  model.Code = "LocalStorageRequested"
	NotEnoughPdb           model.Code = "NotEnoughPdb"
	SeveralBudgets         model.Code = "SeveralBudgets"
	UnmodelledPod          model.Code = "UnmodelledPod"
	DisputedPod            model.Code = "DisputedPod"
	Unreadable             model.Code = "Unreadable"
	NoPlace                model.Code = "NoPlace"
	FoldsSpread            model.Code = "FoldsSpread"
	RolloutUnderWay        model.Code = "RolloutUnderWay"
	Reversed               model.Code = "Reversed"
	PodsArriving           model.Code = "PodsArriving"
)

// The other reasons for which a node stays. A group's NoShrink and the snapshot's Outage bring their own codes.
const (
	ScaleDownOff      model.Code = "ScaleDownOff"
	ScaleDownDisabled model.Code = "ScaleDownDisabled"
	UnreadyRemovalOff model.Code = "UnreadyRemovalOff"
	NotStarted        model.Code = "NotStarted"
	Doomed            model.Code = "Doomed"
	RecentlyFailed    model.Code = "RecentlyFailed"
	Utilized          model.Code = "Utilized"
	MinimumSize       model.Code = "MinimumSize"
	ScheduledMinimum  model.Code = "ScheduledMinimum"
	ResourceMinimum   model.Code = "ResourceMinimum"
	ZoneBalance       model.Code = "ZoneBalance"
	Destination       model.Code = "Destination"
	NotExamined       model.Code = "NotExamined"
	NotUnneededLong   model.Code = "NotUnneededLongEnough"
	NotUnreadyLong    model.Code = "NotUnreadyLongEnough"
	Cooldown          model.Code = "Cooldown"
	GroupGrowing      model.Code = "GroupGrowing"
	StaleView         model.Code = "StaleView"
	OutsideWindow     model.Code = "OutsideWindow"
	DisruptionBudget  model.Code = "DisruptionBudget"
	ParallelismLimit  model.Code = "ParallelismLimit"
	RepairRate        model.Code = "RepairRate"
	AwaitsSuccessor   model.Code = "AwaitsSuccessor"
	AwaitsTurn        model.Code = "AwaitsTurn"
	NoSuccessor       model.Code = "NoSuccessor"
	Withdrawn         model.Code = "RetirementWithdrawn"
)

// The reasons for which a node goes.
const (
	Empty       model.Code = "Empty"
	Underused   model.Code = "Underused"
	Unready     model.Code = "Unready"
	Surplus     model.Code = "Surplus"
	Dead        model.Code = "Dead"
	NeverJoined model.Code = "NeverJoined"
	Cheaper     model.Code = "Cheaper"
	Marked      model.Code = "MarkedForRetirement"
	TooOld      model.Code = "MaxAge"
	AtRisk      model.Code = "AtRisk"
	EvenZones   model.Code = "EvenZones"
)

// The findings.
const (
	BalanceCost   model.Code = "BalanceCost"
	SavingForgone model.Code = "SavingForgone"
)
