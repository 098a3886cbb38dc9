package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const reportVersion = 1

// report is results.json.
type report struct {
	Version      int      `json:"version"`
	Seed         uint64   `json:"seed"`
	Size         float64  `json:"size"`
	LimitSeconds float64  `json:"limitSeconds"`
	Cores        int      `json:"cores"`
	Overlap      bool     `json:"overlap"`
	Results      []result `json:"results"`
}

type result struct {
	Workload string   `json:"workload"`
	Peer     string   `json:"peer"`
	Figures  []figure `json:"figures"`
	// Failure says how the answer was wrong or unfinished.
	Failure string `json:"failure,omitempty"`
}

// figure is a measurement. Less is better.
type figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	// Target is the most that davit should need at size 1; zero if there is none.
	Target float64 `json:"target,omitempty"`
	// AtLeast says that the run was stopped before it finished.
	AtLeast bool `json:"atLeast,omitempty"`
}

func (f figure) String() string { return f.Name + ": " + f.amount() + ";" }

func (f figure) amount() string { return atLeast(f.AtLeast) + rounded(f.Value) + " " + f.Unit }

func atLeast(cutShort bool) string {
	if cutShort {
		return "≥ "
	}
	return ""
}

// rounded keeps three significant digits, and all those of a large number.
func rounded(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func loadReport(path string) (r report, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && r.Version != reportVersion {
		err = fmt.Errorf("%s has version %d, and this program reads version %d", path, r.Version, reportVersion)
	}
	return r, err
}

// row is one figure of one workload, for each peer that has it.
type row struct {
	workload string
	figure
	byPeer map[string]figure
}

func (r report) rows() (rows []row, peers []string) {
	for _, result := range r.Results {
		if !slices.Contains(peers, result.Peer) {
			peers = append(peers, result.Peer)
		}
		for _, f := range result.Figures {
			i := slices.IndexFunc(rows, func(r row) bool { return r.workload == result.Workload && r.Name == f.Name })
			if i < 0 {
				i, rows = len(rows), append(rows, row{result.Workload, f, map[string]figure{}})
			}
			rows[i].byPeer[result.Peer] = f
		}
	}
	return rows, peers
}

// table is Markdown. Beside each of Cluster Autoscaler's figures stands its ratio to davit's.
func (r report) table() string {
	rows, peers := r.rows()
	lines := []string{"| Workload | Figure | Target | " + strings.Join(peers, " | ") + " |", strings.Repeat("|---", 3+len(peers)) + "|"}
	for _, row := range rows {
		cells := []string{row.workload, row.Name, ""}
		if row.Target > 0 {
			cells[2] = rounded(row.Target) + " " + row.Unit
		}
		for _, peer := range peers {
			cells = append(cells, row.cell(peer))
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	lines = append(lines, "")
	for _, result := range r.Results {
		if result.Failure != "" {
			lines = append(lines, fmt.Sprintf("- %s, %s: %s", result.Workload, result.Peer, strings.ReplaceAll(result.Failure, "\n", "; ")))
		}
	}
	return strings.Join(lines, "\n")
}

func (r row) cell(peer string) string {
	f, measured := r.byPeer[peer]
	ours := r.byPeer[davit]
	switch {
	case !measured:
		return "not measured"
	case peer == davit && f.Target > 0 && (f.Value > f.Target || f.AtLeast):
		return f.amount() + " (missed)"
	case peer == davit || ours.Value <= 0 || ours.AtLeast || f.AtLeast && f.Value < ours.Value:
		return f.amount()
	}
	return fmt.Sprintf("%s (%s%.1f×)", f.amount(), atLeast(f.AtLeast), f.Value/ours.Value)
}

// publish prints the table, and writes the results and their chart.
func (r report) publish(dir string) error {
	fmt.Println("\n" + r.table())
	data, err := json.MarshalIndent(r, "", "  ")
	return errors.Join(err, os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "results.json"), append(data, '\n'), 0o644),
		os.WriteFile(filepath.Join(dir, "results.svg"), r.chart(), 0o644))
}
