package cloud

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// service is what differs between AWS's services on the wire.
type service struct {
	name                     string
	contentType              string
	deniedStatus             int
	deniedCode, throttleCode string
}

var (
	autoScalingService = &service{"autoscaling", "text/xml", 403, "AccessDenied", "Throttling"}
	ec2Service         = &service{"ec2", "text/xml", 403, "UnauthorizedOperation", "RequestLimitExceeded"}
	stsService         = &service{"sts", "text/xml", 403, "AccessDenied", "Throttling"}
	eksService         = &service{"eks", "application/json", 403, "AccessDeniedException", "ThrottlingException"}
	sqsService         = &service{"sqs", "application/x-amz-json-1.0", 403, "AccessDenied", "RequestThrottled"}
	pricingService     = &service{"pricing", "application/x-amz-json-1.1", 400, "AccessDeniedException", "ThrottlingException"}
)

// operations lists every call that the model answers, by its IAM name.
var operations = map[string]func(*Cloud, *request, *document) error{
	"autoscaling:DescribeAutoScalingGroups":           (*Cloud).describeGroups,
	"autoscaling:DescribeAutoScalingInstances":        (*Cloud).describeMembers,
	"autoscaling:DescribeLaunchConfigurations":        (*Cloud).describeLaunchConfigurations,
	"autoscaling:DescribeScalingActivities":           (*Cloud).describeScalingActivities,
	"autoscaling:DescribeLifecycleHooks":              ofGroup((*Cloud).describeHooks),
	"autoscaling:DescribeInstanceRefreshes":           ofGroup((*Cloud).describeRefreshes),
	"autoscaling:DescribeWarmPool":                    ofGroup((*Cloud).describeWarmPool),
	"autoscaling:DescribePolicies":                    (*Cloud).describePolicies,
	"autoscaling:DescribeScheduledActions":            (*Cloud).describeScheduledActions,
	"autoscaling:SetDesiredCapacity":                  ofGroup((*Cloud).setDesiredCapacity),
	"autoscaling:LaunchInstances":                     ofGroup((*Cloud).launchInstances),
	"autoscaling:TerminateInstanceInAutoScalingGroup": (*Cloud).terminateInstances,
	"autoscaling:SuspendProcesses":                    ofGroup((*Cloud).switchProcesses),
	"autoscaling:ResumeProcesses":                     ofGroup((*Cloud).switchProcesses),
	"autoscaling:SetInstanceProtection":               ofGroup((*Cloud).setInstanceProtection),
	"autoscaling:PutLifecycleHook":                    ofGroup((*Cloud).putHook),
	"autoscaling:DeleteLifecycleHook":                 ofGroup((*Cloud).deleteHook),
	"autoscaling:RecordLifecycleActionHeartbeat":      ofGroup((*Cloud).answerHook),
	"autoscaling:CompleteLifecycleAction":             ofGroup((*Cloud).answerHook),
	"ec2:DescribeInstanceTypes":                       (*Cloud).describeInstanceTypes,
	"ec2:DescribeLaunchTemplateVersions":              (*Cloud).describeTemplateVersions,
	"ec2:DescribeImages":                              (*Cloud).describeImages,
	"ec2:DescribeSubnets":                             (*Cloud).describeSubnets,
	"ec2:DescribeAvailabilityZones":                   (*Cloud).describeZones,
	"ec2:DescribeInstances":                           (*Cloud).describeInstances,
	"ec2:GetInstanceTypesFromInstanceRequirements":    (*Cloud).typesFromRequirements,
	"ec2:DescribeSpotPriceHistory":                    (*Cloud).describeSpotPrices,
	"eks:DescribeCluster":                             (*Cloud).describeCluster,
	"eks:ListNodegroups":                              (*Cloud).listNodegroups,
	"eks:DescribeNodegroup":                           (*Cloud).describeNodegroup,
	"sts:GetCallerIdentity":                           (*Cloud).callerIdentity,
	"sqs:GetQueueUrl":                                 (*Cloud).getQueueURL,
	"sqs:ReceiveMessage":                              (*Cloud).receiveMessages,
	"sqs:DeleteMessage":                               (*Cloud).deleteMessages,
	"sqs:DeleteMessageBatch":                          (*Cloud).deleteMessages,
	"pricing:GetProducts":                             (*Cloud).getProducts,
}

// ofGroup wraps an operation that needs its group to exist.
func ofGroup(operation func(*Cloud, *request, *document) error) func(*Cloud, *request, *document) error {
	return func(c *Cloud, r *request, x *document) error {
		if r.group == nil {
			return r.groupNotFound()
		}
		return operation(c, r, x)
	}
}

type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func refuse(code, format string, args ...any) error {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse("ValidationError", format, args...) }

// errNoReply is a time-out to the caller: it satisfies net.Error.
var errNoReply = os.ErrDeadlineExceeded

// RoundTrip answers a request in memory, at once, whatever its host.
func (c *Cloud) RoundTrip(req *http.Request) (*http.Response, error) {
	r, err := parseRequest(req)
	if err == nil {
		err = req.Context().Err()
	}
	if err != nil {
		return nil, err
	}
	return c.respond(r)
}

// Do is RoundTrip, so that a Cloud can be the SDK's HTTPClient.
func (c *Cloud) Do(req *http.Request) (*http.Response, error) { return c.RoundTrip(req) }

