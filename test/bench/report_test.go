package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestManualShowsTheStoredResults(t *testing.T) {
	stored, err := loadReport("../../docs/performance.json")
	if err != nil {
		t.Fatal(err)
	}
	page, pageErr := os.ReadFile("../../docs/performance.md")
	chart, chartErr := os.ReadFile("../../docs/performance.svg")
	if pageErr != nil || chartErr != nil {
		t.Fatal(pageErr, chartErr)
	}
	if !strings.Contains(string(page), stored.table()) || !bytes.Equal(chart, stored.chart()) {
		t.Error("the table or the chart differs from docs/performance.json: redraw them with -redraw")
	}
}

func TestNewerResultsAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	if err := os.WriteFile(path, []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := loadReport(path); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v, want an error that names the version", err)
	}
}

func TestCellMarksMissesAndUnfinishedRuns(t *testing.T) {
	r := row{byPeer: map[string]figure{
		davit:   {Value: 2, Unit: "s", Target: 1},
		caTuned: {Value: 130, Unit: "s", AtLeast: true},
	}}
	for peer, want := range map[string]string{davit: "2 s (missed)", caTuned: "≥ 130 s (≥ 65.0×)", ca: "not measured"} {
		if got := r.cell(peer); got != want {
			t.Errorf("%s: got %q, want %q", peer, got, want)
		}
	}
}
