package kube

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The sample is never regenerated: it stands for the state that clusters hold.
func TestStateVersion1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	state, err := DecodeState(stored)
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(state)
	var before, after any
	if err := errors.Join(err, json.Unmarshal(stored, &before), json.Unmarshal(again, &after)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("storing it again changes it:\n%s", diff)
	}
}
