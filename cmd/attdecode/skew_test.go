package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func TestTheManualsRankSkew(t *testing.T) {
	ranks := exporttest.Ranks(16)
	ranks[11].Latency = 520
	o := invoke(t, "compare", exporttest.Job(t, ranks...))
	require.Equal(t, exitOK, o.status, o.stderr)
	root, pages := manualPages(t)
	assert.Equal(t, regexp.MustCompile("(?s)compare job\n(.*?)```").FindStringSubmatch(pages[filepath.Join(root, "docs", "cluster.md")])[1], o.stdout)
}

func TestCompareByRankTakesSeveralInputs(t *testing.T) {
	ranks, tables := exporttest.Ranks(2), t.TempDir()
	ranks[0].Latency, ranks[0].Host = 800, "a\x1b[31m"
	args := []string{"compare", "--by-rank", "-o", tables, exporttest.Job(t, ranks[0]), exporttest.Job(t, ranks[1])}
	assert.Equal(t, new(0), decoded[analysis.Skew](t, args...).Kernels[0].Slowest.Rank)
	assert.FileExists(t, filepath.Join(tables, "compare_kernels_ranks.arrow"))
	assert.NotContains(t, invoke(t, args...).stdout, "\x1b")
}

func TestParquetFlags(t *testing.T) {
	capture, dataset := filepath.Join(t.TempDir(), "job.7"), t.TempDir()
	require.NoError(t, os.Rename(exporttest.Job(t, exporttest.Rank{}), capture))
	args := []string{"export", "--format", "parquet", "-o", dataset, capture}
	require.Equal(t, exitOK, invoke(t, append(args, "--host", "a", "--rank", "0")...).status)
	assert.DirExists(t, filepath.Join(dataset, "waves", "run=job.7", "host=a", "rank=0"))
	for _, wrong := range []string{"--run=", "--host=", "--rank=-1", "--compression=lz4"} {
		assert.Equal(t, exitUsage, invoke(t, append(args, wrong)...).status, wrong)
	}
}
