package shape

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/userdata"
)

// CodeBadTag is a node-template tag whose value cannot be read.
const CodeBadTag model.Code = "BadTemplateTag"

const templateTag = "k8s.io/cluster-autoscaler/node-template/"

// declaration is what a group's user data, EKS node group and tags say of its nodes. Each overrides the one before.
type declaration struct {
	labels map[string]string
	taints []corev1.Taint
	// resources holds the amounts that tags set, zeros included.
	resources map[string]int64
	rules     model.ScaleDownRules
	// digest changes with what users can edit without making a new template version.
	digest  string
	badTags []string
}

func (g *Group) declare() declaration {
	boot, nodegroup := &g.facts.Template.Bootstrap, g.facts.Nodegroup
	d := declaration{
		labels: map[string]string{corev1.LabelOSStable: "linux"}, taints: slices.Clone(boot.Taints),
		resources: map[string]int64{}, rules: g.settings.ScaleDown.ScaleDownRules,
	}
	if g.windows() {
		d.labels[corev1.LabelOSStable] = "windows"
		for year, build := range map[string]string{"2019": "10.0.17763", "2022": "10.0.20348", "2025": "10.0.26100"} {
			if strings.HasPrefix(g.amiType(), "WINDOWS") && strings.Contains(g.amiType(), year) ||
				g.amiType() == "" && strings.Contains(g.facts.Template.ImageName, "Server-"+year) {
				d.labels[corev1.LabelWindowsBuild] = build
			}
		}
	}
	maps.Copy(d.labels, boot.Labels)
	var editable []any
	if nodegroup != nil {
		d.addNodegroup(g.facts)
		editable = append(editable, nodegroup.Labels, nodegroup.Taints)
	}
	editable = append(editable, d.addTags(g.facts.Tags, ""))
	if nodegroup != nil {
		editable = append(editable, d.addTags(nodegroup.Tags, "resources/"))
	}
	d.digest = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, editable...)))
	return d
}

func (d *declaration) addNodegroup(facts *model.GroupFacts) {
	nodegroup := facts.Nodegroup
	maps.Copy(d.labels, nodegroup.Labels)
	d.labels["eks.amazonaws.com/nodegroup"] = nodegroup.Name
	capacityType := "ON_DEMAND"
	if facts.Market == model.Spot {
		capacityType = "SPOT"
	}
	d.labels[labelCapacityType] = cmp.Or(nodegroup.CapacityType, capacityType)
	for _, taint := range nodegroup.Taints {
		d.taints = withTaint(d.taints, taint)
	}
}

// addTags applies the node-template tags of one kind, or of all, and gives those that describe the node.
func (d *declaration) addTags(tags map[string]string, only string) (described []string) {
	var keys []string
	for key := range tags {
		if rest, ok := strings.CutPrefix(key, templateTag); ok && strings.HasPrefix(rest, only) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		kind, name, _ := strings.Cut(key[len(templateTag):], "/")
		value := strings.TrimSpace(tags[key])
		if want := d.addTag(kind, name, value); want != "" {
			d.badTags = append(d.badTags, fmt.Sprintf("%s=%q is not %s", key, value, want))
		} else if kind != "autoscaling-options" {
			described = append(described, key, value)
		}
	}
	return described
}

// addTag applies one tag, or says what its value should be.
func (d *declaration) addTag(kind, name, value string) (want string) {
	switch kind {
	case "label":
		d.labels[name] = value
	case "taint":
		taint, ok := userdata.ParseTaint(name + "=" + value)
		if !ok {
			return "VALUE:EFFECT, such as true:NoSchedule"
		}
		d.taints = withTaint(d.taints, taint)
	case "resources":
		amount, ok := quantity(value, name)
		if !ok {
			return "a quantity, such as 2 or 100Gi"
		}
		d.resources[name] = amount
	case "autoscaling-options":
		return d.addOption(strings.ToLower(name), value)
	}
	return ""
}

func (d *declaration) addOption(name, value string) (want string) {
	fraction := func(into *float64) string {
		f, err := strconv.ParseFloat(value, 64)
		if err != nil || !(f >= 0) {
			return "a fraction, such as 0.5"
		}
		*into = f
		return ""
	}
	duration := func(into *time.Duration) string {
		t, err := time.ParseDuration(value)
		if err != nil || t < 0 {
			return "a duration, such as 10m"
		}
		*into = t
		return ""
	}
	switch name {
	case "scaledownutilizationthreshold":
		return fraction(&d.rules.UtilizationThreshold)
	case "scaledowngpuutilizationthreshold":
		return fraction(&d.rules.GPUUtilizationThreshold)
	case "scaledownunneededtime":
		return duration(&d.rules.UnneededTime)
	case "scaledownunreadytime":
		return duration(&d.rules.UnreadyTime)
	case "ignoredaemonsetsutilization":
		ignore, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			return "true or false"
		}
		d.rules.IgnoreDaemonSets = ignore
	}
	return ""
}

// readable reports whether davit knows how the group's kubelets are started, and so which labels and taints they register.
func (g *Group) readable() bool {
	return g.facts.Template.Bootstrap.Family != "" || g.facts.Nodegroup != nil && g.facts.Nodegroup.Described && g.amiType() != "CUSTOM"
}
