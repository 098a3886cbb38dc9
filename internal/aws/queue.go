package aws

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

// SQS's own limits.
const (
	messagesPerCall = 10
	longPollSeconds = 20
)

// Receive waits up to 20 seconds for messages on the interruption queue. Every message has a receipt, including those
// that are malformed or say nothing of use, so that acknowledging them takes them off the queue.
func (c *Client) Receive(ctx context.Context) (notices []model.Notice, receipts []string, err error) {
	queue, err := c.queue(ctx)
	if err != nil {
		return nil, nil, err
	}
	out, err := attempt(ctx, c, request{action: ActionReceive, timeout: longPollSeconds*time.Second + readTimeout}, c.sqs.ReceiveMessage,
		&sqs.ReceiveMessageInput{QueueUrl: &queue, MaxNumberOfMessages: messagesPerCall, WaitTimeSeconds: longPollSeconds})
	if err != nil {
		return nil, nil, err
	}
	for _, m := range out.Messages {
		notices = append(notices, parseMessage(sdk.ToString(m.Body), c.clock.Now())...)
		receipts = append(receipts, sdk.ToString(m.ReceiptHandle))
	}
	return notices, receipts, nil
}

// Acknowledge deletes messages from the queue. One that is not deleted comes again, which does no harm.
func (c *Client) Acknowledge(ctx context.Context, receipts []string) error {
	if c.settings.DryRun {
		return nil
	}
	for chunk := range slices.Chunk(receipts, messagesPerCall) {
		queue, err := c.queue(ctx)
		if err != nil {
			return err
		}
		in := &sqs.DeleteMessageBatchInput{QueueUrl: &queue}
		for i := range chunk {
			in.Entries = append(in.Entries, sqstypes.DeleteMessageBatchRequestEntry{Id: sdk.String(strconv.Itoa(i)), ReceiptHandle: &chunk[i]})
		}
		out, err := read(ctx, c, ActionAcknowledge, c.sqs.DeleteMessageBatch, in)
		if err != nil {
			return err
		}
		if len(out.Failed) > 0 {
			return &Error{Action: ActionAcknowledge, Outcome: Unclear, Code: sdk.ToString(out.Failed[0].Code), Message: sdk.ToString(out.Failed[0].Message)}
		}
	}
	return nil
}

// Queue is an interruption queue's name, and its account if the user gave that.
type Queue struct{ Name, Account string }

// ParseQueue reads a queue's name, URL or ARN.
func ParseQueue(text string) Queue {
	if parsed, err := arn.Parse(text); err == nil {
		return Queue{Name: parsed.Resource, Account: parsed.AccountID}
	}
	parts := strings.Split(strings.TrimSuffix(text, "/"), "/")
	q := Queue{Name: parts[len(parts)-1]}
	if len(parts) == 5 { // scheme, nothing, host, account, name
		q.Account = parts[3]
	}
	return q
}

// CheckQueue reports whether the interruption queue exists. It takes no message off the queue.
func (c *Client) CheckQueue(ctx context.Context) error {
	_, err := c.lookUpQueue(ctx)
	return err
}

func (c *Client) queue(ctx context.Context) (string, error) {
	if given := c.settings.InterruptionQueue; strings.Contains(given, "://") {
		return given, nil
	}
	c.mu.Lock()
	known := c.queueURL
	c.mu.Unlock()
	if known != "" {
		return known, nil
	}
	return c.lookUpQueue(ctx)
}

func (c *Client) lookUpQueue(ctx context.Context) (string, error) {
	q := ParseQueue(c.settings.InterruptionQueue)
	if q.Name == "" {
		return "", notSent(ActionQueueURL, "no interruption queue is set")
	}
	in := &sqs.GetQueueUrlInput{QueueName: &q.Name}
	if q.Account != "" {
		in.QueueOwnerAWSAccountId = &q.Account
	}
	out, err := read(ctx, c, ActionQueueURL, c.sqs.GetQueueUrl, in)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queueURL = sdk.ToString(out.QueueUrl)
	return c.queueURL, nil
}
