package aws

import (
	"cmp"
	"encoding/json"
	"regexp"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// message is every shape that reaches the queue: an EventBridge event, a lifecycle hook's bare notification, or an
// SNS envelope around either.
type message struct {
	Source     string `json:"source"`
	DetailType string `json:"detail-type"`
	// Time is "time" in an event and "Time" in a notification; the decoder ignores case.
	Time   string `json:"time"`
	Detail struct {
		lifecycle
		InstanceID string `json:"instance-id"`
		State      string `json:"state"`

		Service  string `json:"service"`
		Category string `json:"eventTypeCategory"`
		Code     string `json:"eventTypeCode"`
		Status   string `json:"statusCode"`
		Affected []struct {
			Value  string `json:"entityValue"`
			Status string `json:"status"`
		} `json:"affectedEntities"`
	} `json:"detail"`
	lifecycle
	Wrapped string `json:"Message"`
}

type lifecycle struct {
	Member     string `json:"EC2InstanceId"`
	Transition string `json:"LifecycleTransition"`
}

var instanceID = regexp.MustCompile(`^i-[0-9a-f]{8,17}$`)

// maxNoticeText bounds what a sender can put into davit's state and events.
const maxNoticeText = 100

// parseMessage gives no notice for a message that is malformed or of no concern.
func parseMessage(body string, now time.Time) []model.Notice {
	var m message
	if json.Unmarshal([]byte(body), &m) != nil {
		return nil
	}
	if wrapped := m.Wrapped; wrapped != "" {
		m = message{}
		if json.Unmarshal([]byte(wrapped), &m) != nil {
			return nil
		}
	}
	at, err := time.Parse(time.RFC3339, m.Time)
	if err != nil || at.After(now) {
		at = now
	}
	cause, text, ids := m.meaning()
	var notices []model.Notice
	for _, id := range ids {
		if instanceID.MatchString(id) {
			notices = append(notices, model.Notice{Instance: model.InstanceID(id), Cause: cause, Text: text[:min(len(text), maxNoticeText)], At: at})
		}
	}
	return notices
}

func (m *message) meaning() (cause model.Cause, text string, ids []string) {
	d := &m.Detail
	switch m.Source + " " + m.DetailType {
	case "aws.ec2 EC2 Spot Instance Interruption Warning", "aws.ec2 EC2 Capacity Reservation Instance Interruption Warning":
		return model.CauseInterrupted, m.DetailType, []string{d.InstanceID}
	case "aws.ec2 EC2 Instance Rebalance Recommendation":
		return model.CauseAtRisk, m.DetailType, []string{d.InstanceID}
	case "aws.ec2 EC2 Instance State-change Notification":
		switch d.State {
		case "stopping", "stopped", "shutting-down", "terminated":
			return model.CauseInterrupted, "EC2 instance " + d.State, []string{d.InstanceID}
		}
	case "aws.health AWS Health Event":
		if d.Service == "EC2" && d.Category == "scheduledChange" && d.Status != "closed" {
			for _, entity := range d.Affected {
				if entity.Status != "RESOLVED" {
					ids = append(ids, entity.Value)
				}
			}
			return model.CauseAtRisk, cmp.Or(d.Code, m.DetailType), ids
		}
	case "aws.autoscaling EC2 Instance-terminate Lifecycle Action", "aws.autoscaling EC2 Instance Terminate Successful":
		return model.CauseEndedByAWS, m.DetailType, []string{d.Member}
	case " ":
		if m.Transition == transitionTerminating {
			return model.CauseEndedByAWS, "EC2 Instance-terminate Lifecycle Action", []string{m.Member}
		}
	}
	return "", "", nil
}
