package aws

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Outcome is what became of a call. Only Done and Unclear can have taken effect.
type Outcome string

// The outcomes.
const (
	Done   Outcome = "done"
	Denied Outcome = "denied"
	// Unsupported means that the group or the region does not offer the call.
	Unsupported Outcome = "unsupported"
	// Throttled means that the same call may succeed shortly.
	Throttled Outcome = "throttled"
	Rejected  Outcome = "rejected"
	// Gone means that the group, instance, hook or lifecycle action does not exist.
	Gone Outcome = "gone"
	// AtMinimum means that the call would take the group below its minimum size.
	AtMinimum Outcome = "at-minimum"
	Unclear   Outcome = "unclear"
)

const (
	codeRateExceeded = "RateExceeded"
	codeTimeout      = "Timeout"
	codeNoAnswer     = "NoAnswer"
	codeCredentials  = "NoCredentials"
)

// Error is a failed call. Its text holds no request ID, so the same failure always reads the same.
type Error struct {
	Action  model.Action
	Outcome Outcome
	// Code is AWS's error code, if it answered.
	Code, Message string
	cause         error
}

func (e *Error) Error() string { return string(e.Action) + ": " + e.Code + ": " + e.Message }

func (e *Error) Unwrap() error { return e.cause }

// OutcomeOf classifies an error from one of the client's methods.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return Done
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Outcome
	}
	return Unclear
}

// passing reports whether trying again soon may help.
func passing(err error) bool {
	outcome := OutcomeOf(err)
	return outcome == Throttled || outcome == Unclear
}

func failure(action model.Action, err error) *Error {
	code, message := describe(err)
	status := 0
	var reply interface{ HTTPStatusCode() int }
	if errors.As(err, &reply) {
		status = reply.HTTPStatusCode()
	}
	return &Error{Action: action, Outcome: classify(code, message, status), Code: code, Message: message, cause: err}
}

func describe(err error) (code, message string) {
	if missing, ok := errors.AsType[*credentialsError](err); ok {
		return codeCredentials, missing.Error()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		// EC2 appends a long blob that differs on every call.
		message, _, _ = strings.Cut(api.ErrorMessage(), " Encoded authorization failure message")
		return api.ErrorCode(), message
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return codeTimeout, "no answer within the time limit"
	}
	if sent, ok := errors.AsType[*url.Error](err); ok {
		return codeNoAnswer, sent.Error()
	}
	return codeNoAnswer, err.Error()
}

func classify(code, message string, status int) Outcome {
	_, throttle := retry.DefaultThrottleErrorCodes[code]
	switch {
	case throttle, code == codeRateExceeded, code == "ScalingActivityInProgress", code == codeCredentials,
		status == http.StatusTooManyRequests:
		return Throttled
	case denial(code, message):
		return Denied
	case code == "InvalidAction", code == "UnsupportedOperation", status == http.StatusNotImplemented:
		return Unsupported
	case status < 400, status >= 500, status == http.StatusRequestTimeout, strings.HasPrefix(code, "RequestTimeout"),
		code == "IdempotentCallInProgress":
		return Unclear
	// Auto Scaling gives all of these the code ValidationError.
	case mentions(message, "min size constraint", "below min value"):
		return AtMinimum
	case mentions(code, "notfound", "nonexistent", "doesnotexist"),
		mentions(message, "not found", "no active lifecycle action", "no lifecycle hook found"):
		return Gone
	case mentions(message, "not supported", "unsupported", "does not support"):
		return Unsupported
	}
	return Rejected
}

func denial(code, message string) bool {
	return strings.HasPrefix(code, "AccessDenied") || code == "UnauthorizedOperation" || mentions(message, "is not authorized to perform")
}

// mentions looks for any of the lower-case phrases, in any case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
