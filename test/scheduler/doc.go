// Package scheduler compares davit's answers with those of the real scheduler's filter plugins, on seeded random
// clusters. A case is one pod put to every node of one cluster:
//
//	go test ./scheduler -v -cases 100000
//
// A failure names the seed of its cluster, which -seed replays.
package scheduler
