package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/davit-autoscaler/davit/internal/model"
)

// callTimeout bounds one call, from the moment that the rate limit lets it go.
const callTimeout = 30 * time.Second

// ClientOptions tune a Client.
type ClientOptions struct {
	// QPS and Burst limit all calls but the Lease's together. Zero QPS is no limit.
	QPS   float64
	Burst int
	// ReadOnly refuses every write before it leaves the process.
	ReadOnly bool
}

// Client is the API of a real cluster.
type Client struct {
	// Typed and Dynamic make the calls that API lacks, unpaced.
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface

	pacer       *pacer
	endpoint    string
	authorities []string
}

// NewClient prepares a client. It makes no call.
func NewClient(config *rest.Config, options ClientOptions) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the pacer takes its place
	config.WarningHandler = rest.NoWarnings{}
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	if options.ReadOnly {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client := &Client{pacer: newPacer(options.QPS, options.Burst), endpoint: config.Host}
	if client.Typed, err = kubernetes.NewForConfigAndClient(config, transport); err != nil {
		return nil, err
	}
	if client.Dynamic, err = dynamic.NewForConfigAndClient(config, transport); err != nil {
		return nil, err
	}
	err = rest.LoadTLSFiles(config)
	client.authorities = model.AuthoritiesOf(config.CAData)
	return client, err
}

type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, errors.New("this client only reads")
	}
	return r.next.RoundTrip(request)
}

// Check makes one call, and says what to do if the API server is out of reach or rejects the credentials.
func (c *Client) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err := c.Typed.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	switch {
	case err == nil || apierrors.IsForbidden(err):
		return nil
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the Kubernetes API server at %s rejects these credentials; renew them, or choose others with --kubeconfig", c.endpoint)
	}
	return fmt.Errorf("cannot reach the Kubernetes API server at %s: %w; check --kubeconfig and the network", c.endpoint, err)
}

func paced[T any](ctx context.Context, c *Client, l lane, call func(context.Context) (T, error)) (result T, err error) {
	if err := c.pacer.wait(ctx, l); err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}

// GetNode implements API.
func (c *Client) GetNode(ctx context.Context, name string) (*corev1.Node, error) {
	return paced(ctx, c, laneAction, func(ctx context.Context) (*corev1.Node, error) {
		return c.Typed.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	})
}

// UpdateNode implements API.
func (c *Client) UpdateNode(ctx context.Context, node *corev1.Node) (*corev1.Node, error) {
	return paced(ctx, c, laneAction, func(ctx context.Context) (*corev1.Node, error) {
		return c.Typed.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	})
}

// ListNodePods implements API.
func (c *Client) ListNodePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	return paced(ctx, c, laneAction, func(ctx context.Context) ([]corev1.Pod, error) {
		onNode := fields.OneTermEqualSelector("spec.nodeName", node).String()
		list, err := c.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: onNode})
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	})
}

// GetDeployment implements API.
func (c *Client) GetDeployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error) {
	return paced(ctx, c, laneAction, func(ctx context.Context) (*appsv1.Deployment, error) {
		return c.Typed.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

// UpdateDeployment implements API.
func (c *Client) UpdateDeployment(ctx context.Context, deployment *appsv1.Deployment) (*appsv1.Deployment, error) {
	return paced(ctx, c, laneAction, func(ctx context.Context) (*appsv1.Deployment, error) {
		return c.Typed.AppsV1().Deployments(deployment.Namespace).Update(ctx, deployment, metav1.UpdateOptions{})
	})
}

// GetPod implements API.
func (c *Client) GetPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return paced(ctx, c, laneNomination, func(ctx context.Context) (*corev1.Pod, error) {
		return c.Typed.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

// UpdatePodStatus implements API.
func (c *Client) UpdatePodStatus(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	return paced(ctx, c, laneNomination, func(ctx context.Context) (*corev1.Pod, error) {
		return c.Typed.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	})
}

// Evict implements API. client-go's own call would sit out a budget's Retry-After ten times.
func (c *Client) Evict(ctx context.Context, eviction *policyv1.Eviction) error {
	_, err := paced(ctx, c, laneAction, func(ctx context.Context) (any, error) {
		return nil, c.Typed.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(eviction.Namespace).
			Resource("pods").Name(eviction.Name).SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx).Error()
	})
	return err
}

// GetConfigMap implements API.
func (c *Client) GetConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return paced(ctx, c, laneState, func(ctx context.Context) (*corev1.ConfigMap, error) {
		return c.Typed.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

// CreateConfigMap implements API.
func (c *Client) CreateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	return paced(ctx, c, laneState, func(ctx context.Context) (*corev1.ConfigMap, error) {
		return c.Typed.CoreV1().ConfigMaps(configMap.Namespace).Create(ctx, configMap, metav1.CreateOptions{})
	})
}

// UpdateConfigMap implements API.
func (c *Client) UpdateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	return paced(ctx, c, laneState, func(ctx context.Context) (*corev1.ConfigMap, error) {
		return c.Typed.CoreV1().ConfigMaps(configMap.Namespace).Update(ctx, configMap, metav1.UpdateOptions{})
	})
}

// CreateEvent implements API.
func (c *Client) CreateEvent(ctx context.Context, event *corev1.Event) error {
	_, err := paced(ctx, c, laneEvent, func(ctx context.Context) (*corev1.Event, error) {
		return c.Typed.CoreV1().Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
	})
	return err
}
