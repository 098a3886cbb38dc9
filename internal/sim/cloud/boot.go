package cloud

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Identity tells one cluster from another.
type Identity struct {
	Name, Endpoint string
	// CertificateAuthority is PEM text.
	CertificateAuthority string
}

func identityOf(name, secret string) Identity {
	h := fnv.New128a()
	h.Write([]byte(secret))
	sum := h.Sum(nil)
	return Identity{name, fmt.Sprintf("https://%X.eks.example", sum), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sum}))}
}

func (c *Cloud) identity(b Boot) Identity {
	switch {
	case b.Namesake:
		return identityOf(b.Cluster, "namesake of "+b.Cluster)
	case b.Cluster != c.cfg.Cluster:
		return identityOf(b.Cluster, b.Cluster)
	}
	return c.Cluster()
}

func (c *Cloud) bootDefaults(b Boot) Boot {
	b.Cluster, b.OS, b.DiskGiB = cmp.Or(b.Cluster, c.cfg.Cluster), cmp.Or(b.OS, AL2023), cmp.Or(b.DiskGiB, 20)
	for _, os := range families {
		if strings.EqualFold(string(os), strings.TrimSpace(string(b.OS))) {
			b.OS = os
		}
	}
	return b
}

var (
	families = []OS{AL2023, AL2, Bottlerocket, Windows}
	// eksEffects maps Kubernetes' taint effects to the spelling of EKS.
	eksEffects = map[string]string{"NoSchedule": "NO_SCHEDULE", "NoExecute": "NO_EXECUTE", "PreferNoSchedule": "PREFER_NO_SCHEDULE"}
)

func (b Boot) check() error {
	if !slices.Contains(families, b.OS) {
		return fmt.Errorf("os %q is not one of %v", b.OS, families)
	}
	for _, taint := range slices.Concat(b.Taints, b.StartupTaints, b.HiddenTaints) {
		if key, _, effect := SplitTaint(taint); key == "" || eksEffects[effect] == "" {
			return fmt.Errorf("taint %q is not key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute", taint)
		}
	}
	for name, amount := range b.Resources {
		if _, err := resource.ParseQuantity(amount); err != nil {
			return fmt.Errorf("resource %s: %q is not a quantity", name, amount)
		}
	}
	return nil
}

// boot returns a template version as its instances see it. EKS gives a managed group the pod limit of its smallest type.
func (g *group) boot(version int) Boot {
	b := g.versions[version-1]
	if g.Spec.Managed && b.MaxPods == 0 && b.OS != Windows {
		b.MaxPods = 250
		for _, t := range g.types {
			if b.MaxPods = min(b.MaxPods, t.ENIPods()); t.VCPUs <= 30 {
				b.MaxPods = min(b.MaxPods, 110)
			}
		}
	}
	return b
}

// image is a machine image. There is one for each family and architecture.
type image struct {
	os   OS
	arch string
}

func (g *group) image(b Boot) image { return image{b.OS, g.types[0].Arch} }

func (i image) id() string {
	return fmt.Sprintf("ami-0%014x%x%x", 0xa11, slices.Index(families, i.os), strings.Count(i.arch, "arm"))
}

func (i image) ec2Arch() string { return strings.Replace(i.arch, "amd64", "x86_64", 1) }

func (i image) name() string {
	switch i.os {
	case AL2:
		return "amazon-eks-" + strings.TrimPrefix(i.arch+"-", "amd64-") + "node-1.32-v20251120"
	case Bottlerocket:
		return "bottlerocket-aws-k8s-1.34-" + strings.Replace(i.ec2Arch(), "arm64", "aarch64", 1) + "-v1.50.0"
	case Windows:
		return "Windows_Server-2022-English-Core-EKS_Optimized-1.34-2025.11.15"
	}
	return "amazon-eks-node-al2023-" + i.ec2Arch() + "-standard-1.34-v20251120"
}

