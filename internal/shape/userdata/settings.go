package userdata

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Every setter checks its value, so that an unresolved variable or a stray secret is dropped and not kept.
var (
	clusterName = regexp.MustCompile(`^[0-9A-Za-z][\w.-]{0,252}$`)
	hostName    = regexp.MustCompile(`^[\w.:\[\]-]+$`)
	signalName  = regexp.MustCompile(`^[A-Za-z][\w./-]{0,62}$`)
	amount      = regexp.MustCompile(`^[0-9.]{1,20}([A-Za-z]{0,2}|%)$`)
)

func (r *reader) setClusterName(name string) {
	if name = strings.TrimSpace(name); clusterName.MatchString(name) {
		r.ClusterName = name
	}
}

func (r *reader) setEndpoint(endpoint string) {
	if u, err := url.Parse(strings.TrimSpace(endpoint)); err == nil && u.Scheme == "https" && hostName.MatchString(u.Host) {
		r.Endpoint = "https://" + u.Host
	}
}

// setAuthority takes certificates as PEM.
func (r *reader) setAuthority(certificates []byte) {
	if digests := model.AuthoritiesOf(certificates); len(digests) > 0 {
		r.Authorities = digests
	}
}

func (r *reader) setMaxPods(text string) {
	if n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16); err == nil && n > 0 {
		r.MaxPods = int(n)
	}
}

func validLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key)) == 0 && len(validation.IsValidLabelValue(value)) == 0
}

func (r *reader) addLabel(key, value string) {
	if validLabel(key, value) {
		put(&r.Labels, key, value)
	}
}

// addLabels takes key=value pairs between commas.
func (r *reader) addLabels(list string) {
	for pair := range strings.SplitSeq(list, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		r.addLabel(key, value)
	}
}

// ParseTaint reads key=value:Effect or key:Effect. The effect may be in any letter case, or spelt as EKS does.
func ParseTaint(text string) (corev1.Taint, bool) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	key, value, effect = strings.TrimSpace(key), strings.TrimSpace(value), strings.ReplaceAll(strings.TrimSpace(effect), "_", "")
	for _, known := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule} {
		if strings.EqualFold(effect, string(known)) && validLabel(key, value) {
			return corev1.Taint{Key: key, Value: value, Effect: known}, true
		}
	}
	return corev1.Taint{}, false
}

// addTaints takes taints between commas.
func (r *reader) addTaints(list string) {
	for text := range strings.SplitSeq(list, ",") {
		if taint, ok := ParseTaint(text); ok {
			r.Taints = append(slices.DeleteFunc(r.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }), taint)
		}
	}
}

func addAmount(into *map[string]string, name, value string) {
	if name, value = strings.TrimSpace(name), strings.TrimSpace(value); signalName.MatchString(name) && amount.MatchString(value) {
		put(into, name, value)
	}
}

func addAmounts(into *map[string]string, list, separator string) {
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, separator)
		addAmount(into, name, value)
	}
}

func put(into *map[string]string, key, value string) {
	if *into == nil {
		*into = map[string]string{}
	}
	(*into)[key] = value
}

// addKubeletFlags takes a piece of the kubelet's command line.
func (r *reader) addKubeletFlags(line string) {
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(line))
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch name {
		case "--node-labels":
			r.addLabels(value)
		case "--register-with-taints":
			r.addTaints(value)
		case "--max-pods":
			r.setMaxPods(value)
		case "--kube-reserved":
			addAmounts(&r.KubeReserved, value, "=")
		case "--system-reserved":
			addAmounts(&r.SystemReserved, value, "=")
		case "--eviction-hard":
			addAmounts(&r.EvictionHard, value, "<")
		}
	}
}