// ServeHTTP answers a request over a network. It adds the configured latency and honours SQS's long polling.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r, err := parseRequest(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if r.call.Action == "ReceiveMessage" {
		c.awaitMessage(req.Context(), r)
	}
	time.Sleep(c.cfg.Latency / 2)
	response, err := c.respond(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	time.Sleep(c.cfg.Latency / 2)
	for key, values := range response.Header {
		w.Header()[key] = values
	}
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body) // a caller that has gone needs no reply
}

func parseRequest(req *http.Request) (*request, error) {
	r := &request{form: req.URL.Query()}
	var err error
	if req.Body != nil {
		r.body, err = io.ReadAll(io.LimitReader(req.Body, 1<<20))
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	// A signature's scope reads key/date/region/service/aws4_request.
	if scope := strings.Split(req.Header.Get("Authorization"), "/"); len(scope) > 4 {
		r.region = scope[2]
	}
	target, action, _ := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	switch path, isEKS := strings.CutPrefix(req.URL.Path, "/clusters/"); {
	case target == "AmazonSQS":
		r.service, r.call.Action = sqsService, action
	case target == "AWSPriceListService":
		r.service, r.call.Action = pricingService, action
	case isEKS:
		r.routeEKS(path)
	default:
		r.form, err = url.ParseQuery(string(r.body))
		r.service = cmp.Or(map[string]*service{"2016-11-15": ec2Service, "2011-06-15": stsService}[r.form.Get("Version")], autoScalingService)
		r.call.Action = r.form.Get("Action")
		r.call.Write = r.service == autoScalingService && !strings.HasPrefix(r.call.Action, "Describe")
	}
	return r, err
}

func (c *Cloud) respond(r *request) (*http.Response, error) {
	x := &document{ec2: r.service == ec2Service}
	var err error
	c.do(func() {
		err = c.perform(r, x)
		var refusal *apiError
		switch r.call.Outcome = "ok"; {
		case errors.As(err, &refusal):
			r.call.Outcome = refusal.code
		case err != nil:
			r.call.Outcome = "timeout"
		}
		c.calls = append(c.calls, r.call)
		if c.cfg.OnCall != nil {
			c.notices = append(c.notices, func() { c.cfg.OnCall(r.call) })
		}
	})
	return r.response(x, err)
}

func (c *Cloud) perform(r *request, x *document) error {
	c.resolve(r)
	operation := operations[r.service.name+":"+r.call.Action]
	if operation == nil {
		return refuse("InvalidAction", "The model of AWS does not have the action %s.", r.call.Action)
	}
	fault := c.faultFor(r)
	switch r.fault = fault.Kind; fault.Kind {
	case Throttle:
		if r.service == autoScalingService && c.cfg.Behaviour.ThrottleAsRateExceeded {
			return refuse("RateExceeded", "Rate exceeded")
		}
		return refuse(r.service.throttleCode, "Rate exceeded")
	case ServerError:
		return errInternal
	case Timeout:
		return errNoReply
	case StaleRead:
		r.lag = fault.Lag.D()
	}
	if err := c.authorizeCall(r); err != nil {
		return err
	}
	err := operation(c, r, x)
	if r.call.Applied = err == nil; fault.Kind == LostReply {
		return errNoReply
	}
	return err
}

var errInternal = &apiError{http.StatusInternalServerError, "InternalFailure", "The request processing has failed."}

// resolve finds what the request is about. A caller in another region sees no groups.
func (c *Cloud) resolve(r *request) {
	r.call.Time, r.region, r.pageCap = c.now, cmp.Or(r.region, c.cfg.Region), c.cfg.Behaviour.PageSize
	r.coin = func() bool { return c.rand.IntN(2) == 0 }
	if r.region != c.cfg.Region {
		return
	}
	r.groups = c.groups
	if name := r.form.Get("AutoScalingGroupName"); name != "" {
		if g := c.findGroup(name); g != nil && g.ASGName == name {
			r.group = g
		}
	} else if in := c.byID[r.form.Get("InstanceId")]; in != nil {
		r.group = in.group
	}
	if r.group != nil {
		r.call.Group = r.group.Spec.Name
	}
}

func (r *request) response(x *document, err error) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {r.service.contentType}}}
	body, action := &document{}, r.call.Action
	isXML := r.service.contentType == "text/xml"
	var refusal *apiError
	switch {
	case errors.As(err, &refusal):
		response.StatusCode = refusal.status
		describe := func() { body.in("Error", func() { body.put("Code", refusal.code, "Message", refusal.message) }) }
		if x.ec2 {
			body.in("Response", func() { body.in("Errors", describe) })
		} else if isXML {
			body.in("ErrorResponse", describe)
		} else {
			response.Header.Set("X-Amzn-Errortype", refusal.code)
			err = json.NewEncoder(body).Encode(object{"__type": refusal.code, "message": refusal.message})
		}
	case err != nil:
		return nil, err
	case x.ec2:
		body.in(action+"Response", func() { body.Write(x.Bytes()) })
	case isXML:
		body.in(action+"Response", func() { body.in(action+"Result", func() { body.Write(x.Bytes()) }) })
	default:
		body = x
	}
	if err != nil && !errors.As(err, &refusal) {
		return nil, err
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body.Bytes())), int64(body.Len())
	return response, nil
}

func (c *Cloud) callerIdentity(_ *request, x *document) error {
	x.put("Account", c.cfg.Account, "Arn", c.callerARN(), "UserId", "AROAEXAMPLE:session")
	return nil
}
