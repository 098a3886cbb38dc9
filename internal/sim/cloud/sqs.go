package cloud

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// QueueName names the account's one queue. It gets the events of every cluster's instances.
const QueueName = "interruptions"

// queueLimit keeps a queue that nobody reads from growing for ever; the oldest messages go.
const queueLimit = 10_000

type message struct {
	id        string
	body      func() string // rendered when read, since most never are
	visibleAt time.Time
}

// QueueURL returns the queue's address.
func (c *Cloud) QueueURL() string {
	return fmt.Sprintf("https://sqs.%s.amazonaws.com/%s/%s", c.cfg.Region, c.cfg.Account, QueueName)
}

// QueueARN returns the queue's ARN.
func (c *Cloud) QueueARN() string {
	return fmt.Sprintf("arn:aws:sqs:%s:%s:%s", c.cfg.Region, c.cfg.Account, QueueName)
}

// SendMessage puts any text on the queue.
func (c *Cloud) SendMessage(body string) { c.do(func() { c.enqueue(func() string { return body }) }) }

// QueueLength returns the number of messages that have not been deleted.
func (c *Cloud) QueueLength() (n int) {
	c.do(func() { n = len(c.queue) })
	return n
}

func (c *Cloud) enqueue(body func() string) {
	c.queue = append(c.queue[max(0, len(c.queue)+1-queueLimit):], &message{id: c.uuid(), body: body})
}

// announce queues an event in EventBridge's envelope.
func (c *Cloud) announce(source, kind string, in *instance, detail object) {
	id, at := c.uuid(), c.now
	c.enqueue(func() string {
		body, _ := json.Marshal(object{ // maps of strings always marshal
			"version": "0", "id": id, "source": source, "detail-type": kind, "account": c.cfg.Account, "region": c.cfg.Region,
			"time": at.UTC().Format(time.RFC3339), "resources": []string{"arn:aws:ec2:" + in.Zone + ":instance/" + in.ID}, "detail": detail,
		})
		return string(body)
	})
}

func (c *Cloud) announceState(in *instance, state string) {
	c.announce("aws.ec2", "EC2 Instance State-change Notification", in, object{"instance-id": in.ID, "state": state})
}

func (c *Cloud) announceHook(in *instance, action *hookAction) {
	kind, origin, destination := "terminate", "AutoScalingGroup", "EC2"
	if action.hook.Launch {
		kind, origin, destination = "launch", destination, origin
	}
	c.announce("aws.autoscaling", "EC2 Instance-"+kind+" Lifecycle Action", in, object{
		"LifecycleActionToken": action.token, "AutoScalingGroupName": in.group.ASGName, "LifecycleHookName": action.hook.Name,
		"EC2InstanceId": in.ID, "LifecycleTransition": action.hook.transition(), "Origin": origin, "Destination": destination,
	})
}

type receipt struct{ ID, ReceiptHandle string }

type queueInput struct {
	QueueURL, QueueName, ReceiptHandle                      string
	MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout int
	Entries                                                 []receipt
}

func (r *request) queueInput() (input queueInput, err error) {
	if err := json.Unmarshal(r.body, &input); err != nil {
		return input, refuse("InvalidParameterValue", "%v", err)
	}
	if !strings.HasSuffix(input.QueueURL, "/"+QueueName) && input.QueueName != QueueName {
		return input, refuse("QueueDoesNotExist", "The specified queue does not exist.")
	}
	if input.MaxNumberOfMessages > 10 || input.WaitTimeSeconds > 20 || len(input.Entries) > 10 {
		return input, refuse("InvalidParameterValue", "At most 10 messages and 20 seconds are allowed.")
	}
	return input, nil
}

func (c *Cloud) getQueueURL(r *request, x *document) error {
	if _, err := r.queueInput(); err != nil {
		return err
	}
	return x.json(object{"QueueUrl": c.QueueURL()})
}

// awaitMessage waits in real time, as a long poll does.
func (c *Cloud) awaitMessage(ctx context.Context, r *request) {
	input, err := r.queueInput()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(input.WaitTimeSeconds)*time.Second)
	defer cancel()
	for ready := false; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		c.do(func() {
			ready = slices.ContainsFunc(c.queue, func(m *message) bool { return !m.visibleAt.After(c.now) })
		})
		if ready {
			return
		}
	}
}

func (c *Cloud) receiveMessages(r *request, x *document) error {
	input, err := r.queueInput()
	if err != nil {
		return err
	}
	messages := []object{}
	for _, m := range c.queue {
		if len(messages) < max(1, input.MaxNumberOfMessages) && !m.visibleAt.After(c.now) {
			m.visibleAt = c.now.Add(time.Duration(cmp.Or(input.VisibilityTimeout, 30)) * time.Second)
			body := m.body()
			messages = append(messages, object{"MessageId": m.id, "ReceiptHandle": m.id, "Body": body, "MD5OfBody": fmt.Sprintf("%x", md5.Sum([]byte(body)))})
		}
	}
	return x.json(object{"Messages": messages})
}

func (c *Cloud) deleteMessages(r *request, x *document) error {
	input, err := r.queueInput()
	if err != nil {
		return err
	}
	deleted := []object{}
	for _, entry := range append(input.Entries, receipt{ReceiptHandle: input.ReceiptHandle}) {
		c.queue = slices.DeleteFunc(c.queue, func(m *message) bool { return m.id == entry.ReceiptHandle })
		if entry.ID != "" {
			deleted = append(deleted, object{"Id": entry.ID})
		}
	}
	return x.json(object{"Successful": deleted, "Failed": []object{}})
}
