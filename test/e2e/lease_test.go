package e2e

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestLeaderThatLosesTheLeaseMidDrainWritesNoMore(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	s, in := x.lightNode(rig.Service{}, 1)
	x.start("--node-delete-delay-after-taint=8s")
	x.awaitDraining(in)

	takeLease := func(holder string) {
		patch := fmt.Appendf(nil, `{"spec":{"holderIdentity":%q}}`, holder)
		_, err := x.Client.CoordinationV1().Leases(metav1.NamespaceSystem).
			Patch(x.Context(), "cluster-autoscaler", types.MergePatchType, patch, metav1.PatchOptions{})
		x.must(err)
	}
	takeLease("another")
	x.eventually(func() error {
		code, exited := x.davit.ExitCode()
		return expect(exited && code != 0, "the old leader has not failed")
	})
	lease, err := x.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(x.Context(), "cluster-autoscaler", metav1.GetOptions{})
	x.must(err)
	x.must(errors.Join(
		x.undisturbed(s), count("writes to AWS", x.awsWrites(), 0), count("lines about the loss", x.logLines("lost the Lease"), 1),
		expect(x.draining(in), "the old leader undid its drain"),
		expect(*lease.Spec.HolderIdentity == "another", "the old leader gave away a Lease that was not its own"),
	))

	takeLease("")
	x.start()
	x.drainEndsCleanly(s, in)
}
