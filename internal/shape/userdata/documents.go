package userdata

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// kubeletConfig is the part of a KubeletConfiguration that shapes a node.
type kubeletConfig struct {
	MaxPods            any            `json:"maxPods"`
	KubeReserved       map[string]any `json:"kubeReserved"`
	SystemReserved     map[string]any `json:"systemReserved"`
	EvictionHard       map[string]any `json:"evictionHard"`
	RegisterWithTaints []corev1.Taint `json:"registerWithTaints"`
}

func (r *reader) addKubeletConfig(c kubeletConfig) {
	r.setMaxPods(fmt.Sprint(c.MaxPods))
	for into, amounts := range map[*map[string]string]map[string]any{
		&r.KubeReserved: c.KubeReserved, &r.SystemReserved: c.SystemReserved, &r.EvictionHard: c.EvictionHard,
	} {
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			addAmount(into, name, fmt.Sprint(amounts[name]))
		}
	}
	for _, taint := range c.RegisterWithTaints {
		r.addTaints(taint.ToString())
	}
}

var documentBreak = regexp.MustCompile(`(?m)^---[ \t]*$`)

// readNodeConfigs takes what nodeadm reads on Amazon Linux 2023.
func (r *reader) readNodeConfigs(text string) {
	for _, document := range documentBreak.Split(text, -1) {
		var config struct {
			Kind string
			Spec struct {
				Cluster struct{ Name, APIServerEndpoint, CertificateAuthority string }
				Kubelet struct {
					Config kubeletConfig
					Flags  []string
				}
			}
		}
		if yaml.Unmarshal([]byte(document), &config) != nil || config.Kind != "NodeConfig" {
			continue
		}
		r.Family = "al2023"
		r.setClusterName(config.Spec.Cluster.Name)
		r.setEndpoint(config.Spec.Cluster.APIServerEndpoint)
		r.setAuthority(decodeBase64(config.Spec.Cluster.CertificateAuthority))
		r.addKubeletConfig(config.Spec.Kubelet.Config)
		r.addKubeletFlags(strings.Join(config.Spec.Kubelet.Flags, " "))
	}
}

func (r *reader) readBottlerocket(text string) {
	var document struct {
		Settings struct {
			Kubernetes struct {
				Name           string         `toml:"cluster-name"`
				Server         string         `toml:"api-server"`
				Certificate    string         `toml:"cluster-certificate"`
				MaxPods        any            `toml:"max-pods"`
				Labels         map[string]any `toml:"node-labels"`
				Taints         map[string]any `toml:"node-taints"`
				KubeReserved   map[string]any `toml:"kube-reserved"`
				SystemReserved map[string]any `toml:"system-reserved"`
				EvictionHard   map[string]any `toml:"eviction-hard"`
			}
		}
	}
	if _, err := toml.Decode(text, &document); err != nil {
		return
	}
	k := document.Settings.Kubernetes
	r.Family = "bottlerocket"
	r.setClusterName(k.Name)
	r.setEndpoint(k.Server)
	r.setAuthority(decodeBase64(k.Certificate))
	r.addKubeletConfig(kubeletConfig{MaxPods: k.MaxPods, KubeReserved: k.KubeReserved, SystemReserved: k.SystemReserved, EvictionHard: k.EvictionHard})
	for key, value := range k.Labels {
		r.addLabel(key, fmt.Sprint(value))
	}
	for _, key := range slices.Sorted(maps.Keys(k.Taints)) {
		values, isList := k.Taints[key].([]any)
		if !isList {
			values = []any{k.Taints[key]}
		}
		for _, value := range values {
			r.addTaints(fmt.Sprint(key, "=", value))
		}
	}
}

// readCloudConfig takes the files and commands of cloud-init, which is how eksctl sets up Amazon Linux 2 and Ubuntu.
func (r *reader) readCloudConfig(text string) {
	var config struct {
		Files    []struct{ Path, Content, Encoding string } `json:"write_files"`
		Commands []any                                      `json:"runcmd"`
	}
	if yaml.Unmarshal([]byte(text), &config) != nil {
		return
	}
	for _, file := range config.Files {
		content := []byte(file.Content)
		if strings.HasSuffix(file.Encoding, "64") {
			content = decodeBase64(file.Content)
		}
		var kubelet kubeletConfig
		switch name := path.Base(file.Path); {
		case name == "kubelet.env":
			r.readEksctlEnvironment(string(content))
		case name == "kubelet-extra.json" && yaml.Unmarshal(content, &kubelet) == nil:
			r.addKubeletConfig(kubelet)
		default:
			r.read(content)
		}
	}
	for _, command := range config.Commands {
		if words, isList := command.([]any); isList {
			var arguments []string
			for _, word := range words {
				arguments = append(arguments, fmt.Sprint(word))
			}
			r.run(arguments)
		} else {
			r.read(fmt.Append(nil, command))
		}
	}
}

func (r *reader) readEksctlEnvironment(text string) {
	r.Family = "al2"
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch name {
		case "CLUSTER_NAME":
			r.setClusterName(value)
		case "API_SERVER_URL":
			r.setEndpoint(value)
		case "B64_CLUSTER_CA":
			r.setAuthority(decodeBase64(value))
		case "NODE_LABELS":
			r.addLabels(value)
		case "NODE_TAINTS":
			r.addTaints(value)
		case "MAX_PODS":
			r.setMaxPods(value)
		}
	}
}

// readKops takes kOps's boot configuration. Labels and taints are not in it: kOps writes them as node-template tags.
func (r *reader) readKops(text string) {
	var config struct {
		ClusterName, InstanceGroupName string
		ConfigServer                   struct{ CACertificates string }
	}
	if yaml.Unmarshal([]byte(text), &config) != nil || config.InstanceGroupName == "" {
		return
	}
	r.setClusterName(config.ClusterName)
	r.setAuthority([]byte(config.ConfigServer.CACertificates))
	r.addLabel("kops.k8s.io/instancegroup", config.InstanceGroupName)
}
