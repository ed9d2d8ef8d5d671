package analysis_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/llvmtest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func runMemory(t *testing.T, trace *att.Trace) *analysis.Results {
	t.Helper()
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartMemory | analysis.PartRegisters})
	require.NoError(t, err)
	return r
}

// More gfx942 instructions.
var (
	v1IsThreadTimes128 = words{0x24020087}
	dsReadAtV1         = words{0xd86c0000, 0x02000001}
	s0IsFirstThread    = words{0x7e000500}
	isS0Zero           = words{0xbf068000}
	isZeroZero         = words{0xbf068080}
)

// restart begins the stream again, with another launch.
func (c *capture) restart(launch encode.Launch) {
	c.Stream = encode.New(c.generation)
	c.EnableMarkers(0)
	c.Load(0, 1, loadAddress, 0x10000)
	c.Launch(100, launch)
}

func (c *capture) launchWith(threads, ldsBytes, rsrc1 uint32) {
	c.restart(encode.Launch{Address: loadAddress + entry, Workgroup: [3]uint32{threads, 1, 1}, Rsrc1: rsrc1, Rsrc2: ldsBytes / 512 << 15})
}

func (c *capture) memory(t *testing.T) *analysis.Results {
	return runMemory(t, open(t, c.save(t, t.TempDir(), "t", 1), att.Options{}))
}

func TestMemoryScalesASampleToAllWaves(t *testing.T) {
	c := newCapture(9, 64, v1IsThreadTimes128, dsReadAtV1, sEnd)
	c.launchWith(64, 8192, 0)
	for i := range int64(10) {
		c.start(200+100*i, record.Place{}).run(valu, lds).end()
	}
	m := c.memory(t).Memory
	assert.Equal(t, analysis.ReplayChecks{WavesReplayed: 1, AddressesChecked: 1}, m.Checks)
	require.Len(t, m.LDS, 1)
	a := m.LDS[0]
	assert.Equal(t, analysis.Executions{Hits: 10, Replayed: 1, KnownShare: 1, Known: 10}, a.Executions)
	assert.Equal(t, []any{int64(640), int64(20), 32.0, analysis.RuleMeasured}, []any{a.Cycles, a.IdealCycles, *a.Conflict(), a.Rule})
	assert.Equal(t, analysis.LaneAccess{Lane: 3, Address: 384}, a.Example[3])
	assert.Empty(t, a.Remedy, "nothing is seen to write the buffer")
}

func TestMemoryReportsNothingFromAWaveThatFailsACheck(t *testing.T) {
	for name, c := range map[string]struct {
		ldsBytes uint32
		branch   record.Category
		want     analysis.ReplayChecks
	}{
		"address": {4096, jump, analysis.ReplayChecks{WavesRejected: 1, BranchesChecked: 1, AddressesChecked: 1, AddressesOutside: 1}},
		"branch":  {8192, next, analysis.ReplayChecks{WavesRejected: 1, BranchesChecked: 1, BranchesWrong: 1, AddressesChecked: 1}},
	} {
		capture := newCapture(9, 64, v1IsThreadTimes128, dsReadAtV1, isZeroZero, branch(0), sEnd)
		capture.launchWith(64, c.ldsBytes, 0)
		capture.start(200, record.Place{}).run(valu, lds, salu, c.branch).end()
		m := capture.memory(t).Memory
		assert.Equal(t, c.want, m.Checks, name)
		assert.Equal(t, analysis.Executions{Hits: 1}, m.LDS[0].Executions, name)
		assert.Nil(t, m.LDS[0].Passes, name)
	}
}

func TestAWavesPathSettlesItsPosition(t *testing.T) {
	c := newCapture(9, 128, s0IsFirstThread, isS0Zero, branch(1), sMov, sEnd)
	c.start(200, record.Place{}).run(valu, salu, next, salu).end()
	c.start(204, record.Place{SIMD: 1}).run(valu, salu, jump).end()
	assert.Equal(t, analysis.ReplayChecks{WavesReplayed: 2, WavesMoved: 2, BranchesChecked: 2}, c.memory(t).Memory.Checks)
}

