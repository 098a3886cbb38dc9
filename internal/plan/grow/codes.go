package grow

import "github.com/davit-autoscaler/davit/internal/model"

// The reasons for a launch.
const (
	CodePodsPending  model.Code = "PodsPending"
	CodeDisplaced    model.Code = "PodsDisplaced"
	CodeReplacement  model.Code = "Replacement"
	CodeReserved     model.Code = "RoomReserved"
	CodeBelowMinimum model.Code = "BelowMinimum"
	CodeTrial        model.Code = "TrialNode"
)

// The reasons for which pods wait, or a drain is called off. A wait may also have the code of the one refusal that
// stands in its way.
const (
	CodeNoGroups    model.Code = "NoGroups"
	CodeNoGroupFits model.Code = "NoGroupFits"
	CodePodDelay    model.Code = "PodDelay"
	CodeDisputed    model.Code = "Disputed"
	CodeNoRoomLeft  model.Code = "NoRoomLeft"
	CodeTooManyPods model.Code = "TooManyPods"
)

// The reasons for which a group is not grown, besides those of package fit and of the snapshot.
const (
	CodeGroupAtMaximum  model.Code = "GroupAtMaximum"
	CodeLaunchLimit     model.Code = "LaunchLimit"
	CodeNodeLimit       model.Code = "NodeLimit"
	CodeCoreLimit       model.Code = "CoreLimit"
	CodeMemoryLimit     model.Code = "MemoryLimit"
	CodeGPULimit        model.Code = "GPULimit"
	CodeQuota           model.Code = "CapacityQuota"
	CodeNoReadyNode     model.Code = "NoReadyNode"
	CodeExpanderRefused model.Code = "ExpanderRefused"
	CodeShapeUnknown    model.Code = "ShapeUnknown"
	CodeFruitless       model.Code = "Fruitless"
	CodeZoneOutOfReach  model.Code = "ZoneOutOfReach"
	CodeNextPlan        model.Code = "NextPlan"
)
