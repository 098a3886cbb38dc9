package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	endpoint = "https://ABC.gr7.us-east-1.eks.amazonaws.com"
	secret   = "hunter2"
)

var certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("authority")})

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func pack(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		panic("gzip failed in memory")
	}
	return packed.Bytes()
}

var fill = strings.NewReplacer("@CA", encode(certificate), "@URL", endpoint, "@SECRET", secret, "~", "`").Replace

// samples all describe the same node, each as one tool writes it.
var samples = map[string]struct{ family, text string }{
	"managed AL2": {"al2", fill(`MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"

--//
Content-Type: text/x-shellscript; charset="us-ascii"
#!/bin/bash
set -ex
B64_CLUSTER_CA=@CA
API_SERVER_URL=@URL
TOKEN=@SECRET
/etc/eks/bootstrap.sh prod --kubelet-extra-args '--node-labels=pool=batch --register-with-taints=team=ml:NoSchedule --max-pods=58 --kube-reserved=memory=1Gi' --b64-cluster-ca $B64_CLUSTER_CA --apiserver-endpoint $API_SERVER_URL --use-max-pods false

--//--`)},
	"hand-written AL2": {"al2", fill(`#!/bin/bash
# /etc/eks/bootstrap.sh staging
export NAME="prod"
ZONE=$(hostname | cut -d. -f2)
echo "password=@SECRET" >> /etc/agent.conf
sudo /etc/eks/bootstrap.sh \
  --use-max-pods false --apiserver-endpoint '@URL' --b64-cluster-ca '@CA' \
  --kubelet-extra-args "--node-labels=pool=batch,zone=$ZONE --register-with-taints team=ml:NoSchedule \
    --max-pods 58 --kube-reserved memory=1Gi" "${NAME}" > /var/log/bootstrap.log 2>&1
`)},
	"AL2023 in two parts": {"al2023", fill(`Content-Type: multipart/mixed; boundary="B"
MIME-Version: 1.0

--B
Content-Type: application/node.eks.aws

---
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster: {name: prod, apiServerEndpoint: "@URL", certificateAuthority: @CA, cidr: 10.100.0.0/16}
  kubelet:
    config: {maxPods: 17}
    flags: ["--node-labels=pool=batch"]
--B
Content-Type: application/node.eks.aws
Content-Transfer-Encoding: base64

` + encode([]byte(`{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"config": {"maxPods": 58,
"kubeReserved": {"memory": "1Gi"}, "registerWithTaints": [{"key": "team", "value": "ml", "effect": "NoSchedule"}]}}}}`)) + `
--B--`)},
	"AL2023 from a script": {"al2023", fill(`#!/bin/bash
CLUSTER=prod
cat <<EOF > /etc/nodeadm.yaml
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: ${CLUSTER}
    apiServerEndpoint: @URL
    certificateAuthority: @CA
  kubelet:
    flags:
    - --node-labels=pool=batch,id=$INSTANCE
    - --register-with-taints=team=ml:NoSchedule --max-pods=58 --kube-reserved=memory=1Gi
EOF
nodeadm init -c file:///etc/nodeadm.yaml
`)},
	"Bottlerocket": {"bottlerocket", fill(`[settings.kubernetes]
"cluster-name" = "prod"
api-server = "@URL"
cluster-certificate = "@CA"
bootstrap-token = "@SECRET"
max-pods = 58
[settings.kubernetes.node-labels]
pool = "batch"
[settings.kubernetes.node-taints]
team = ["ml:NoSchedule"]
[settings.kubernetes.kube-reserved]
memory = "1Gi"
`)},
	"eksctl": {"al2", fill(`#cloud-config
write_files:
- path: /etc/eksctl/kubelet-extra.json
  content: '{"kubeReserved": {"memory": "1Gi"}}'
- path: /etc/eksctl/kubelet.env
  content: |
    CLUSTER_NAME=prod
    API_SERVER_URL=@URL
    B64_CLUSTER_CA=@CA
    NODE_LABELS=pool=batch
    NODE_TAINTS=team=ml:NoSchedule
    MAX_PODS=58
runcmd:
- [/bin/login, @SECRET]
`)},
	"Windows": {"windows", fill(`<powershell>
[string]$EKSBootstrapScriptFile = "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1"
[string]$Name = 'prod'
& $EKSBootstrapScriptFile -EKSClusterName $Name -APIServerEndpoint "@URL" -Base64ClusterCA "@CA" ~
  -KubeletExtraArgs "--node-labels=pool=batch --register-with-taints=team=ml:NoSchedule --max-pods=58 --kube-reserved=memory=1Gi" 3>&1 4>&1
</powershell>`)},
}

