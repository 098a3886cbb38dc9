package aws

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

func TestEveryEventThatTerraformRoutesIsUnderstood(t *testing.T) {
	text, err := os.ReadFile("../../deploy/terraform/rules.json")
	if err != nil {
		t.Fatal(err)
	}
	var rules map[string]struct {
		Source []string
		Kinds  []string `json:"detail-type"`
		Detail map[string][]string
	}
	if err := json.Unmarshal(text, &rules); err != nil || len(rules) == 0 {
		t.Fatalf("%d rules: %v", len(rules), err)
	}
	for name, rule := range rules {
		detail := anInstance + "," + aMember + `,"affectedEntities":[{"entityValue":"i-01234567"}]`
		for key, values := range rule.Detail {
			detail += `,"` + key + `":"` + values[0] + `"`
		}
		for _, kind := range rule.Kinds {
			if len(parseMessage(event(rule.Source[0], kind, detail), time.Time{})) != 1 {
				t.Errorf("rule %s: %s gives no notice", name, kind)
			}
		}
	}
}
