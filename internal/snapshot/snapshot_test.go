package snapshot_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

func encode(t *testing.T, saved *snapshot.Saved) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := snapshot.Write(&text, saved); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// holds reports whether every value of the older JSON stands unchanged in the newer, which may have more fields.
func holds(newer, older any) bool {
	switch old := older.(type) {
	case map[string]any:
		fields, _ := newer.(map[string]any)
		for name, value := range old {
			if !holds(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := newer.([]any)
		for i, value := range old {
			if len(items) != len(old) || !holds(items[i], value) {
				return false
			}
		}
		return true
	}
	return newer == older
}

// The sample is never regenerated: it stands for the files that users have.
func TestVersion1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	saved, err := snapshot.Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	var older, newer any
	if json.Unmarshal(stored, &older) != nil || json.Unmarshal(encode(t, saved), &newer) != nil || !holds(newer, older) {
		t.Errorf("saving it again loses something:\n%s", cmp.Diff(older, newer))
	}
	settings := model.DefaultSettings()
	snap, _ := assemble.Snapshot(saved.Sources, &settings, saved.At)
	if p := plan.Make(snap, &settings, plan.Full); len(snap.Nodes) != 3 || len(p.Waits) != 1 || len(p.Unneeded) != 1 {
		t.Errorf("%d nodes, %d waits and %d unneeded, want 3, 1 and 1", len(snap.Nodes), len(p.Waits), len(p.Unneeded))
	}
}

func TestASelectorOfNothingDoesNotBecomeEverything(t *testing.T) {
	cluster := &model.Cluster{Budgets: []*model.Budget{{Selector: labels.Nothing()}, {Selector: labels.Everything()}}}
	saved, err := snapshot.Decode(encode(t, &snapshot.Saved{Sources: model.Sources{Cluster: cluster, Inventory: &model.Inventory{}, State: model.NewState()}}))
	if err != nil {
		t.Fatal(err)
	}
	pod := &model.Pod{Identity: &model.Identity{}}
	if budgets := saved.Sources.Cluster.Budgets; budgets[0].Covers(pod) || !budgets[1].Covers(pod) {
		t.Errorf("the selectors came back as %#v and %#v", budgets[0].Selector, budgets[1].Selector)
	}
}

func TestStorageKeepsNoSecret(t *testing.T) {
	secret := map[string]string{"password": "hunter2"}
	var storage snapshot.Storage
	storage.Add(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "gp3", Annotations: secret}, Parameters: secret})
	storage.Add(&corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		MountOptions:           []string{"password=hunter2"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "ebs", VolumeAttributes: secret}},
	}})
	text := string(encode(t, &snapshot.Saved{Sources: model.Sources{Cluster: &model.Cluster{}}, Storage: storage}))
	if strings.Contains(text, "hunter2") || !strings.Contains(text, "gp3") || !strings.Contains(text, "ebs") {
		t.Errorf("the snapshot is %s", text)
	}
}

func FuzzDecode(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text []byte) {
		saved, err := snapshot.Decode(text)
		if err != nil {
			return
		}
		settings := model.DefaultSettings()
		snap, _ := assemble.Snapshot(saved.Sources, &settings, saved.At)
		plan.Make(snap, &settings, plan.Full)
	})
}
