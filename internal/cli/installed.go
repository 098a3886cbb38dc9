package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

// errNotInstalled is a cluster in which neither davit nor Cluster Autoscaler was found.
var errNotInstalled = errors.New("found no davit or Cluster Autoscaler in this cluster")

// installation is the autoscaler that a cluster runs.
type installation struct {
	*flags.Options
	// State is what davit has stored. If it has never run here, State has only the Deployment's arguments and region.
	State *model.State
	// Stored is set if davit has run here.
	Stored bool
}

// findInstalled reads the controller's command line from davit's stored state, or failing that from a Deployment.
func (k *kubectlFlags) findInstalled(ctx context.Context, client *kube.Client) (*installation, error) {
	stored := k.statusConfigMaps(ctx, client)
	if len(stored) > 1 {
		var places []string
		for _, configMap := range stored {
			places = append(places, configMap.Namespace+"/"+configMap.Name)
		}
		return nil, fmt.Errorf("davit has state in %s; choose one with --controller-namespace", strings.Join(places, " and "))
	}
	if len(stored) == 0 {
		return k.findDeployment(ctx, client)
	}
	found := &installation{Stored: true}
	var err error
	if found.State, err = kube.DecodeState([]byte(stored[0].Data[kube.KeyState])); err == nil {
		found.Options, err = flags.Parse(found.State.Arguments)
	}
	if err != nil {
		return nil, fmt.Errorf("the controller's state in ConfigMap %s/%s: %w", stored[0].Namespace, stored[0].Name, err)
	}
	found.Namespace, found.StatusConfigMap = stored[0].Namespace, stored[0].Name
	return found, nil
}

// statusConfigMaps falls back on the usual name for a user who may not list ConfigMaps.
func (k *kubectlFlags) statusConfigMaps(ctx context.Context, client *kube.Client) []corev1.ConfigMap {
	var found []corev1.ConfigMap
	list, err := client.Typed.CoreV1().ConfigMaps(k.controllerNamespace).List(ctx, metav1.ListOptions{LabelSelector: kube.LabelStatus})
	if err == nil {
		found = list.Items
	}
	if usual := model.DefaultSettings(); len(found) == 0 {
		if configMap, err := client.GetConfigMap(ctx, cmp.Or(k.controllerNamespace, usual.Namespace), usual.StatusConfigMap); err == nil {
			found = append(found, *configMap)
		}
	}
	return slices.DeleteFunc(found, func(configMap corev1.ConfigMap) bool { return configMap.Data[kube.KeyState] == "" })
}

func (k *kubectlFlags) findDeployment(ctx context.Context, client *kube.Client) (*installation, error) {
	for options, more := (metav1.ListOptions{Limit: 250}), true; more; more = options.Continue != "" {
		page, err := client.Typed.AppsV1().Deployments(k.controllerNamespace).List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errNotInstalled, err)
		}
		for i := range page.Items {
			if found, err := autoscalerIn(&page.Items[i]); found != nil || err != nil {
				return found, err
			}
		}
		options.Continue = page.Continue
	}
	return nil, errNotInstalled
}

// autoscalerIn gives nil if the Deployment runs no autoscaler.
func autoscalerIn(deployment *appsv1.Deployment) (*installation, error) {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		line := slices.Concat(container.Command, container.Args)
		names := container.Image + " " + strings.Join(container.Command[:min(len(container.Command), 1)], "")
		first := slices.IndexFunc(line, func(arg string) bool { return strings.HasPrefix(arg, "-") })
		choosesGroups := slices.ContainsFunc(line, func(arg string) bool {
			return strings.HasPrefix(arg, "--nodes") || strings.HasPrefix(arg, "--node-group-auto-discovery")
		})
		if !choosesGroups || (!strings.Contains(names, "cluster-autoscaler") && !strings.Contains(names, "davit")) {
			continue
		}
		state := model.NewState()
		state.Arguments = line[first:]
		for _, variable := range container.Env {
			if variable.Name == "AWS_REGION" {
				state.Region = variable.Value
			}
			for i, arg := range state.Arguments {
				if variable.ValueFrom == nil {
					state.Arguments[i] = strings.ReplaceAll(arg, "$("+variable.Name+")", variable.Value)
				} else if field := variable.ValueFrom.FieldRef; field != nil && field.FieldPath == "metadata.namespace" {
					state.Arguments[i] = strings.ReplaceAll(arg, "$("+variable.Name+")", deployment.Namespace)
				}
			}
		}
		options, err := flags.Parse(state.Arguments)
		if err != nil {
			return nil, fmt.Errorf("the flags of Deployment %s/%s: %w", deployment.Namespace, deployment.Name, err)
		}
		return &installation{Options: options, State: state}, nil
	}
	return nil, nil
}
