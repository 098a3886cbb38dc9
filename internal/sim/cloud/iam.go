package cloud

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The named roles.
const (
	RoleFull      = "full"       // everything
	RoleCA        = "ca"         // the full policy that Cluster Autoscaler documents
	RoleCAMinimal = "ca-minimal" // its minimal policy
	RoleNone      = "none"
)

// Role is what IAM lets the caller do. In JSON it may be just a name.
type Role struct {
	// Name is one of the named roles. The default is full, or none if there is a Policy.
	Name string `json:"name,omitempty"`
	// Allow and Deny add and remove actions, written like ec2:Describe* or DescribeImages.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
	// FenceTags denies writes to groups that lack any of these tags.
	FenceTags map[string]string `json:"fenceTags,omitempty"`
	// Policy is an IAM policy document.
	Policy json.RawMessage `json:"policy,omitempty"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Role) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &r.Name)
	}
	type plain Role
	return decodeStrictly(data, (*plain)(r))
}

func decodeStrictly(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(into)
}

// oneOrMany is IAM's way to write a list of one without brackets.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return decodeStrictly(data, (*[]T)(l))
}

type statement struct {
	Sid, Effect      string
	Action, Resource oneOrMany[string]
	Condition        map[string]map[string]oneOrMany[string]
}

type policy []statement

var (
	caMinimal = []string{
		"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLaunchConfigurations",
		"autoscaling:DescribeScalingActivities", "autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup",
		"eks:DescribeNodegroup",
	}
	namedRoles = map[string][]string{
		RoleFull: {"*"}, RoleNone: nil, RoleCAMinimal: caMinimal,
		RoleCA: slices.Concat(caMinimal, []string{
			"ec2:DescribeLaunchTemplateVersions", "ec2:DescribeInstanceTypes", "ec2:DescribeImages", "ec2:GetInstanceTypesFromInstanceRequirements",
		}),
	}
	operators = []string{"StringEquals", "StringNotEquals", "StringLike", "StringNotLike", "ArnEquals", "ArnLike", "Null"}
)

func (r Role) compile() (policy, error) {
	name := strings.ToLower(strings.TrimSpace(r.Name))
	if name == "" && r.Policy == nil {
		name = RoleFull
	}
	granted, ok := namedRoles[name]
	if !ok && name != "" {
		return nil, fmt.Errorf("role %q is not one of %v", r.Name, sortedKeys(namedRoles))
	}
	everything := []string{"*"}
	p := policy{
		{Effect: "Allow", Action: slices.Concat(granted, qualify(r.Allow)), Resource: everything},
		{Effect: "Deny", Action: qualify(r.Deny), Resource: everything},
	}
	for key, value := range r.FenceTags {
		p = append(p, statement{Effect: "Deny", Action: everything, Resource: []string{"arn:aws:autoscaling:*"},
			Condition: map[string]map[string]oneOrMany[string]{"StringNotEquals": {"aws:ResourceTag/" + key: {value}}}})
	}
	if r.Policy == nil {
		return p, nil
	}
	document, err := parsePolicy(r.Policy)
	return append(p, document...), err
}

func qualify(actions []string) (qualified []string) {
	for _, action := range actions {
		if !strings.Contains(action, ":") {
			action = "*:" + action
		}
		qualified = append(qualified, action)
	}
	return qualified
}

// parsePolicy refuses what the model cannot evaluate, so that no test passes by a part being ignored.
func parsePolicy(data []byte) (policy, error) {
	var document struct {
		Version, ID string
		Statement   oneOrMany[statement]
	}
	if err := decodeStrictly(data, &document); err != nil {
		return nil, fmt.Errorf("IAM policy: %w", err)
	}
	for _, s := range document.Statement {
		if s.Effect != "Allow" && s.Effect != "Deny" || len(s.Action) == 0 || len(s.Resource) == 0 {
			return nil, fmt.Errorf("IAM policy: statement %q needs an Effect of Allow or Deny, an Action and a Resource", s.Sid)
		}
		for operator := range s.Condition {
			if !slices.Contains(operators, strings.TrimSuffix(operator, "IfExists")) {
				return nil, fmt.Errorf("IAM policy: condition operator %q is not one of %v", operator, operators)
			}
		}
	}
	return policy(document.Statement), nil
}

// allows evaluates the policy. The keys of context are in lower case.
func (p policy) allows(action, resource string, context map[string]string) (allowed bool) {
	for _, s := range p {
		named := slices.ContainsFunc(s.Action, func(a string) bool { return matches(strings.ToLower(a), strings.ToLower(action)) })
		if !named || !matchesAny(s.Resource, resource) || !s.holds(context) {
			continue
		}
		if s.Effect == "Deny" {
			return false
		}
		allowed = true
	}
	return allowed
}

func (s statement) holds(context map[string]string) bool {
	for operator, conditions := range s.Condition {
		for key, values := range conditions {
			if !conditionHolds(operator, key, values, context) {
				return false
			}
		}
	}
	return true
}

func conditionHolds(operator, key string, values []string, context map[string]string) bool {
	actual, present := context[strings.ToLower(key)]
	if operator == "Null" {
		return slices.Contains(values, fmt.Sprint(!present))
	}
	if !present && strings.HasSuffix(operator, "IfExists") {
		return true
	}
	found := present && slices.ContainsFunc(values, func(want string) bool {
		if variable, ok := strings.CutPrefix(want, "${"); ok {
			want = context[strings.ToLower(strings.TrimSuffix(variable, "}"))]
		}
		return want == actual || !strings.HasPrefix(strings.Replace(operator, "Not", "", 1), "StringEquals") && matches(want, actual)
	})
	return found != strings.Contains(operator, "Not")
}

// matches reports whether text fits pattern, in which * stands for any text.
func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
}

func (c *Cloud) callerARN() string {
	return "arn:aws:sts::" + c.cfg.Account + ":assumed-role/autoscaler/session"
}

// authorize checks one action on one resource, which carries tags.
func (c *Cloud) authorize(r *request, action, resource string, tags map[string]string) error {
	context := map[string]string{"aws:requestedregion": r.region, "aws:principaltag/eks-cluster-name": c.cfg.Cluster}
	for key, value := range tags {
		key = strings.ToLower(key)
		context["aws:resourcetag/"+key], context["autoscaling:resourcetag/"+key] = value, value
	}
	if c.policy.allows(action, resource, context) {
		return nil
	}
	return c.denial(r, action, resource)
}

func (c *Cloud) denial(r *request, action, resource string) error {
	return &apiError{r.service.deniedStatus, r.service.deniedCode, fmt.Sprintf(
		"User: %s is not authorized to perform: %s on resource: %s because no identity-based policy allows the %s action",
		c.callerARN(), action, resource, action)}
}

// authorizeCall checks the call itself. Reads of Auto Scaling and EC2 cannot be limited by resource.
func (c *Cloud) authorizeCall(r *request) error {
	action := r.service.name + ":" + r.call.Action
	switch {
	case r.service == stsService:
		return nil
	case r.call.Write && r.group != nil && r.group.Spec.Operator != "":
		return c.denial(r, action, r.group.ARN)
	case r.call.Write && r.group != nil:
		return c.authorize(r, action, r.group.ARN, r.group.Tags)
	case r.call.Write:
		return c.authorize(r, action, fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:*:autoScalingGroupName/%s",
			r.region, c.cfg.Account, r.form.Get("AutoScalingGroupName")), nil)
	case r.service == eksService && r.nodegroup != "":
		return c.authorize(r, action, c.nodegroupARN(r.cluster, r.nodegroup), nil)
	case r.service == eksService:
		return c.authorize(r, action, c.clusterARN(r.cluster), nil)
	case r.service == sqsService:
		return c.authorize(r, strings.TrimSuffix(action, "Batch"), c.QueueARN(), nil)
	}
	return c.authorize(r, action, "*", nil)
}