func TestAKernelThatUsesYNeedsTheWorkgroupsSize(t *testing.T) {
	v1IsY, v1Times128 := words{0xd1c80001, 0x02291500}, words{0x24020287}
	c := newCapture(9, 0, v1IsY, v1Times128, dsReadAtV1, sEnd)
	c.start(200, record.Place{}).run(valu, valu, lds).end()
	trace := open(t, c.save(t, t.TempDir(), "t", 1), att.Options{})
	m := runMemory(t, trace).Memory
	assert.Equal(t, "unknown", m.Samples[0].Workgroup)
	assert.Nil(t, m.LDS[0].Conflict())
	r, err := analysis.Run(t.Context(), trace, analysis.Options{Parts: analysis.PartMemory, Workgroup: [3]uint32{8, 8, 1}})
	require.NoError(t, err)
	assert.Equal(t, "given", r.Memory.Samples[0].Workgroup)
	assert.Equal(t, new(4.0), r.Memory.LDS[0].Conflict())
}

func TestWhatOneMoreWaveTakes(t *testing.T) {
	v134IsZero := words{0x7f0c0280}
	for _, c := range []struct {
		vgprs, ldsBytes uint32
		want            *analysis.NextWave
	}{
		{136, 0, &analysis.NextWave{WavesNow: 3, Waves: 4, FreeVGPRs: 7, MaxVGPRs: 128}},
		{136, 40960, &analysis.NextWave{WavesNow: 1, Waves: 2, FreeLDSBytes: 8192, MaxVGPRs: 136}},
		{136, 20480, &analysis.NextWave{WavesNow: 3, Waves: 4, FreeVGPRs: 7, FreeLDSBytes: 4096, MaxVGPRs: 128}},
		{64, 0, nil},
	} {
		capture := newCapture(9, 256, v134IsZero, sEnd)
		capture.launchWith(256, c.ldsBytes, c.vgprs/8-1)
		capture.start(200, record.Place{}).run(valu).end()
		assert.Equal(t, c.want, capture.memory(t).Registers.Kernels[0].Next, "%+v", c)
	}
}

// A synthetic trace of a compiled kernel, whose stride is an argument.
func TestArgumentsGiveGlobalStrides(t *testing.T) {
	for _, preload := range []string{"", " -mllvm -amdgpu-kernarg-preload-count=2"} {
		dir, source := t.TempDir(), filepath.Join(t.TempDir(), "k.cl")
		require.NoError(t, os.WriteFile(source, []byte(
			"kernel void column(global float *out, int pitch) { out[(int)__builtin_amdgcn_workitem_id_x() * pitch] = 1; }"), 0o600))
		path := filepath.Join(dir, "t_gfx942_code_object_id_1.out")
		llvmtest.OpenCL(t, source, "gfx942"+preload, path)
		object, err := addresstable.Open(path)
		require.NoError(t, err)
		k := object.Kernels()[0]
		require.Equal(t, preload != "", k.PreloadsArguments)
		if k.PreloadsArguments {
			k.Entry += 256
		}
		c := &capture{generation: 9}
		c.restart(encode.Launch{Address: loadAddress + k.Entry, Workgroup: [3]uint32{64, 1, 1}})
		wave := c.start(200, record.Place{})
		for _, inst := range object.Instructions(k.Entry, k.End) {
			if !inst.Traits.Has(isa.EndProgram) {
				wave.run(map[isa.Class]record.Category{
					isa.ClassVALU: valu, isa.ClassSALU: salu, isa.ClassSMEM: smem, isa.ClassVMEM: flat, isa.ClassImmed: record.CategoryImmed,
				}[inst.Class])
			}
		}
		wave.end()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "t_1_shader_engine_0_1.att"), c.Bytes(), 0o600))

		trace := open(t, dir, att.Options{})
		assert.Nil(t, runMemory(t, trace).Memory.Global[0].Lines)
		arguments := elftest.Pack(binary.LittleEndian.AppendUint64(nil, 0x7f00_0000_0040), uint32(8))
		trace.Dispatches()[0].Launches = []att.Launch{{Symbol: "column.kd", Arguments: string(arguments)}}
		m := runMemory(t, trace).Memory
		require.True(t, m.Samples[0].Arguments)
		a := m.Global[0]
		require.NotNil(t, a.Lines)
		// The 2 KiB that the lanes span start half way into a line.
		assert.Equal(t, []any{int64(32), 17.0, 2.0, 64.0, false}, []any{*a.Stride, *a.Lines, *a.IdealLines, *a.ActiveLanes, a.AlignmentAssumed})
	}
}

