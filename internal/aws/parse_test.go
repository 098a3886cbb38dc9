package aws

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/davit-autoscaler/davit/internal/model"
)

func event(source, kind, detail string) string {
	return fmt.Sprintf(`{"version":"0","source":%q,"detail-type":%q,"time":"2027-01-04T08:59:00Z","detail":{%s}}`, source, kind, detail)
}

const (
	anInstance = `"instance-id":"i-0123456789abcdef0"`
	aMember    = `"EC2InstanceId":"i-0123456789abcdef0","LifecycleTransition":"autoscaling:EC2_INSTANCE_TERMINATING"`
	aChange    = `"service":"EC2","eventTypeCategory":"scheduledChange","affectedEntities":[{"entityValue":"i-01234567"},{"entityValue":"vol-1"},{"entityValue":"i-89abcdef"}]`
)

var messages = map[string][]model.Cause{
	event("aws.ec2", "EC2 Spot Instance Interruption Warning", anInstance):                          {model.CauseInterrupted},
	event("aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning", anInstance):          {model.CauseInterrupted},
	event("aws.ec2", "EC2 Instance Rebalance Recommendation", anInstance):                           {model.CauseAtRisk},
	event("aws.ec2", "EC2 Instance State-change Notification", anInstance+`,"state":"stopping"`):    {model.CauseInterrupted},
	event("aws.ec2", "EC2 Instance State-change Notification", anInstance+`,"state":"running"`):     nil,
	event("aws.health", "AWS Health Event", aChange):                                                {model.CauseAtRisk, model.CauseAtRisk},
	event("aws.health", "AWS Health Event", aChange+`,"statusCode":"closed"`):                       nil,
	event("aws.autoscaling", "EC2 Instance-terminate Lifecycle Action", aMember):                    {model.CauseEndedByAWS},
	event("aws.autoscaling", "EC2 Instance Launch Successful", aMember):                             nil,
	event("my.app", "EC2 Spot Instance Interruption Warning", anInstance):                           nil,
	event("aws.ec2", "EC2 Spot Instance Interruption Warning", `"instance-id":"i-01234567\nlevel"`): nil,
	`{"Time":"2027-01-04T08:59:00.000Z",` + aMember + `}`:                                           {model.CauseEndedByAWS},
	`{"Type":"Notification","Message":` + strconv.Quote(`{`+aMember+`}`) + `}`:                      {model.CauseEndedByAWS},
	`{"Event":"autoscaling:TEST_NOTIFICATION"}`:                                                     nil,
	`{"detail":[]}`: nil, `null`: nil, ``: nil, strings.Repeat("[", 200_000): nil,
}

func TestMessages(t *testing.T) {
	for body, want := range messages {
		var got []model.Cause
		for _, notice := range parseMessage(body, time.Time{}) {
			got = append(got, notice.Cause)
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%.300s: got %v, want %v", body, got, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for body := range messages {
		f.Add(body[:min(len(body), 1000)])
	}
	now := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, body string) {
		for _, n := range parseMessage(body, now) {
			if !strings.HasPrefix(string(n.Instance), "i-") || n.Cause == "" || n.At.After(now) || len(n.Text) > maxNoticeText {
				t.Errorf("got %+v", n)
			}
		}
	})
}

const anOverride = "[ServiceOverride \"1\"]\nService=ec2\nRegion=us-east-1\nURL=https://ec2.internal\nSigningRegion=us-east-1\n"

func TestCloudConfig(t *testing.T) {
	for text, wantError := range map[string]string{
		anOverride: "",
		"\uFEFF" + strings.ReplaceAll(anOverride, "\n", " \r\n"):               "",
		"; note\n[Global]\nZone=a\n" + strings.ToLower(anOverride):             "",
		strings.Replace(anOverride, "Service=ec2", "  SERVICE = EC2 # why", 1): "",
		strings.Replace(anOverride, "URL", "Address", 1):                       "has no URL",
		strings.Replace(anOverride, "https://", "", 1):                         "write it as https://host",
		strings.Replace(anOverride, "ServiceOverride", "ServiceOveride", 1):    "ServiceOveride",
		anOverride + strings.Replace(anOverride, `"1"`, `"2"`, 1):              "repeats ec2",
		"service: ec2": "not an INI file", strings.Repeat("#", maxCloudConfigBytes+1): "larger than",
	} {
		found, err := parseCloudConfig(text)
		if wantError == "" && (err != nil || found[overrideKey{"ec2", "us-east-1"}].URL != "https://ec2.internal") {
			t.Errorf("%q: got %v, %v", text, found, err)
		}
		if wantError != "" && (err == nil || !strings.Contains(err.Error(), wantError)) {
			t.Errorf("%.200q: got %v, want %q", text, err, wantError)
		}
	}
}

func FuzzCloudConfig(f *testing.F) {
	f.Add("[Global]\nZone=a\n" + anOverride)
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := parseCloudConfig(text)
		for key, o := range found {
			if key.service == "" || key.region == "" || !mentions(o.URL, "http") {
				t.Errorf("got %+v", o)
			}
		}
	})
}

func FuzzReplyText(f *testing.F) {
	f.Add("Could not launch Spot Instances. InsufficientInstanceCapacity - We currently do not have sufficient m5.large capacity")
	f.Add(`{"terms":{"OnDemand":{"a":{"priceDimensions":{"b":{"pricePerUnit":{"USD":"1e300"}}}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		failed := classifyFailure(model.LaunchFailure{Message: text})
		if failed.Kind == "" || !strings.Contains(text, string(failed.Type)) || !strings.Contains(text, string(failed.Zone)) {
			t.Errorf("got %+v", failed)
		}
		if _, price := parseProduct(text); price < 0 || price.Dollars() > maxDollars {
			t.Errorf("got %v", price)
		}
	})
}

func TestFailureScopeIsReadFromText(t *testing.T) {
	message := "We currently do not have sufficient m5.large capacity in the Availability Zone you requested (us-east-1a). Launching EC2 instance failed."
	want := model.LaunchFailure{Kind: model.FailureCapacity, Code: "InsufficientInstanceCapacity", Message: message, Type: "m5.large", Zone: "us-east-1a"}
	if diff := cmp.Diff(want, classifyFailure(model.LaunchFailure{Message: message})); diff != "" {
		t.Error(diff)
	}
}

func TestRefusedCredentialsAreNotADenialOfTheCall(t *testing.T) {
	_, message := describe(&smithy.GenericAPIError{Code: "AccessDenied", Message: "User is not authorized to perform: sts:AssumeRoleWithWebIdentity"})
	if got := failure(model.ActionLaunch, fmt.Errorf("get identity: %w", &credentialsError{cause: message})).Outcome; got != Throttled {
		t.Errorf("got %s", got)
	}
}
