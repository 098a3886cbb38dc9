package doctor_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/model"
)

func TestTerraformHasThePolicyForEveryAbility(t *testing.T) {
	const path = "../../deploy/terraform/policy.json.tftpl"
	settings := model.DefaultSettings()
	settings.Manage.Protect, settings.InterruptionQueue, settings.Discovery.Named = true, "QUEUE", []model.NamedGroup{{Name: "named"}}
	policy, err := doctor.PolicyFor(&model.Snapshot{ClusterName: "CLUSTER", Sources: model.Sources{
		Cluster: &model.Cluster{}, State: model.NewState(), Inventory: &model.Inventory{Account: "ACCOUNT", Region: "REGION"},
	}}, &settings, false)
	if err != nil {
		t.Fatal(err)
	}
	policy.Statement = slices.DeleteFunc(policy.Statement, func(s doctor.Statement) bool { return s.Sid == "ScaleNamedGroups" })
	text, err := json.MarshalIndent(policy, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want := strings.NewReplacer("arn:aws:", "arn:${partition}:", "REGION", "${region}", "ACCOUNT", "${account}", "CLUSTER", "${cluster}", "QUEUE", "${queue}").
		Replace(string(text)) + "\n"
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s (%v) should be:\n%s", path, err, want)
	}
}
