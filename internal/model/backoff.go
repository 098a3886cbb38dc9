package model

import (
	"slices"
	"strings"
	"time"
)

// Scope is what a failed launch rules out. An empty field matches everything.
type Scope struct {
	Group  GroupName    `json:"group,omitempty"`
	Zone   Zone         `json:"zone,omitempty"`
	Type   InstanceType `json:"type,omitempty"`
	Market Market       `json:"market,omitempty"`
	Subnet string       `json:"subnet,omitempty"`
	// Quota is a vCPU quota, as named by QuotaOf.
	Quota string `json:"quota,omitempty"`
}

// Covers reports whether the scope rules out every type that the group could launch in the zone.
func (s Scope) Covers(g *GroupFacts, zone Zone) bool {
	if (s.Group != "" && s.Group != g.Name) || (s.Zone != "" && s.Zone != zone) ||
		(s.Market != "" && s.Market != g.Market) || (s.Subnet != "" && !slices.Contains(g.Subnets, s.Subnet)) {
		return false
	}
	if s.Type == "" && s.Quota == "" {
		return true
	}
	for _, c := range g.Choices {
		if (s.Type != "" && s.Type != c.Type) || (s.Quota != "" && s.Quota != QuotaOf(c.Type)) {
			return false
		}
	}
	return len(g.Choices) > 0
}

// QuotaOf names the EC2 vCPU quota that a type counts against.
func QuotaOf(t InstanceType) string {
	for _, family := range []string{"dl", "hpc", "inf", "trn", "mac", "f", "g", "p", "u", "x"} {
		if strings.HasPrefix(string(t), family) {
			return family
		}
	}
	if strings.HasPrefix(string(t), "vt") {
		return "g"
	}
	return "standard"
}

// Backoff keeps launches out of a scope until a time. It outlives that time, so that the next failure waits longer.
type Backoff struct {
	Scope    Scope     `json:"scope"`
	Failed   time.Time `json:"failed"`
	Until    time.Time `json:"until"`
	Failures int       `json:"failures"`
	// Template is set if the fault may lie in that version of the group's template. A new version ends the back-off.
	Template string `json:"template,omitempty"`
	// ErrorCode is AWS's, if it gave one.
	ErrorCode string `json:"errorCode,omitempty"`
	Reason    Reason `json:"reason"`
}
