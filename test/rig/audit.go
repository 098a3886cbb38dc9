package rig

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"
)

// Write is a request by which an autoscaler tried to change something in Kubernetes.
type Write struct {
	Time   time.Time `json:"requestReceivedTimestamp"`
	Verb   string
	Object struct{ Resource, Subresource, Namespace, Name string } `json:"objectRef"`
	Reply  struct{ Code int }                                      `json:"responseStatus"`
}

// Writes returns every write that an autoscaler has tried, from the API server's audit log.
func (p *ControlPlane) Writes() ([]Write, error) {
	file, err := os.Open(p.path("audit.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var writes []Write
	for decoder := json.NewDecoder(file); ; {
		var w Write
		switch err := decoder.Decode(&w); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // The last line may be half written.
			return writes, nil
		case err != nil:
			return nil, err
		}
		writes = append(writes, w)
	}
}
