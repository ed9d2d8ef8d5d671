//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

// writeDataset has a process for each rank write to one dataset, eight at a time. It returns
// the rows that the manual's query must give, by the analyses of each rank.
func writeDataset(t *testing.T, dataset string, ranks []exporttest.Rank) (want [][]any) {
	const flopsEach, bytesEach = 2 * 32 * 32 * 8, 64 * 4
	var writers sync.WaitGroup
	for i, r := range ranks {
		capture := exporttest.Job(t, r)
		cmd, stderr, _ := program(t, "export", "--format", "parquet", "--run", "night run", "-o", dataset, capture)
		writers.Go(func() { assert.NoError(t, cmd.Run(), stderr) })
		if i%8 == 7 {
			writers.Wait()
		}
		hot := decoded[analysis.Hotspots](t, "hotspots", capture)
		var stall int64
		for _, spot := range hot.Instructions {
			stall += spot.Stall
		}
		trips := decoded[analysis.Loops](t, "loops", capture).Loops[0].Iterations
		row := []any{"night run", nil, nil, hot.Kernels[0].Name, float64(hot.Kernels[0].Instructions), float64(stall), float64(trips * flopsEach), float64(trips * bytesEach)}
		if r.Rank != nil {
			row[1], row[2] = r.Host, float64(*r.Rank)
		}
		want = append(want, row)
	}
	writers.Wait()
	return want
}

func TestEnginesRunTheManualsQuery(t *testing.T) {
	python, dir := exporttest.Python(t), t.TempDir()
	ranks := exporttest.Ranks(64)
	for i := range ranks {
		// Every rank has the same PID and the same ids of its own, but other totals.
		ranks[i].PID, ranks[i].Trips, ranks[i].Latency, ranks[i].Kernel = 1, 10+i, 400+4*int64(i%5), fmt.Sprint("gemm", i%3)
		if i >= 56 {
			ranks[i].Host = "rack 7/a=b%c:d"
		}
	}
	want := writeDataset(t, filepath.Join(dir, "dataset"), append(ranks, exporttest.Rank{}))
	root, _ := manualPages(t)
	for _, engine := range []string{"DuckDB", "Polars", "Spark"} {
		t.Run(engine, func(t *testing.T) {
			args := []string{filepath.Join(root, "export/testdata/query_dataset.py"), filepath.Join(root, "docs/cluster.md"), engine}
			command := exec.Command(python, args...)
			if engine == "Spark" {
				command = exporttest.Spark(t, args...)
			}
			command.Dir = dir
			var got [][]any
			require.NoError(t, json.Unmarshal([]byte(exporttest.Run(t, command)), &got))
			assert.ElementsMatch(t, want, got)
		})
	}
}
