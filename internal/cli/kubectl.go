package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/davit-autoscaler/davit/internal/kube"
)

// kubectlFlags are the flags that choose a cluster, as kubectl spells them.
type kubectlFlags struct {
	kubeconfig, context, namespace string
	// controllerNamespace narrows the search for the installed controller.
	controllerNamespace string
}

func addKubectlFlags(command *cobra.Command) *kubectlFlags {
	k, set := &kubectlFlags{}, command.Flags()
	set.StringVar(&k.kubeconfig, "kubeconfig", "", "kubeconfig file; by default what kubectl uses")
	set.StringVar(&k.context, "context", "", "context of the kubeconfig file")
	set.StringVarP(&k.namespace, "namespace", "n", "", "namespace of the objects named; by default the context's")
	set.StringVar(&k.controllerNamespace, "controller-namespace", "", "namespace of the controller; by default it is searched for")
	return k
}

func (k *kubectlFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: k.context})
}

// objectNamespace is -n, or else the context's namespace, or else "default".
func (k *kubectlFlags) objectNamespace() string {
	if k.namespace != "" {
		return k.namespace
	}
	if namespace, _, err := k.loader().Namespace(); err == nil {
		return namespace
	}
	return "default"
}

func (k *kubectlFlags) restConfig() (*rest.Config, error) {
	config, err := k.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return config, nil
}

// connect reaches the chosen cluster with a client that refuses to write.
func (k *kubectlFlags) connect(ctx context.Context) (*kube.Client, error) {
	config, err := k.restConfig()
	if err != nil {
		return nil, err
	}
	return dial(ctx, config, kube.ClientOptions{ReadOnly: true})
}

func dial(ctx context.Context, config *rest.Config, options kube.ClientOptions) (*kube.Client, error) {
	config.UserAgent = "davit/" + version()
	client, err := kube.NewClient(config, options)
	if err != nil {
		return nil, fmt.Errorf("cannot use the credentials for %s: %w", config.Host, err)
	}
	return client, client.Check(ctx)
}
