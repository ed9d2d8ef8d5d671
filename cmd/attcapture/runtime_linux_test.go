package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func TestEveryTargetYieldsWhatTheGPURecorded(t *testing.T) {
	t.Parallel()
	for _, target := range simgpu.Targets {
		t.Run(target, func(t *testing.T) {
			r := newRig(t, simgpu.Config{Target: target})
			out := r.trace("--engine-mask all --target-cu 2", "start launch fill 2 launch scale 2 wait destroy shutdown")
			assert.Contains(t, out.stderr, "saved 2 traces")
			assert.Contains(t, out.stderr, "next, run: attdecode "+r.folder)
			assert.Equal(t, []string{"fill#1", "scale#1"}, r.traced())
			r.assertAllSaved()

			m := r.manifest()
			agent, object, trace := m.Agents[0], m.CodeObjects[0], m.Traces[1]
			assert.Equal(t, r.read(r.kernels), r.read(object.File))
			assert.Equal(t, fmt.Sprintf("%d_%s_code_object_id_1.out", m.PID, target), object.File)
			assert.Equal(t, fmt.Sprintf("%d_%d_shader_engine_1_3.att", m.PID, agent.Handle), trace.Streams[1].File)
			assert.Len(t, trace.Streams, agent.Engines)
			assert.Equal(t, manifest.Dispatch{
				ID: 3, Kernel: "void scale<float>(float*, int)", Symbol: simgpu.Scale, CodeObject: 1, Iteration: 1,
				Grid: [3]uint32{4096, 6, 5}, Workgroup: [3]uint32{64, 2, 1}, LDSBytes: 512, ScratchBytes: 16,
			}, trace.Dispatches[0])

			for _, recording := range r.machine.Log().Recordings {
				assert.Equal(t, trace.Streams[0].Capacity, recording.Capacity)
				// On gfx9, newer aqlprofile sends the two words that enable markers to the last engine only.
				enabled := slices.Equal(recording.Markers[:2], []uint32{0x434f5200, 0x80201})
				assert.True(t, enabled || recording.Engine < agent.Engines-1)
				assert.Equal(t, markerWords(object, true), recording.Markers[map[bool]int{true: 2}[enabled]:])
				require.Len(t, recording.Dispatches, 1)
				assert.Less(t, recording.Dispatches[0].Entry-object.LoadAddress, object.LoadSize)
			}
		})
	}
}

func markerWords(object manifest.CodeObject, fromStart bool) []uint32 {
	last := uint32(object.ID << 2)
	if fromStart {
		last |= 2
	}
	return []uint32{0x204, uint32(object.LoadAddress), 0x304, uint32(object.LoadAddress >> 32), 0x104, uint32(object.LoadSize), 0x404, 0, 4, last}
}

func TestManifestDescribesTheAgentAndCounters(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("--counters SQ_WAVES,sq_insts_mfma:0x3,300 --counter-period 4 --buffer-size 16M", "start launch fill 1 wait")
	m := r.manifest()
	assert.Equal(t, manifest.Settings{EngineMask: 1, TargetCU: 1, SIMDSelect: 0xf, BufferBytes: 16 << 20, ConsecutiveKernels: 1, CounterPeriod: 4}, m.Settings)
	assert.Equal(t, []manifest.Agent{{
		Handle: uint64(m.PID) * 100, Name: "gfx942", Product: "Simulated GPU", PCIAddress: "0000:03:00.0", ComputeUnits: 304, SIMDsPerCU: 4,
		Engines: 32, XCDs: 8, WavesPerSIMD: 8, WaveSize: 64, LDSBytes: 64 << 10, MaxClockMHz: 2100,
		Counters: []manifest.Counter{{Name: "SQ_WAVES", Event: 4, SIMDMask: 0xf}, {Name: "SQ_INSTS_MFMA", Event: 56, SIMDMask: 3}, {Name: "SQ_EVENT_300", Event: 300, SIMDMask: 0xf}},
	}}, m.Agents)
	assert.Equal(t, r.app, m.Command[0])
	assert.EqualValues(t, 16_519_168, m.Traces[0].Streams[0].Capacity)

	const firstSelect = 0xd9c0
	registers := r.machine.Log().Recordings[0].Registers
	assert.Equal(t, []uint32{0xf<<24 | 4, 3<<24 | 56, 0xf<<24 | 300}, []uint32{registers[firstSelect], registers[firstSelect+1], registers[firstSelect+2]})
}

func TestPacketsAroundADispatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("--target-cu 1", "init load load queue 64 launch fill 2 wait")
	log := r.machine.Log()
	assert.Equal(t, []string{
		"commands 0000", "barrier 1503", "barrier 1503", "start 0100", "marker 0000",
		"dispatch 1502", "stop 0100", "barrier 1503", "barrier 1503", "dispatch 1402",
	}, log.Packets[log.Recordings[0].Queue])
}

