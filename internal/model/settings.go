package model

import "time"

// Settings is what the command line decides. Zero means no limit wherever a limit is optional.
type Settings struct {
	Namespace       string
	StatusConfigMap string
	ClusterName     string
	DryRun          bool
	// Arguments is the command line that gave these settings.
	Arguments []string

	Discovery Discovery
	Manage    Manage
	// InterruptionQueue is an SQS queue's name or URL.
	InterruptionQueue string
	PolicyFile        string

	Pods      PodSettings
	ScaleUp   ScaleUpSettings
	Limits    Limits
	Health    HealthSettings
	ScaleDown ScaleDownSettings
	Replace   ReplaceSettings
	Drain     DrainSettings
	Capacity  CapacitySettings
}

// Discovery selects the candidate groups.
type Discovery struct {
	Named []NamedGroup
	// Tags must all match; an empty value matches any.
	Tags map[string]string
	// CloudConfig is the path of the file of endpoint overrides.
	CloudConfig        string
	StaticInstanceList bool
}

// NamedGroup is one --nodes flag. Its name may be an EKS node group's.
type NamedGroup struct {
	Name string
	Bounds
}

// Manage lists the lasting changes that davit may make to groups.
type Manage struct {
	Rebalance, Hook, Protect bool
	// NodeGroups extends the others to the groups of EKS managed node groups.
	NodeGroups bool
}

// Allows is what may be changed on this group.
func (m Manage) Allows(g *GroupFacts) Manage {
	if g.Nodegroup != nil && !m.NodeGroups {
		return Manage{}
	}
	return m
}

// PodSettings decide which pods count.
type PodSettings struct {
	ExpendableBelow    int32
	BypassedSchedulers []string
	AllowedSchedulers  []string
}

// ScaleUpSettings steer launches.
type ScaleUpSettings struct {
	Expanders       []string
	FromZero        bool
	EnforceMinSize  bool
	NewPodDelay     time.Duration
	MaxNodes        int
	BalanceSimilar  bool
	BalancingLabels []string
	BalancingIgnore []string
	Similarity      Similarity
	// ShapeLifetime is how long a shape learned from a node is trusted after the last such node has gone.
	ShapeLifetime time.Duration
	// MaxSurplus caps the nodes that one launch may add only to reach a zone.
	MaxSurplus int

	StartupTaints, StartupTaintPrefixes, StatusTaints []string
	InitialBackoff, MaxBackoff, BackoffReset          time.Duration
}

// Similarity is how far two groups' nodes may differ, as a share of the larger amount, and still be balanced together.
type Similarity struct{ Memory, Allocatable, Free float64 }

// CapacitySettings turn on the APIs through which other tools ask for room.
type CapacitySettings struct {
	ProvisioningRequests bool
	// ProcessorInstance selects the check-capacity requests to serve.
	ProcessorInstance string
	// BufferController resolves CapacityBuffers, and BufferInjection keeps room for them.
	BufferController, BufferInjection bool
	Quotas                            bool
	// Proactive keeps room for the replicas that a workload has yet to create.
	Proactive bool
}

// Limits bound the whole cluster, unmanaged nodes included.
type Limits struct {
	MaxNodes         int
	Cores, MemoryGiB Bounds
	// GPUs is by the value of the accelerator label. A maximum of zero allows none.
	GPUs map[string]Bounds
}

// HealthSettings say when a node or the cluster is in trouble.
type HealthSettings struct {
	ProvisionTime, StartupTime time.Duration
	OKUnready                  int
	MaxUnreadyPercent          float64
}

// ScaleDownSettings steer removals.
type ScaleDownSettings struct {
	Enabled, UnreadyEnabled bool
	ScaleDownRules
	IgnoreMirrorPods bool

	DelayAfterAdd, DelayAfterDelete, DelayAfterFailure time.Duration
	// LocalDelays keeps the cooldowns for each group apart.
	LocalDelays bool

	SkipSystemPods, SkipLocalStorage, SkipCustomControllers bool
	SystemPodTimeout                                        time.Duration
	MinReplicas                                             int

	// MaxRemovals caps the removals in flight, and MaxDrains those of them that evict pods. Zero allows none.
	MaxRemovals, MaxDrains int
	// MaxSoftTaints caps the soft-taint writes of one pass; 0 turns the soft taint off.
	MaxSoftTaints int
	// RecheckTimeout is how long a node is left alone after its drain failed.
	RecheckTimeout time.Duration
}

// ReplaceSettings steer the replacement of working nodes.
type ReplaceSettings struct {
	Cheaper          bool
	MinSavingPercent float64
	MinAge, MaxAge   time.Duration
}

// DrainSettings steer one drain.
type DrainSettings struct {
	Cordon     bool
	TaintDelay time.Duration
	// BalancerDelay is the least time from taint to termination for a node that load balancers may target.
	BalancerDelay time.Duration
	// Bands is sorted by priority, lowest first, and never empty.
	Bands []DrainBand
	// EvictionTime is how long a refused eviction is retried while the drain makes no other progress.
	EvictionTime                         time.Duration
	DetachTimeout, DelayDeletionTimeout  time.Duration
	EvictDaemonsEmpty, EvictDaemonsInUse bool
}

// DrainBand is the pods from one priority up, which are evicted together.
type DrainBand struct {
	Priority int32
	// MaxGrace caps each pod's own grace period; zero gives it in full.
	MaxGrace time.Duration
}

// DefaultSettings is what davit does with no flags.
func DefaultSettings() Settings {
	return Settings{
		Namespace: "kube-system", StatusConfigMap: "cluster-autoscaler-status",
		Manage: Manage{Rebalance: true, Hook: true},
		Pods:   PodSettings{ExpendableBelow: -10},
		ScaleUp: ScaleUpSettings{
			Expanders: []string{"least-waste"}, FromZero: true, MaxNodes: 1000, MaxSurplus: 10,
			Similarity:     Similarity{Memory: 0.05, Allocatable: 0.05, Free: 0.05},
			InitialBackoff: 5 * time.Minute, MaxBackoff: 30 * time.Minute, BackoffReset: 3 * time.Hour,
		},
		Limits: Limits{Cores: Bounds{Max: 320000}, MemoryGiB: Bounds{Max: 6400000}},
		Health: HealthSettings{ProvisionTime: 15 * time.Minute, StartupTime: 15 * time.Minute, OKUnready: 3, MaxUnreadyPercent: 45},
		ScaleDown: ScaleDownSettings{
			Enabled: true, UnreadyEnabled: true,
			ScaleDownRules: ScaleDownRules{
				UtilizationThreshold: 0.5, GPUUtilizationThreshold: 0.5, UnneededTime: 10 * time.Minute, UnreadyTime: 20 * time.Minute,
			},
			DelayAfterAdd: 10 * time.Minute, DelayAfterFailure: 3 * time.Minute, LocalDelays: true,
			SkipSystemPods: true, SkipLocalStorage: true, SkipCustomControllers: true, SystemPodTimeout: time.Hour,
			MaxRemovals: 50, MaxDrains: 10, MaxSoftTaints: 100, RecheckTimeout: 5 * time.Minute,
		},
		Replace: ReplaceSettings{MinSavingPercent: 10, MinAge: 30 * time.Minute},
		Drain: DrainSettings{
			Cordon: true, TaintDelay: 2 * time.Second, BalancerDelay: time.Minute, Bands: []DrainBand{{}},
			EvictionTime: 2 * time.Minute, DetachTimeout: 2 * time.Minute, DelayDeletionTimeout: 2 * time.Minute,
			EvictDaemonsInUse: true,
		},
	}
}
