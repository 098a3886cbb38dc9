// Package snapshot saves what davit plans from to one versioned file, and opens it again. The model holds no secrets,
// environment values or user data, so neither does the file.
package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

const (
	// Version is the version of the file format.
	Version = 1
	// MaxBytes is several times the size of 10,000 nodes and 300,000 pods.
	MaxBytes = 512 << 20

	kind = "DavitSnapshot"
)

// Saved is the content of a snapshot file.
type Saved struct {
	At time.Time
	// Arguments is the controller's command line.
	Arguments []string
	Sources   model.Sources
	// Storage lets manifests that are planned later refer to the cluster's volumes and storage classes.
	Storage Storage
}

type header struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

type file struct {
	header
	At        time.Time         `json:"at"`
	Arguments []string          `json:"arguments"`
	Cluster   cluster           `json:"cluster"`
	Inventory *model.Inventory  `json:"inventory"`
	Prices    model.Prices      `json:"prices"`
	State     *model.State      `json:"state"`
	Policy    *model.Policy     `json:"policy,omitempty"`
	Ranking   []model.GroupName `json:"ranking"`
	Storage   Storage           `json:"storage"`
}

// Write writes the snapshot as JSON.
func Write(w io.Writer, saved *Saved) error {
	s := saved.Sources
	return json.NewEncoder(w).Encode(file{
		header: header{kind, Version}, At: saved.At, Arguments: saved.Arguments, Cluster: pack(s.Cluster), Inventory: s.Inventory,
		Prices: s.Prices, State: s.State, Policy: s.Policy, Ranking: s.Ranking, Storage: saved.Storage,
	})
}

// Read opens a snapshot file, or standard input for "-".
func Read(path string, stdin io.Reader) (*Saved, error) {
	text, err := textfile.Read(path, stdin, MaxBytes)
	if err != nil {
		return nil, err
	}
	saved, err := Decode(text.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Name, err)
	}
	return saved, nil
}

// Decode reads a snapshot's JSON.
func Decode(text []byte) (*Saved, error) {
	const retake = "take one with `davit snapshot`"
	f := file{State: model.NewState(), Inventory: &model.Inventory{}}
	decoder := json.NewDecoder(bytes.NewReader(text))
	// A field that this build does not know would otherwise be lost without a word.
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f)
	switch {
	case f.Kind == kind && f.Version > Version:
		return nil, fmt.Errorf("the snapshot has version %d and this davit reads up to %d; upgrade davit", f.Version, Version)
	case f.Kind != kind || f.Version < 1:
		return nil, fmt.Errorf("this is not a whole davit snapshot (%w); %s", cmp.Or(err, errors.New("it has no kind and version")), retake)
	case err == nil && decoder.More():
		return nil, fmt.Errorf("the file holds more than one snapshot; %s", retake)
	}
	saved := &Saved{At: f.At, Arguments: f.Arguments, Storage: f.Storage, Sources: model.Sources{
		Inventory: f.Inventory, Prices: f.Prices, State: f.State, Policy: f.Policy, Ranking: f.Ranking,
	}}
	if err == nil {
		saved.Sources.Cluster, err = f.Cluster.unpack()
	}
	if err == nil {
		err = checkWhole(saved.Sources)
	}
	if err != nil {
		return nil, fmt.Errorf("the snapshot is damaged (%w); %s", err, retake)
	}
	return saved, nil
}
