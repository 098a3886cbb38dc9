package kube

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

func TestOnlyADeploymentThatSurgesIsRestarted(t *testing.T) {
	const usual = "strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}"
	for text, safe := range map[string]bool{
		"spec: {" + usual + "}": true,
		"spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}":   true,
		"spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}}":   false,
		"spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}}": false,
		"spec: {strategy: {type: Recreate}}":                                    false,
		"spec: {paused: true, " + usual + "}":                                   false,
		"spec: {replicas: 2, " + usual + "}":                                    false,
		"{status: {replicas: 2, updatedReplicas: 1}, spec: {" + usual + "}}":    false,
	} {
		var d appsv1.Deployment
		if err := yaml.UnmarshalStrict([]byte(text), &d); err != nil {
			t.Fatal(err)
		}
		if err := surges(&d); (err == nil) != safe {
			t.Errorf("%s: got %v, want safe %v", text, err, safe)
		}
	}
}
