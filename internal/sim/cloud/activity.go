package cloud

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// activity is one entry of DescribeScalingActivities.
type activity struct {
	group                        *group
	id, description, cause, zone string
	status, message              string
	start, end                   time.Time
}

const capacityDifference = "in response to a difference between desired and actual capacity."

func launchCause(cause Cause) string {
	switch cause {
	case CauseRebalance:
		return "an instance was launched to aid in balancing the group's zones."
	case CauseCall:
		return "an instance was launched in response to a user request."
	}
	return "an instance was started " + capacityDifference
}

func terminationCause(cause Cause) string {
	const prefix = "an instance was taken out of service "
	switch cause {
	case CauseCall, CauseUpdate:
		return prefix + "in response to a user request."
	case CauseRefresh:
		return prefix + "in response to an instance refresh."
	case CauseLifetime:
		return prefix + "in response to a maximum instance lifetime limit."
	case CauseSpot:
		return prefix + "in response to an EC2 Spot Instance interruption notice."
	case CauseAbandoned:
		return prefix + "in response to a launch failure."
	case CauseExternal:
		return prefix + "in response to an EC2 health check indicating it has been terminated or stopped."
	}
	return prefix + capacityDifference
}

func (c *Cloud) record(g *group, description, cause, zone string) *activity {
	a := &activity{group: g, id: c.uuid(), description: description, zone: zone, status: "InProgress", start: c.now,
		cause: "At " + c.now.UTC().Format(time.RFC3339) + " " + cause}
	g.activities = append(g.activities, a)
	return a
}

// finish closes a, unless it is nil or closed.
func (c *Cloud) finish(a *activity, status, message string) {
	if a != nil && a.end.IsZero() {
		a.status, a.message, a.end = status, message, c.now
	}
}

func (c *Cloud) recordFailure(g *group, f launchFailure) {
	message := f.text + " Launching EC2 instance failed."
	if g.Spec.mixed() && !c.cfg.Behaviour.BareFailureMessages {
		market := "On-Demand"
		if f.spot {
			market = "Spot"
		}
		message = fmt.Sprintf("Could not launch %s Instances. %s - %s", market, f.code, message)
	}
	c.finish(c.record(g, "Launching a new EC2 instance.  Status Reason: "+message, launchCause(CauseDesired), f.zone), "Failed", message)
}

func (c *Cloud) recordAllProtected(g *group) {
	const message = "Could not scale to desired capacity because all remaining instances are protected from scale-in."
	repeated := len(g.activities) > 0 && g.activities[len(g.activities)-1].message == message
	if !repeated && !slices.ContainsFunc(g.members, (*instance).endable) {
		c.finish(c.record(g, message, terminationCause(CauseDesired), ""), "Cancelled", message)
	}
}

func (c *Cloud) describeScalingActivities(r *request, x *document) error {
	if r.form.Has("AutoScalingGroupName") && r.group == nil {
		return r.groupNotFound()
	}
	ids, filters := r.list("ActivityIds.member"), r.filters("Filters.member", "Values.member")
	var found []*activity
	for _, g := range r.groups {
		for _, a := range slices.Backward(g.activities) {
			if (r.group == nil || r.group == g) && selects(ids, a.id) && a.passes(filters) && !a.start.After(c.now.Add(-r.lag)) {
				found = append(found, a)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *activity) int {
		switch {
		case a.end.IsZero() == b.end.IsZero():
			return b.start.Compare(a.start)
		case a.end.IsZero():
			return -1
		}
		return 1
	})
	return writePage(r, x, "Activities", found, pageLimits{100, 1, 100}, func(a *activity) { a.write(x) })
}

func (a *activity) passes(filters []filter) bool {
	for _, f := range filters {
		bound, _ := time.Parse(time.RFC3339, strings.Join(f.values, ""))
		if f.name == "Status" && !slices.Contains(f.values, a.status) ||
			f.name == "StartTimeLowerBound" && a.start.Before(bound) || f.name == "StartTimeUpperBound" && a.start.After(bound) {
			return false
		}
	}
	return true
}

func (a *activity) write(x *document) {
	x.put("ActivityId", a.id, "AutoScalingGroupName", a.group.ASGName, "AutoScalingGroupARN", a.group.ARN, "Description", a.description,
		"Cause", a.cause, "StatusCode", a.status, "StatusMessage", a.message, "StartTime", a.start, "EndTime", a.end)
	if a.zone != "" {
		x.put("Details", fmt.Sprintf(`{"Subnet ID":%q,"Availability Zone":%q}`, SubnetID(a.zone), a.zone))
	}
}