func TestHIPWithAGraph(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"gfx942", "gfx1100"} {
		t.Run(target, func(t *testing.T) {
			r := newRig(t, simgpu.Config{Target: target, LargeBAR: true})
			program, err := kit.HIPApp()
			need(t, err)
			program, err = r.machine.Install(program)
			require.NoError(t, err)
			out := r.run(r.arguments("--iterations all", program, r.kernels, simgpu.Scale, simgpu.Offset)...)
			require.Zero(t, out.status)
			assert.Equal(t, []string{"__amd_rocclr_fillBufferAligned#1", "scale#1", "offset#1", "offset#2", "offset#3", "offset#4", "offset#5", "offset#6"}, r.traced())
			assert.Equal(t, [3]uint32{192, 1, 1}, r.manifest().Traces[7].Dispatches[0].Grid)
			assert.EqualValues(t, "\x04\x00\x00\x00", r.manifest().Traces[7].Dispatches[0].Arguments[8:], "a pointer, then the count of the program's own arguments")
			r.assertAllSaved()
		})
	}
}

func TestFourQueuesOverflowingSmallRings(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("--iterations all", "init load queue 64 queue 64 queue 64 queue 64 everywhere fill 50 wait")
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprint("fill#", i+1))
	}
	assert.ElementsMatch(t, want, r.traced())
	r.assertAllSaved()
	for _, recording := range r.machine.Log().Recordings {
		assert.Len(t, recording.Dispatches, 1)
	}
}

func TestMoreCodeObjectsThanRingSlots(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("-i all", "init "+strings.Repeat("load ", 150)+"queue 64 launch fill 2 wait")
	r.assertAllSaved()
	assert.Len(t, r.manifest().Traces[1].CodeObjects, 150)
	assert.Len(t, r.machine.Log().Recordings[1].Markers, 2+150*10)
}

func TestTurnsFollowArrivalNotSubmission(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("", "start hold launch fill 1 queue 64 launch offset 1 release wait")
	assert.Equal(t, []string{"offset#1", "fill#1"}, r.traced())
}

func TestSelection(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"-k scale<float>":            {"scale#1"},
		"-k ^fill$ -k offset -i 2,4": {"fill#2", "fill#4", "offset#2"},
		"-x fill|offset -i 2-":       {"scale#2", "scale#3"},
		"--att --kernel-include-regex f --kernel-exclude-regex scale|offset --kernel-iteration-range [1,[3-4]]": {"fill#1", "fill#3", "fill#4"},
	} {
		r := newRig(t, simgpu.Config{})
		r.trace(flags, "start launch fill 5 launch scale 3 launch offset 2 wait")
		assert.Equal(t, want, r.traced(), flags)
	}
}

func TestUnloadedCodeLeavesLaterTraces(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("", "start launch fill 1 wait unload load launch fill 1 wait")
	m := r.manifest()
	assert.Equal(t, []string{"fill#1", "fill#1"}, r.traced())
	assert.Equal(t, []uint64{2}, m.Traces[1].CodeObjects)
	assert.EqualValues(t, 2, m.Traces[1].Dispatches[0].CodeObject)
	assert.Equal(t, markerWords(m.CodeObjects[1], true), r.machine.Log().Recordings[1].Markers[2:])
}

func TestSeveralGPUs(t *testing.T) {
	t.Parallel()
	const script = "start gpu 1 load queue 64 everywhere fill 2 wait"
	r := newRig(t, simgpu.Config{GPUs: 2})
	r.trace("-i all", script)
	r.assertAllSaved()
	m := r.manifest()
	require.Len(t, m.Traces, 4)
	for _, trace := range m.Traces {
		require.Len(t, trace.CodeObjects, 1)
		assert.Equal(t, trace.Agent, m.CodeObject(trace.CodeObjects[0]).Agent)
	}

	r = newRig(t, simgpu.Config{GPUs: 2})
	r.trace("--gpu 1", script)
	r.assertAllSaved()
	m = r.manifest()
	assert.Len(t, m.CodeObjects, 1)
	assert.Equal(t, "0000:04:00.0", m.Agent(m.Traces[0].Agent).PCIAddress)
}

// The rig fails any test in which two traces overlap on a GPU.
func TestProcessesTakeTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	program := r.script("start launch fill 30 wait")
	other := r.command(r.arguments("-i all", program...)...)
	require.NoError(t, other.Start())
	out := r.run(r.arguments("-i all", slices.Concat([]string{"sh", "-c", `"$@" & "$@"; wait`, "sh"}, program)...)...)
	require.NoError(t, other.Wait())
	assert.Contains(t, out.stderr, "saved 60 traces")
	assert.Len(t, r.manifests(), 3)
	r.assertAllSaved()
}

// slow makes each dispatch outlast several rounds of the command processor.
func slow() func(simgpu.Dispatch) bool {
	asked := map[simgpu.Queue]int{}
	return func(d simgpu.Dispatch) bool {
		asked[d.Queue]++
		return asked[d.Queue]%10 == 0
	}
}

