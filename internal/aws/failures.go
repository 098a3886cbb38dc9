package aws

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

// activityPages bounds a close read. Unfinished activities come first, so one page may hold no failure.
const activityPages = 5

// failureCauses is searched in order. A scaling activity has no field for the code, and does not always mention one.
var failureCauses = []struct {
	code, phrase string
	kind         model.FailureKind
}{
	{"VcpuLimitExceeded", "more vcpu capacity than your current vcpu limit", model.FailureQuota},
	{"MaxSpotInstanceCountExceeded", "max spot instance count exceeded", model.FailureQuota},
	{"InstanceLimitExceeded", "your current instance limit", model.FailureQuota},
	{"InsufficientFreeAddressesInSubnet", "not enough free addresses in subnet", model.FailureSubnet},
	{"InsufficientInstanceCapacity", "we currently do not have sufficient", model.FailureCapacity},
	{"InsufficientInstanceCapacity", "there is no spot capacity available", model.FailureCapacity},
	{"UnfulfillableCapacity", "unable to fulfill capacity", model.FailureCapacity},
	{"SpotMaxPriceTooLow", "your spot request price", model.FailureCapacity},
	{"Unsupported", "is not supported in your requested availability zone", model.FailureCapacity},
}

var (
	codeInText   = regexp.MustCompile(`Could not launch [\w-]+ Instances\. ([\w.]+) - |\b(Client\.\w+)`)
	typeInText   = regexp.MustCompile(`(?:sufficient |instance type \()([a-z][a-z0-9-]*\.[a-z0-9-]+)`)
	zoneInText   = regexp.MustCompile(`Availability Zone(?: you requested)? \(([a-z0-9-]+)\)`)
	subnetInText = regexp.MustCompile(`\b(subnet-[0-9a-z-]+)`)
)

// classifyFailure fills in the kind, and whatever else the message says and the fields do not.
func classifyFailure(f model.LaunchFailure) model.LaunchFailure {
	f.Code = cmp.Or(f.Code, captured(codeInText, f.Message))
	f.Type = cmp.Or(f.Type, model.InstanceType(captured(typeInText, f.Message)))
	f.Zone = cmp.Or(f.Zone, model.Zone(captured(zoneInText, f.Message)))
	f.Subnet = cmp.Or(f.Subnet, captured(subnetInText, f.Message))
	f.Kind = model.FailureOther
	for _, cause := range failureCauses {
		// "Unsupported" alone can as well mean a setting of the template, which no other zone would mend.
		if (f.Code == cause.code && f.Code != "Unsupported") || mentions(f.Message, cause.phrase) {
			f.Kind, f.Code = cause.kind, cmp.Or(f.Code, cause.code)
			break
		}
	}
	return f
}

func captured(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// place is the Details of a scaling activity.
type place struct {
	Subnet string     `json:"Subnet ID"`
	Zone   model.Zone `json:"Availability Zone"`
}

func placeOf(details *string) place {
	var p place
	_ = json.Unmarshal([]byte(sdk.ToString(details)), &p) // Details are optional, and so is their form.
	return p
}

// failuresSince gives what it can read. Without it, a launch that fails only times out.
func (p *pass) failuresSince(g *model.GroupFacts, since time.Time) []model.LaunchFailure {
	since = since.UTC().Truncate(time.Second)
	in := &autoscaling.DescribeScalingActivitiesInput{
		AutoScalingGroupName: (*string)(&g.Name), Filters: []astypes.Filter{filter("StartTimeLowerBound", since.Format(time.RFC3339))},
	}
	var failures []model.LaunchFailure
	for range activityPages {
		out, err := read(p.ctx, p.Client, ActionActivities, p.scaling.DescribeScalingActivities, in)
		if err != nil {
			break
		}
		for _, a := range out.Activities {
			if f, ok := failedLaunch(a); ok && !sdk.ToTime(a.StartTime).Before(since) {
				failures = append(failures, f)
			}
		}
		if in.NextToken = out.NextToken; sdk.ToString(in.NextToken) == "" {
			break
		}
	}
	slices.SortStableFunc(failures, func(a, b model.LaunchFailure) int { return b.At.Compare(a.At) })
	return failures
}

func failedLaunch(a astypes.Activity) (model.LaunchFailure, bool) {
	ended := a.StatusCode == astypes.ScalingActivityStatusCodeFailed || a.StatusCode == astypes.ScalingActivityStatusCodeCancelled
	description := sdk.ToString(a.Description)
	if !ended || !strings.HasPrefix(description, "Launching") || mentions(description, "into warm pool") {
		return model.LaunchFailure{}, false
	}
	place := placeOf(a.Details)
	return classifyFailure(model.LaunchFailure{
		At: sdk.ToTime(cmp.Or(a.EndTime, a.StartTime)), Message: cmp.Or(sdk.ToString(a.StatusMessage), description),
		Zone: place.Zone, Subnet: place.Subnet,
	}), true
}
