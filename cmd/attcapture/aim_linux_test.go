package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/testkit/simgpu"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// placedWave is a wave that every launch has.
type placedWave struct {
	engine int
	place  record.Place
	cycles int64
}

// synthesize makes a stream of what an engine saw of waves that each run the same
// instructions, spread over their lives.
func synthesize(target string, recording *simgpu.Recording, program []record.Category, waves ...placedWave) {
	generation := generations[target]
	stream := encode.New(generation)
	stream.Traced = record.Place{CU: recording.TargetCU, SIMD: recording.SIMD}
	stream.Userdata(0, recording.Markers...)
	time := int64(200)
	for _, dispatch := range recording.Dispatches {
		stream.Launch(time, encode.Launch{Address: dispatch.Entry, Workgroup: [3]uint32{64, 2, 1}, Wave32: generation > 9})
		for _, w := range waves {
			if w.engine != recording.Engine {
				continue
			}
			wave := stream.Start(time+100, w.place)
			traced := w.place.SA == 0 && w.place.CU == recording.TargetCU && (generation == 9 || w.place.SIMD == recording.SIMD)
			for i, category := range program {
				if traced {
					wave.Issue(time+140+40*int64(i), category)
				}
			}
			time += 200 + 40*int64(len(program)) + w.cycles
			wave.End(time)
		}
		time += 200
	}
	recording.Data = stream.Bytes()
	if generation == 9 {
		recording.Data = recording.Data[8:] // aqlprofile adds the header
	}
}

// aims lists each trace's launch and target, as the GPU was programmed.
func (r *rig) aims() (aims []string) {
	recordings := r.machine.Log().Recordings
	for i, trace := range r.manifest().Traces {
		first := recordings[0]
		assert.EqualValues(r, first.TargetCU, *trace.TargetCU)
		assert.Len(r, first.Dispatches, 1)
		aims = append(aims, fmt.Sprintf("%s CU %d.%d x%d", r.traced()[i], first.TargetCU, first.SIMD, len(trace.Streams)))
		recordings = recordings[len(trace.Streams):]
	}
	return aims
}

func TestAKernelThatMissesIsAimedAt(t *testing.T) {
	t.Parallel()
	const long, async = 40000, "launch fill 6 wait"
	on := func(engine int, cu, simd uint8, cycles int64) placedWave {
		return placedWave{engine, record.Place{CU: cu, SIMD: simd}, cycles}
	}
	elsewhere := []placedWave{on(0, 3, 2, long)}
	for _, c := range []struct {
		name, target, flags, script string
		waves                       []placedWave
		want                        []string
		says                        string // empty if there is to be no warning
	}{
		{"hit", "gfx90a", "", async, []placedWave{on(0, 1, 2, long/4), on(0, 3, 0, long)}, []string{"fill#1 CU 1.0 x1"}, ""},
		{"miss", "gfx90a", "", async, elsewhere, []string{"fill#1 CU 1.0 x1", "fill#2 CU 3.0 x1"}, ""},
		{"one by one", "gfx90a", "", "launch fill 1 wait launch fill 1 wait launch fill 1 wait", elsewhere, []string{"fill#1 CU 1.0 x1", "fill#2 CU 3.0 x1"}, ""},
		{"serialised", "gfx90a", "--serialize-all", async, elsewhere, []string{"fill#1 CU 1.0 x1", "fill#2 CU 3.0 x1"}, ""},
		{"later picks", "gfx90a", "-i 1,2,6", async, elsewhere, []string{"fill#1 CU 1.0 x1", "fill#2 CU 3.0 x1", "fill#6 CU 3.0 x1"}, ""},
		{"early exit", "gfx90a", "", async, []placedWave{on(0, 1, 0, 0), on(0, 5, 0, long)}, []string{"fill#1 CU 1.0 x1", "fill#2 CU 5.0 x1"}, ""},
		{"other engine", "gfx90a", "", async, []placedWave{on(6, 4, 0, long)}, []string{"fill#1 CU 1.0 x1", "fill#2 CU 1.0 x8", "fill#3 CU 4.0 x8"}, ""},
		{"other SIMD", "gfx1100", "", async, []placedWave{on(0, 1, 3, long)}, []string{"fill#1 CU 1.0 x1", "fill#2 CU 1.3 x1"}, ""},
		{"Radeon", "gfx1200", "", async, elsewhere, []string{"fill#1 CU 1.0 x1", "fill#2 CU 3.2 x1"}, ""},
		{"fixed SIMD", "gfx1200", "--simd-select 1", async, append(elsewhere, on(0, 2, 1, long/2)), []string{"fill#1 CU 1.1 x1", "fill#2 CU 2.1 x1"}, ""},
		{"fixed CU", "gfx90a", "--target-cu 1", async, elsewhere, []string{"fill#1 CU 1.0 x1"}, "no wave reached target CU 1"},
		{"fixed engine", "gfx90a", "--engine-mask 1", async, []placedWave{on(6, 4, 0, long)}, []string{"fill#1 CU 1.0 x1"}, "no wave reached"},
		{"nowhere", "gfx90a", "", async, nil, []string{"fill#1 CU 1.0 x1", "fill#2 CU 1.0 x8"}, "no wave reached"},
		{"no second launch", "gfx90a", "", "launch fill 1 wait", []placedWave{on(0, 1, 0, 0), on(0, 5, 0, long)}, []string{"fill#1 CU 1.0 x1"}, "exited early on target CU 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, simgpu.Config{Target: c.target, Fill: func(recording *simgpu.Recording) {
				synthesize(c.target, recording, []record.Category{record.CategoryVALU}, c.waves...)
			}})
			out := r.trace(c.flags, "start "+c.script)
			assert.Equal(t, c.want, r.aims())
			r.assertAllSaved()
			if c.says == "" {
				assert.NotContains(t, out.stderr, "warning")
			}
			assert.Contains(t, out.stderr, c.says)
			if len(c.want) > 1 {
				assert.Contains(t, out.stderr, "note: after a kernel missed the target")
			}
		})
	}
}

func TestUnitsThatExistAreChosen(t *testing.T) {
	t.Parallel()
	noEngine0 := func(engine, _ int) bool { return engine == 0 }
	firstFour := func(engine, cu int) bool { return engine == 0 && cu < 4 }
	for _, c := range []struct {
		target, flags string
		fusedOff      func(engine, cu int) bool
		engine, cu    int
		says          string
	}{
		{"gfx1100", "", noEngine0, 1, 1, "is traced on WGP 1, SIMD 0 of engine 1"},
		{"gfx1100", "", firstFour, 0, 2, "is traced on WGP 2"},
		{"gfx90a", "", firstFour, 0, 4, "is traced on CU 4 of engine 0"},
		{"gfx90a", "--target-cu 1", firstFour, 1, 1, "is traced on CU 1 of engine 1"},
		{"gfx90a", "--target-cu 1 --engine-mask 1", firstFour, 0, 1, "lists no CU 1 on engine 0"},
		{"gfx90a", "", func(_, cu int) bool { return cu == 0 }, 0, 1, "saved 1 trace"},
	} {
		r := newRig(t, simgpu.Config{Target: c.target, FusedOff: c.fusedOff})
		assert.Contains(t, r.trace(c.flags, oneLaunch).stderr, c.says)
		recording := r.machine.Log().Recordings[0]
		assert.Equal(t, []int{c.engine, c.cu}, []int{recording.Engine, int(recording.TargetCU)}, c.says)
		assert.Equal(t, c.cu, r.manifest().Settings.TargetCU)
	}
}
