// Package cloud models one AWS account: Auto Scaling, EC2, EKS, STS, SQS and Pricing, behind their wire protocols.
//
// A Cloud is an http.Handler and an http.RoundTripper, so the real SDK talks to it over loopback or in memory.
// It starts no goroutines. Every call first runs what has come due; between calls the owner runs Advance,
// on a ticker or at the times that NextDue gives. The same seed and calls give the same history.
package cloud

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/sim/agenda"
)

// Cloud is the model. Its methods are safe for concurrent use.
type Cloud struct {
	mu     sync.Mutex
	cfg    Config
	now    time.Time
	rand   *rand.Rand
	agenda agenda.Agenda
	serial int

	types     []InstanceType
	groups    []*group
	instances []*instance
	byID      map[string]*instance
	policy    policy
	faults    []*activeFault
	shortages []*activeShortage
	queue     []*message
	tokens    map[string]*launchRecord
	calls     []Call

	// notices wait here until the lock is free; one caller at a time delivers them.
	notices    []func()
	delivering bool
}

// New builds an account with the groups of cfg, their first instances in service.
func New(cfg Config) (*Cloud, error) {
	cfg.Region = cmp.Or(cfg.Region, "us-east-1")
	cfg.Account = cmp.Or(cfg.Account, "111122223333")
	cfg.Cluster = cmp.Or(cfg.Cluster, "prod")
	usual := identityOf(cfg.Cluster, cfg.Cluster)
	cfg.Endpoint = cmp.Or(cfg.Endpoint, usual.Endpoint)
	cfg.CertificateAuthority = cmp.Or(cfg.CertificateAuthority, usual.CertificateAuthority)
	if cfg.Clock == nil {
		cfg.Clock = clock.RealClock{}
	}
	c := &Cloud{
		cfg: cfg, now: cfg.Clock.Now(), rand: rand.New(rand.NewPCG(cfg.Seed, 0xc10d)),
		types: Catalog(), byID: map[string]*instance{}, tokens: map[string]*launchRecord{},
	}
	for _, t := range cfg.Types {
		if t.Name == "" || t.VCPUs < 1 || t.MemoryMiB < 1 {
			return nil, fmt.Errorf("instance type %q needs a name, vcpus and memoryMiB", t.Name)
		}
		c.types = slices.DeleteFunc(c.types, func(old InstanceType) bool { return old.Name == t.Name })
		c.types = append(c.types, t.withDefaults())
	}
	var err error
	if c.policy, err = cfg.Role.compile(); err != nil {
		return nil, err
	}
	for _, spec := range cfg.Groups {
		if err := c.addGroup(spec); err != nil {
			return nil, fmt.Errorf("group %q: %w", spec.Name, err)
		}
	}
	c.notices, c.queue = nil, nil
	return c, nil
}

// Advance runs everything that is due by the clock.
func (c *Cloud) Advance() { c.do(func() {}) }

// NextDue returns when Advance next has work, or false if it has none.
func (c *Cloud) NextDue() (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.agenda.Next()
}

// Region returns the region that holds the groups.
func (c *Cloud) Region() string { return c.cfg.Region }

// Account returns the account's ID.
func (c *Cloud) Account() string { return c.cfg.Account }

// Cluster returns the identity of the cluster under test.
func (c *Cloud) Cluster() Identity {
	return Identity{c.cfg.Cluster, c.cfg.Endpoint, c.cfg.CertificateAuthority}
}

// Zone turns a letter into the name of a zone of the region. Anything else is returned as it is.
func (c *Cloud) Zone(name string) string {
	if name = strings.ToLower(strings.TrimSpace(name)); len(name) == 1 {
		return c.cfg.Region + name
	}
	return name
}

// Type looks an instance type up by name.
func (c *Cloud) Type(name string) (InstanceType, bool) {
	i := slices.IndexFunc(c.types, func(t InstanceType) bool { return t.Name == name })
	if i < 0 {
		return InstanceType{}, false
	}
	return c.types[i], true
}

// do runs change at the present time, with all that is due before and because of it, and then tells the listeners.
func (c *Cloud) do(change func()) {
	c.mu.Lock()
	defer c.deliver()
	now := c.cfg.Clock.Now()
	c.runUntil(now)
	change()
	c.recordHistory()
	c.runUntil(now)
}

func (c *Cloud) runUntil(now time.Time) {
	for at, task := c.agenda.Pop(now); task != nil; at, task = c.agenda.Pop(now) {
		c.now = at
		task()
		c.recordHistory()
	}
	if now.After(c.now) {
		c.now = now
	}
}

// deliver passes on the waiting notices and releases the lock.
func (c *Cloud) deliver() {
	if !c.delivering {
		c.delivering = true
		for len(c.notices) > 0 {
			batch := c.notices
			c.notices = nil
			c.mu.Unlock()
			for _, notice := range batch {
				notice()
			}
			c.mu.Lock()
		}
		c.delivering = false
	}
	c.mu.Unlock()
}

func (c *Cloud) after(d time.Duration, task func()) { c.agenda.Add(c.now.Add(d), task) }

func (c *Cloud) emit(kind EventKind, in *instance) {
	if c.cfg.OnEvent != nil {
		e := Event{Time: c.now, Kind: kind, Instance: in.Instance}
		c.notices = append(c.notices, func() { c.cfg.OnEvent(e) })
	}
}

func (c *Cloud) uuid() string {
	c.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(c.serial)*2654435761, c.serial)
}

// pick chooses one of n equal candidates.
func (c *Cloud) pick(n int) int {
	if c.cfg.Behaviour.OrderedTies {
		return 0
	}
	return c.rand.IntN(n)
}

func zoneIndex(zone string) int {
	if zone == "" {
		return 0
	}
	return int(zone[len(zone)-1]-'a') % 26
}

// zoneID spells us-east-1a as use1-az1.
func (c *Cloud) zoneID(zone string) string {
	parts := strings.Split(c.cfg.Region, "-")
	id := parts[0]
	for _, p := range parts[1:] {
		id += p[:min(1, len(p))]
	}
	return fmt.Sprintf("%s-az%d", id, zoneIndex(zone)+1)
}

// SubnetID returns the ID of the one subnet that each zone has.
func SubnetID(zone string) string { return fmt.Sprintf("subnet-0%016x", 0xa0+zoneIndex(zone)) }