func TestSerializeAllKeepsOtherKernelsOut(t *testing.T) {
	t.Parallel()
	for flags, alone := range map[string]bool{"--serialize-all": true, "": false} {
		r := newRig(t, simgpu.Config{Finished: slow()})
		r.trace("-k fill -i all "+flags, "start hold launch offset 200 queue 1024 hold launch fill 10 queue 64 release wait")
		require.Len(t, r.traced(), 10)
		assert.Equal(t, alone, !slices.ContainsFunc(r.machine.Log().Recordings, func(r simgpu.Recording) bool { return len(r.Dispatches) > 1 }), flags)
	}
}

func TestConsecutiveKernels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, flags, script string
		want                []string
		short               bool
	}{
		{"plain", "", "launch fill 1 launch scale 1 launch fill 4 wait", []string{"scale#1 fill#2 fill#3"}, false},
		{"waits in between", "", "launch scale 1 wait launch fill 1 wait launch fill 1 wait quit 0", []string{"scale#1 fill#1 fill#2"}, false},
		{"a match restarts the count", "-i all", "launch scale 1 launch fill 1 launch scale 1 launch fill 3 launch scale 1 launch fill 2 wait", []string{"scale#1 fill#1 scale#2 fill#2 fill#3", "scale#3 fill#5 fill#6"}, false},
		{"serialised", "--serialize-all", "launch fill 1 launch scale 1 launch fill 4 wait", []string{"scale#1 fill#2 fill#3"}, false},
		{"exit", "", "launch scale 1 launch fill 1 wait", []string{"scale#1 fill#1"}, true},
		{"queue destroyed", "", "launch scale 1 wait destroy quit 0", []string{"scale#1"}, true},
		{"code unloaded", "", "launch scale 1 wait unload load launch scale 3 wait", []string{"scale#1", "scale#1 scale#2 scale#3"}, true},
		{"idle", "-i 1-2", "launch scale 1 wait queue 64 launch scale 3 wait", []string{"scale#1", "scale#2 scale#3 scale#4"}, true},
		{"depends on a waiting queue", "-i 1-2", "launch scale 1 wait hold launch fill 2 queue 64 launch scale 3 release wait", []string{"scale#1", "scale#2 scale#3 scale#4"}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simgpu.Config{Target: "gfx1100"})
			out := r.trace("-k scale --consecutive-kernels 3 "+c.flags, "start "+c.script)
			assert.Equal(t, c.want, r.traced())
			assert.Equal(t, c.short, strings.Contains(out.stderr, "lower --consecutive-kernels"))
			r.assertAllSaved()
			for i, trace := range r.manifest().Traces {
				recordings := r.machine.Log().Recordings
				assert.GreaterOrEqual(t, len(recordings[i].Dispatches), len(trace.Dispatches), "the queue lets its waves be traced")
			}
		})
	}
}

func TestCodeLoadedDuringATraceIsAnnounced(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	r.trace("-k scale --consecutive-kernels 2", "start launch scale 1 wait load launch fill 1 wait")
	objects := r.manifest().CodeObjects
	assert.Equal(t, append(markerWords(objects[0], true), markerWords(objects[1], false)...), r.machine.Log().Recordings[0].Markers[2:])
}

func TestKernelArguments(t *testing.T) {
	t.Parallel()
	const script = "start arguments pointer.int!beyond launch fill 1 wait hide launch offset 1 wait"
	for flags, want := range map[string]manifest.Bytes{"": "pointer.int!", "--no-arguments": ""} {
		r := newRig(t, simgpu.Config{})
		r.trace(flags, script)
		traces := r.manifest().Traces
		assert.Equal(t, want, traces[0].Dispatches[0].Arguments)
		assert.Empty(t, traces[1].Dispatches[0].Arguments, "the CPU cannot read them")
	}
}

func TestListKernels(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	const script = "start launch fill 2 launch scale 3 wait say hello "
	out := r.run(r.arguments("--list-kernels", r.script(script+"crash")...)...)
	assert.Equal(t, "hello\nLAUNCHES  KERNEL\n       3  void scale<float>(float*, int)\n       2  fill\n", out.stdout)
	out = r.trace("--list-kernels --json -k fill", script)
	assert.JSONEq(t, `[{"name": "fill", "symbol": "fill", "selected": true, "launches": 2, "traced": 0}]`, out.stdout)
	assert.Empty(t, r.machine.Log().Recordings)
	assert.NoDirExists(t, r.folder)
}

func TestCompiledToolAndVerboseLog(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{})
	out := r.trace("--compile-tool --verbose", "start launch fill 1 wait")
	r.assertAllSaved()
	for _, fact := range []string{"libhsa-runtime64", "amd_major=2", "msg=aqlprofile", "device_pool=", "msg=parameter", "intercept a queue", "control="} {
		assert.Contains(t, out.stderr, fact)
	}
}
