package pprof_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/pprof"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func write(t *testing.T, trace *att.Trace, options pprof.Options) []byte {
	var out bytes.Buffer
	_, err := pprof.Write(t.Context(), trace, &out, options)
	require.NoError(t, err)
	return out.Bytes()
}

// stacks returns each sample's values by its frames, leaf first.
func stacks(t *testing.T, content []byte) (*profile.Profile, map[string][]int64) {
	p, err := profile.ParseData(content)
	require.NoError(t, err)
	values := map[string][]int64{}
	for _, sample := range p.Sample {
		var names []string
		for _, location := range sample.Location {
			for _, line := range location.Line {
				names = append(names, line.Function.Name)
			}
		}
		values[strings.Join(names, " < ")] = sample.Value
	}
	return p, values
}

func TestSamplesAndDiagnostics(t *testing.T) {
	p, values := stacks(t, write(t, exporttest.Open(t, att.Options{}, exporttest.Eventful(t)), pprof.Options{}))
	kernel := " < " + display.Safe(exporttest.AwkwardName)
	assert.Equal(t, []int64{4, 16, 0, 400, 416}, values["0x100 global_load_dword v0, v[0:1], off"+kernel])
	assert.Equal(t, []int64{2, 1000, 1000, 0, 1000}, values["0x108 s_waitcnt vmcnt(0)"+kernel])
	assert.Contains(t, strings.Join(p.Comments, "\n"), "error (packets_lost)")
}

func TestInstructionsWithoutCodeStillCount(t *testing.T) {
	_, values := stacks(t, write(t, exporttest.Open(t, att.Options{}, corpus.Streams(t, "gfx9-rocprofv2-small-waves")), pprof.Options{}))
	require.NotEmpty(t, values)
	for stack, value := range values {
		assert.True(t, strings.HasPrefix(stack, "[address unknown] < ") && value[0] > 0, stack)
	}
}

func TestGoToolPprof(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("go is not on PATH")
	}
	input := exporttest.Demo(t)
	trace := exporttest.Open(t, att.Options{}, input)
	dir := exporttest.Save(t, map[string][]byte{"p.pb.gz": write(t, trace, pprof.Options{SourceDirs: []string{input}})})
	run := func(args ...string) string {
		return exporttest.Run(t, exec.Command("go", append(append([]string{"tool", "pprof"}, args...), filepath.Join(dir, "p.pb.gz"))...))
	}
	want, total := map[string]int64{}, int64(0)
	for _, s := range exporttest.Streams(t, trace) {
		for _, w := range s.Waves {
			for _, inst := range w.Instructions {
				if at := s.Code[inst.Code].Address; inst.Stall > 0 {
					want[fmt.Sprintf("%#x %s", at.PC, s.Source.Dispatch.Object(at.CodeObject).Text(at.PC))] += inst.Stall
				}
				total += inst.Stall
			}
		}
	}
	top, got := run("-top", "-sample_index=stall", "-nodefraction=0", "-nodecount=100000"), map[string]int64{}
	for _, row := range regexp.MustCompile(`(?m)^ *(\d+) .*% +(0x.*)$`).FindAllStringSubmatch(top, -1) {
		var flat int64
		_, _ = fmt.Sscan(row[1], &flat)
		if flat > 0 {
			got[row[2]] = flat
		}
	}
	assert.Equal(t, want, got)
	assert.Regexp(t, fmt.Sprintf(` %d +100%% +synthetic_tiled_gemm\n`, total), top)
	listing := run("-list", "tiled_gemm")
	assert.Regexp(t, `\d+ +\d+: +sync_lds\(\);`, listing)
	assert.Contains(t, listing, " 100% of Total")
}
