package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/simgpu"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

var (
	generations = map[string]int{"gfx90a": 9, "gfx942": 9, "gfx1030": 10, "gfx1100": 11, "gfx1151": 11, "gfx1200": 12}
	categories  = map[isa.Class]record.Category{
		isa.ClassSMEM: record.CategorySMEM, isa.ClassSALU: record.CategorySALU, isa.ClassVMEM: record.CategoryVMEM,
		isa.ClassVALU: record.CategoryVALU, isa.ClassImmed: record.CategoryImmed,
	}
)

// synthesizer makes streams in which one wave on a given CU runs the kernel
// scale. The markers and the kernel's address are those that reached the GPU.
type synthesizer struct {
	generation int
	cu         uint8
	program    []record.Category // on RDNA without s_endpgm, which has no token
	length     int               // in instructions
}

func newSynthesizer(t *testing.T, target string, cu uint8) *synthesizer {
	path, err := kit.Kernels(target)
	need(t, err)
	object, err := addresstable.Open(path)
	require.NoError(t, err)
	kernels := object.Kernels()
	kernel := kernels[slices.IndexFunc(kernels, func(k addresstable.Kernel) bool { return k.Symbol == simgpu.Scale })]

	s := &synthesizer{generation: generations[target], cu: cu}
	for _, inst := range object.Instructions(kernel.Entry, kernel.Entry+4096) {
		if s.length++; inst.Traits.Has(isa.EndProgram) {
			break
		}
		if category, traced := categories[inst.Class]; traced {
			if s.generation == 9 && category == record.CategoryVMEM {
				category = record.CategoryFLAT
			}
			s.program = append(s.program, category)
		}
	}
	if s.generation == 9 {
		s.program = append(s.program, record.CategoryMessage) // s_endpgm
	}
	return s
}

func (s *synthesizer) fill(recording *simgpu.Recording) {
	stream := encode.New(s.generation)
	stream.Traced = record.Place{CU: 1}
	stream.Userdata(0, recording.Markers...)
	stream.Launch(100, encode.Launch{Address: recording.Dispatches[0].Entry, Workgroup: [3]uint32{64, 2, 1}, Wave32: s.generation > 9})
	wave, time := stream.Start(200, record.Place{CU: s.cu}), int64(300)
	for _, category := range s.program {
		if s.cu == stream.Traced.CU {
			wave.Issue(time, category)
		}
		time += 40
	}
	wave.End(time)
	recording.Data = stream.Bytes()
	if s.generation == 9 {
		recording.Data = recording.Data[8:] // aqlprofile adds the header
	}
}

var buildAttdecode = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", programs, "../attdecode").CombinedOutput()
})

func TestAttdecodeReadsTheCapture(t *testing.T) {
	t.Parallel()
	_, err := kit.App()
	need(t, err)
	output, err := buildAttdecode()
	require.NoError(t, err, "%s", output)

	for _, target := range simgpu.Targets {
		t.Run(target, func(t *testing.T) {
			gpu := newSynthesizer(t, target, 1)
			r := newRig(t, simgpu.Config{Target: target, Fill: gpu.fill})
			out := r.trace("-k scale", "init load load queue 64 launch fill 1 launch scale 1 wait")
			assert.NotContains(t, out.stderr, "warning")
			r.assertAllSaved()

			check := func() {
				out := r.finish(exec.Command(filepath.Join(programs, "attdecode"), "--json", r.folder))
				require.Zero(t, out.status)
				var summary struct {
					Dispatches []struct {
						GPU     string
						Kernels []map[string]any
					}
				}
				require.NoError(t, json.Unmarshal([]byte(out.stdout), &summary))
				assert.Equal(t, target, summary.Dispatches[0].GPU)
				assert.Subset(t, summary.Dispatches[0].Kernels[0], map[string]any{
					"name": "void scale<float>(float*, int)", "code_object": 2.0,
					"instructions": float64(gpu.length), "unresolved_instructions": 0.0,
				})
			}
			check()
			// AMD's tools have only the markers to go by.
			require.NoError(t, os.Remove(filepath.Join(r.folder, manifest.FileName(fmt.Sprint(r.manifest().PID)))))
			check()
		})
	}
}

func TestAKernelThatMissesTheTargetCUIsReported(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"gfx942", "gfx1200"} {
		r := newRig(t, simgpu.Config{Target: target, Fill: newSynthesizer(t, target, 0).fill})
		out := r.trace("", "start launch scale 1 wait")
		assert.Contains(t, out.stderr, "no wave reached target CU 1 in 1 trace, beginning with void scale<float>")
		assert.Contains(t, out.stderr, "--target-cu")
		assert.NotContains(t, r.trace("--occupancy-only", "start launch scale 1 wait").stderr, "warning")
	}
}