func (i image) eksType() string {
	arch := strings.Replace(i.ec2Arch(), "arm64", "ARM_64", 1)
	return map[OS]string{AL2023: "AL2023_" + arch + "_STANDARD", AL2: "AL2_" + arch,
		Bottlerocket: "BOTTLEROCKET_" + arch, Windows: "WINDOWS_CORE_2022_" + arch}[i.os]
}

func (i image) rootDevice() string {
	if i.os == Windows {
		return "/dev/sda1"
	}
	return "/dev/xvda"
}

// disks returns each device with its size, given the size of the one that holds pods' data.
func (i image) disks(dataGiB int) map[string]int {
	if i.os == Bottlerocket {
		return map[string]int{i.rootDevice(): 2, "/dev/xvdb": dataGiB}
	}
	return map[string]int{i.rootDevice(): dataGiB}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// userData writes b in the format of its family.
func (c *Cloud) userData(b Boot) string {
	if b.UserData != "" {
		return b.UserData
	}
	id := c.identity(b)
	ca, flags := encode(id.CertificateAuthority), kubeletFlags(b)
	switch b.OS {
	case Bottlerocket:
		return bottlerocketSettings(b, id)
	case AL2:
		if b.MaxPods > 0 {
			flags = append(flags, fmt.Sprintf("--max-pods=%d", b.MaxPods))
		}
		return fmt.Sprintf("#!/bin/bash\nset -ex\n/etc/eks/bootstrap.sh %s --b64-cluster-ca %s --apiserver-endpoint %s --kubelet-extra-args '%s'\n",
			id.Name, ca, id.Endpoint, strings.Join(flags, " "))
	case Windows:
		return fmt.Sprintf("<powershell>\n& \"$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1\" -EKSClusterName %q "+
			"-APIServerEndpoint %q -Base64ClusterCA %q -KubeletExtraArgs %q\n</powershell>\n", id.Name, id.Endpoint, ca, strings.Join(flags, " "))
	}
	text := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n--//\nContent-Type: application/node.eks.aws\n\n" +
		"---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n" +
		fmt.Sprintf("    name: %q\n    apiServerEndpoint: %s\n    certificateAuthority: %s\n    cidr: 10.100.0.0/16\n  kubelet:\n", id.Name, id.Endpoint, ca)
	if b.MaxPods > 0 {
		text += fmt.Sprintf("    config:\n      maxPods: %d\n", b.MaxPods)
	}
	text += "    flags:\n"
	for _, flag := range flags {
		text += fmt.Sprintf("    - %q\n", flag)
	}
	return text + "\n--//--\n"
}

func kubeletFlags(b Boot) (flags []string) {
	var labels, taints []string
	for _, k := range sortedKeys(b.Labels) {
		labels = append(labels, k+"="+b.Labels[k])
	}
	for _, taint := range slices.Concat(b.Taints, b.StartupTaints) {
		k, v, effect := SplitTaint(taint)
		taints = append(taints, k+"="+v+":"+effect)
	}
	if len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	if len(taints) > 0 {
		flags = append(flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	return flags
}

func bottlerocketSettings(b Boot, id Identity) string {
	text := fmt.Sprintf("[settings.kubernetes]\ncluster-name = %q\napi-server = %q\ncluster-certificate = %q\n",
		id.Name, id.Endpoint, encode(id.CertificateAuthority))
	if b.MaxPods > 0 {
		text += fmt.Sprintf("max-pods = %d\n", b.MaxPods)
	}
	text += "[settings.kubernetes.node-labels]\n"
	for _, k := range sortedKeys(b.Labels) {
		text += fmt.Sprintf("%q = %q\n", k, b.Labels[k])
	}
	text += "[settings.kubernetes.node-taints]\n"
	for _, taint := range slices.Concat(b.Taints, b.StartupTaints) {
		k, v, effect := SplitTaint(taint)
		text += fmt.Sprintf("%q = [%q]\n", k, v+":"+effect)
	}
	return text
}