func checkRealMemory(t *testing.T, dir string) *analysis.Memory {
	r := runMemory(t, open(t, dir, att.Options{Jobs: 1}))
	m := r.Memory
	var hits, known int64
	for _, a := range m.LDS {
		hits, known = hits+a.Hits, known+a.Known
		assert.GreaterOrEqual(t, a.Cycles, a.IdealCycles)
	}
	for _, a := range m.Global {
		assert.True(t, a.Lines == nil || *a.Lines >= *a.IdealLines, a.Text)
	}
	assert.Zero(t, m.Checks.BranchesWrong)
	assert.Zero(t, m.Checks.WavesMoved)
	// Those captures run every opcode once, in a workgroup that has no LDS.
	if !strings.HasSuffix(dir, "odd-encodings") {
		assert.Zero(t, m.Checks.AddressesOutside)
		assert.Equal(t, hits, known)
	}
	for _, k := range r.Registers.Kernels {
		if k.Peak != nil && k.AllocatedVGPRs != nil {
			assert.LessOrEqual(t, *k.PeakVector, *k.AllocatedVGPRs, k.Name)
		}
		if k.Peak != nil {
			assert.LessOrEqual(t, *k.PeakVector, *k.UsedVGPRs+*k.UsedAGPRs, k.Name)
		}
	}
	return m
}

func TestMemoryOfEveryCapture(t *testing.T) {
	for _, dir := range corpus.Glob(t, "gfx*") {
		if filepath.Base(dir) != "gfx9-damaged" { // nothing in it can be decoded
			t.Run(filepath.Base(dir), func(t *testing.T) { checkRealMemory(t, dir) })
		}
	}
}

func TestMemoryIsTheSameForAnyJobs(t *testing.T) {
	var results [2][]byte
	for i, jobs := range []int{1, 4} {
		var err error
		results[i], err = json.Marshal(runMemory(t, open(t, corpus.Case(t, "gfx950-counters-32se"), att.Options{Jobs: jobs})))
		require.NoError(t, err)
	}
	assert.JSONEq(t, string(results[0]), string(results[1]))
}

func TestConflictsOfRealKernels(t *testing.T) {
	for name, want := range map[string]map[string]float64{
		"attention": {"ds_read_b128": 2}, "moe-gemm": {"ds_read_b128": 1}, "preshuffle-gemm-v2": {"ds_read_b128": 1},
		"bf16-spills": {"ds_read_b64": 1, "ds_write_b64": 1}, "bf16-128x128": {"ds_read_b64": 1, "ds_write_b64": 1},
		"fp4-1-original": {"ds_read_u8": 1}, "paged-attention": nil, "softmax": {"ds_read_b32": 1}, "splitk-gemm": {"ds_read_b128": 1},
	} {
		t.Run(name, func(t *testing.T) {
			seen := map[string]float64{}
			for _, a := range checkRealMemory(t, corpus.Kernel(t, name)).LDS {
				if mnemonic := strings.Fields(a.Text)[0]; want[mnemonic] != 0 {
					seen[mnemonic] = max(seen[mnemonic], *a.Conflict())
					assert.Equal(t, want[mnemonic], *a.Conflict(), "%#x %s", a.PC, a.Text)
					assert.Equal(t, want[mnemonic] > 1, a.Remedy != "")
				}
			}
			assert.Equal(t, fmt.Sprint(want), fmt.Sprint(seen))
		})
	}
}
