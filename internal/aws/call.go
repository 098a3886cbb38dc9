package aws

import (
	"context"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	readTimeout    = 10 * time.Second
	listingTimeout = 25 * time.Second
	writeTimeout   = 30 * time.Second
	// maxPages ends a listing whose tokens never run out.
	maxPages = 200
)

// operation is any method of an SDK client.
type operation[In, Out, Options any] func(context.Context, *In, ...func(*Options)) (*Out, error)

// request is what davit knows of a call besides its input.
type request struct {
	action model.Action
	// group is set where IAM can decide for each group apart.
	group   model.GroupName
	timeout time.Duration
}

// send makes every call: within a time limit, observed, and with any refusal remembered.
func send[In, Out, O any](ctx context.Context, c *Client, r request, op operation[In, Out, O], in *In, options ...func(*O)) (*Out, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	started := c.clock.Now()
	out, err := op(ctx, in, options...)
	status := "success"
	var failed *Error
	if err != nil {
		failed = failure(r.action, err)
		status, err = failed.Code, failed
	}
	c.refusals.note(r, failed, c.clock.Now())
	if c.observe != nil {
		_, name, _ := strings.Cut(string(r.action), ":")
		c.observe(name, status, c.clock.Since(started))
	}
	return out, err
}

// read makes a call that davit can do without.
func read[In, Out, O any](ctx context.Context, c *Client, action model.Action, op operation[In, Out, O], in *In) (*Out, error) {
	return attempt(ctx, c, request{action: action, timeout: readTimeout}, op, in)
}

// attempt sends a request in its turn, unless it was lately denied or left unanswered.
func attempt[In, Out, O any](ctx context.Context, c *Client, r request, op operation[In, Out, O], in *In) (*Out, error) {
	if err := c.refusals.standing(r, c.clock.Now()); err != nil {
		return nil, err
	}
	if c.pace != nil {
		if err := c.pace.Wait(ctx); err != nil {
			return nil, failure(r.action, err)
		}
	}
	return send(ctx, c, r, op, in)
}

// eachPage calls page until it returns no token. Short and empty pages do not end a listing.
func eachPage(action model.Action, page func(token *string) (next *string, err error)) error {
	var token *string
	for range maxPages {
		next, err := page(token)
		if err != nil || sdk.ToString(next) == "" {
			return err
		}
		token = next
	}
	return &Error{Action: action, Outcome: Unclear, Code: codeNoAnswer, Message: "the listing does not end"}
}

func texts[T ~string](values []T) []string { return retyped[string](values) }

func retyped[To, From ~string](values []From) []To {
	var out []To
	for _, v := range values {
		out = append(out, To(v))
	}
	return out
}

func number(n *int32) int { return int(sdk.ToInt32(n)) }
