package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const startLimit = 3 * time.Minute

// The audit log keeps the writes of service accounts, and only autoscalers run as one.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  userGroups: ["system:serviceaccounts"]
  verbs: [create, update, patch, delete, deletecollection]
`

// ControlPlane is etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback.
type ControlPlane struct {
	// Client has every right and no rate limit.
	Client kubernetes.Interface
	// Dir holds the logs and all state.
	Dir string
	// URL and Authority (PEM) identify the API server.
	URL       string
	Authority []byte
	// AdminKubeconfig is the path of a kubeconfig with every right.
	AdminKubeconfig string

	etcdURL     string
	children    []*Process
	controllers *Process
}

func startControlPlane(ctx context.Context, dir string) (*ControlPlane, error) {
	port := freePort()
	p := &ControlPlane{Dir: dir, URL: "https://127.0.0.1:" + port, etcdURL: "http://127.0.0.1:" + freePort()}
	for _, step := range []func() error{
		p.writeCredentials,
		p.startEtcd,
		func() error { return p.startAPIServer(ctx, port) },
		p.startScheduler,
		p.startControllers,
	} {
		if err := step(); err != nil {
			p.close()
			return nil, err
		}
	}
	return p, nil
}

func (p *ControlPlane) close() {
	if p.controllers != nil {
		p.controllers.Kill()
	}
	for _, child := range slices.Backward(p.children) {
		child.Kill()
	}
	_ = os.RemoveAll(p.path("etcd")) // Only the logs are worth keeping, and the folder is a temporary one.
}

func (p *ControlPlane) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *ControlPlane) writeCredentials() error {
	authority, key, certErr := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	signingKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	p.Authority = authority
	token := rand.Text()
	for name, content := range map[string][]byte{
		"serving.crt": authority, "serving.key": key, "signing.key": signingKey,
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"), "audit.yaml": []byte(auditPolicy),
	} {
		if err := os.WriteFile(p.path(name), content, 0o600); err != nil {
			return err
		}
	}
	var err error
	if p.AdminKubeconfig, err = p.writeKubeconfig(p.URL, "admin", token); err != nil {
		return err
	}
	p.Client, err = kubernetes.NewForConfig(&rest.Config{
		Host: p.URL, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: authority},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
	})
	return err
}

// DeadKubeconfig returns the path of a kubeconfig whose server is a loopback port on which nothing listens.
func (p *ControlPlane) DeadKubeconfig() (string, error) {
	return p.writeKubeconfig("https://127.0.0.1:"+freePort(), "nobody", "none")
}

func (p *ControlPlane) writeKubeconfig(server, user, token string) (string, error) {
	path := p.path(user + ".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"rig": {Server: server, CertificateAuthorityData: p.Authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"rig": {Cluster: "rig", AuthInfo: user}},
		CurrentContext: "rig",
	}, path)
}

func (p *ControlPlane) launch(name string, args ...string) (*Process, error) {
	binary, err := kubeBinary(name)
	if err != nil {
		return nil, err
	}
	// Rare garbage collection trades memory for the CPU that the autoscaler under test shares.
	return startProcess(p.path(name+".log"), binary, []string{"GOGC=400", "GOMEMLIMIT=4GiB"}, args)
}

func (p *ControlPlane) start(name string, args ...string) error {
	child, err := p.launch(name, args...)
	if err == nil {
		p.children = append(p.children, child)
	}
	return err
}

func (p *ControlPlane) startEtcd() error {
	peer := "http://127.0.0.1:" + freePort()
	return p.start("etcd", "--data-dir="+p.path("etcd"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls="+p.etcdURL, "--advertise-client-urls="+p.etcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
}

func (p *ControlPlane) startAPIServer(ctx context.Context, port string) error {
	err := p.start("kube-apiserver", "--etcd-servers="+p.etcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file=serving.crt", "--tls-private-key-file=serving.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer="+p.URL, "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--service-cluster-ip-range=10.96.0.0/16", "--disable-admission-plugins=ServiceAccount",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--audit-policy-file=audit.yaml", "--audit-log-path=audit.log")
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return Until(ctx, startLimit, func() error {
		if err := p.exitedChild(); err != nil {
			fail(err)
		}
		return p.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// exitedChild reports a program of the control plane that has ended by itself.
func (p *ControlPlane) exitedChild() error {
	for _, child := range p.children {
		if code, exited := child.ExitCode(); exited {
			return fmt.Errorf("%s ended with code %d:\n%s", child.cmd.Path, code, child.Tail(10))
		}
	}
	return nil
}

// clientArgs lifts the clients' rate limits, so that a benchmark waits on the autoscaler and not on them.
func (p *ControlPlane) clientArgs() []string {
	return []string{"--kubeconfig=" + p.AdminKubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=2000"}
}

func (p *ControlPlane) startScheduler() error { return p.start("kube-scheduler", p.clientArgs()...) }

func (p *ControlPlane) startControllers() (err error) {
	p.controllers, err = p.launch("kube-controller-manager", append(p.clientArgs(),
		"--controllers=deployment,replicaset,statefulset,daemonset,disruption,nodelifecycle,resourceclaim-controller,ephemeral-volume-controller",
		"--node-monitor-grace-period="+(4*leasePeriod).String())...)
	return err
}