func TestEveryFormGivesTheSameNode(t *testing.T) {
	for name, sample := range samples {
		want := model.Bootstrap{
			Family: sample.family, ClusterName: "prod", Endpoint: endpoint, Authorities: model.AuthoritiesOf(certificate), MaxPods: 58,
			Labels: map[string]string{"pool": "batch"}, KubeReserved: map[string]string{"memory": "1Gi"},
			Taints: []corev1.Taint{{Key: "team", Value: "ml", Effect: corev1.TaintEffectNoSchedule}},
		}
		for saved, data := range map[string][]byte{
			"plain": []byte(sample.text), "packed": pack(sample.text),
			"saved on Windows": []byte("\ufeff" + strings.ReplaceAll(sample.text, "\n", "\r\n")), "after blank lines": []byte("\n\n" + sample.text),
		} {
			if diff := cmp.Diff(want, Parse(data)); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, saved, diff)
			}
		}
	}
}

func TestWhatIsNotUnderstoodIsLeftEmpty(t *testing.T) {
	doubling := "#!/bin/sh\nA=xxxxxxxx\n" + strings.Repeat("A=$A$A\n", 60) + "/etc/eks/bootstrap.sh $A\n"
	for name, test := range map[string]struct {
		data []byte
		want model.Bootstrap
	}{
		"nothing":            {},
		"another script":     {data: []byte("#!/bin/sh\n/opt/join prod")},
		"a computed name":    {[]byte("#!/bin/sh\n/etc/eks/bootstrap.sh $(cat /etc/cluster)"), model.Bootstrap{Family: "al2"}},
		"the kubelet's pods": {[]byte("#!/bin/sh\n/etc/eks/bootstrap.sh prod --use-max-pods false"), model.Bootstrap{Family: "al2", ClusterName: "prod", MaxPods: 110}},
		"broken TOML":        {data: []byte("[settings.kubernetes]\ncluster-name = prod")},
		"doubling variables": {data: []byte(doubling)},
		"too large unpacked": {data: pack("#!/bin/sh\n" + strings.Repeat("\n", 2*maxBytes) + "/etc/eks/bootstrap.sh prod")},
		"kOps": {
			[]byte("#!/bin/bash\ncat > conf/kube_env.yaml << '__EOF_KUBE_ENV'\nClusterName: prod.example.com\nInstanceGroupName: nodes\n__EOF_KUBE_ENV\n"),
			model.Bootstrap{ClusterName: "prod.example.com", Labels: map[string]string{"kops.k8s.io/instancegroup": "nodes"}},
		},
	} {
		if diff := cmp.Diff(test.want, Parse(test.data)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestParseTaint(t *testing.T) {
	for text, want := range map[string]string{
		"team=ml:NoSchedule": "team=ml:NoSchedule", " team = ml : NO_EXECUTE ": "team=ml:NoExecute", "team:prefernoschedule": "team:PreferNoSchedule",
		"team=:NoSchedule": "team:NoSchedule", "team=ml": "", "=ml:NoSchedule": "", "team=m l:NoSchedule": "",
	} {
		if taint, ok := ParseTaint(text); ok != (want != "") || taint.ToString() != want {
			t.Errorf("%q gives %q, want %q", text, taint.ToString(), want)
		}
	}
}

// FuzzParse holds that what is kept is well-formed and repeatable.
func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		boot := Parse(data)
		for key, value := range boot.Labels {
			if !validLabel(key, value) {
				t.Errorf("kept the label %q=%q", key, value)
			}
		}
		if _, err := json.Marshal(boot); err != nil || boot.MaxPods < 0 || !cmp.Equal(boot, Parse(data)) {
			t.Errorf("%+v cannot be stored, or differs from one reading to the next: %v", boot, err)
		}
	})
}
