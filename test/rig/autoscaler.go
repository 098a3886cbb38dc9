package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// DiscoveryFlag selects every group that has the usual tag, whichever cluster it belongs to.
const DiscoveryFlag = "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"

// Launch says how to run an autoscaler. The rig adds the flags that point it at this cluster.
type Launch struct {
	Binary string
	Args   []string
	// RBAC is the rights of its service account. The default is those of Cluster Autoscaler's newest chart.
	RBAC *RBAC
	// Region is AWS_REGION. The default is the model's, and NoRegion leaves it unset.
	Region   string
	NoRegion bool
	// ClusterAutoscaler says that Binary is Cluster Autoscaler, and implies CloudConfig.
	ClusterAutoscaler bool
	// CloudConfig also names the model of AWS in --cloud-config, the only way in which Cluster Autoscaler takes an endpoint.
	CloudConfig bool
	// Env is added to the environment, and wins over it.
	Env []string
}

// Autoscaler is a running controller.
type Autoscaler struct {
	*Process
	address string
	// passActivity is the activity whose time is set at the end of a pass.
	passActivity string
}

var serial atomic.Int64

// StartAutoscaler runs a controller as a new service account.
func (c *Cluster) StartAutoscaler(ctx context.Context, l Launch) (*Autoscaler, error) {
	name := fmt.Sprintf("autoscaler-%d", serial.Add(1))
	rights := NewChartRBAC()
	kubeconfig, err := c.serviceAccount(ctx, name, *cmp.Or(l.RBAC, &rights))
	if err != nil {
		return nil, err
	}
	a := &Autoscaler{address: "127.0.0.1:" + freePort(), passActivity: "mainSuccessful"}
	args := []string{"--kubeconfig=" + kubeconfig, "--address=" + a.address}
	if !l.ClusterAutoscaler {
		a.passActivity = "main" // davit calls no pass successful while it has no group.
		args = append(args, "--page-address=127.0.0.1:"+freePort())
	}
	if l.CloudConfig || l.ClusterAutoscaler {
		if err := os.WriteFile(c.path(name+".conf"), c.endpointOverrides(c.region(l)), 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--cloud-config="+name+".conf")
	}
	if a.Process, err = startProcess(c.path(name+".log"), l.Binary, c.environment(l), append(args, l.Args...)); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.autoscalers = append(c.autoscalers, a)
	return a, nil
}

// Autoscalers returns every controller that has been started, the ended ones too.
func (c *Cluster) Autoscalers() []*Autoscaler {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.autoscalers)
}

// Command runs a command to its end as the cluster's administrator, and returns its output and exit code.
func (c *Cluster) Command(ctx context.Context, l Launch) (output string, code int, err error) {
	env := append([]string{"KUBECONFIG=" + c.AdminKubeconfig}, c.environment(l)...)
	p, err := startProcess(c.path(fmt.Sprintf("command-%d.log", serial.Add(1))), l.Binary, env, l.Args)
	if err != nil {
		return "", 0, err
	}
	defer p.Kill()
	err = Until(ctx, startLimit, func() error {
		var exited bool
		if code, exited = p.ExitCode(); !exited {
			return fmt.Errorf("%v has not ended", l.Args)
		}
		return nil
	})
	return p.Log(), code, err
}

func (c *Cluster) region(l Launch) string { return cmp.Or(l.Region, c.Cloud.Region()) }

// environment leaves a child no way to reach AWS itself: the proxy catches whatever ignores the endpoint.
func (c *Cluster) environment(l Launch) []string {
	env := []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_ENDPOINT_URL=" + c.aws.URL, "HTTPS_PROXY=" + c.aws.URL, "HTTP_PROXY=" + c.aws.URL,
	}
	if !l.NoRegion {
		env = append(env, "AWS_REGION="+c.region(l))
	}
	return append(env, l.Env...)
}

func (c *Cluster) endpointOverrides(region string) (text []byte) {
	for _, service := range []string{"autoscaling", "ec2", "eks"} {
		text = fmt.Appendf(text, "[ServiceOverride %q]\nService = %[1]s\nRegion = %[2]s\nSigningRegion = %[2]s\nURL = %[3]s\n", service, region, c.aws.URL)
	}
	return text
}

// Get returns the status code and body of one of the controller's HTTP paths.
func (a *Autoscaler) Get(path string) (int, string, error) {
	response, err := http.Get("http://" + a.address + path)
	if err != nil {
		return 0, "", err
	}
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), errors.Join(err, response.Body.Close())
}

// Metric returns the sum of the series whose name and labels begin with prefix.
func (a *Autoscaler) Metric(prefix string) (float64, error) {
	_, text, err := a.Get("/metrics")
	if err != nil {
		return 0, err
	}
	sum, found := 0.0, false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, err
			}
			sum, found = sum+value, true
		}
	}
	if !found {
		return 0, fmt.Errorf("no metric begins with %s", prefix)
	}
	return sum, nil
}

// AwaitActive waits until the controller has completed a pass over its groups.
func (a *Autoscaler) AwaitActive(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return Until(ctx, startLimit, func() error {
		if code, exited := a.ExitCode(); exited {
			fail(fmt.Errorf("the autoscaler ended with code %d:\n%s", code, a.Tail(10)))
		}
		return a.Active()
	})
}

// Active returns an error until the controller has completed a pass. A standby never has.
func (a *Autoscaler) Active() error {
	at, err := a.Metric(fmt.Sprintf("cluster_autoscaler_last_activity{activity=%q}", a.passActivity))
	if err == nil && at == 0 {
		err = errors.New("the autoscaler has not completed a pass")
	}
	return err
}
