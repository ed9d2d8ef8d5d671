// Package gfx1250test makes a synthetic gfx1250 capture of a compiled kernel, whose
// timing is made up so that tests know the right answers.
package gfx1250test

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

//go:embed scaled_gemm.hsaco
var image []byte

// The capture has Waves instruction-traced waves, of one workgroup, that each go
// through the kernel's loop Trips times.
const Waves, Trips = 2, 10

// Stalls has the stall of each wait that has one, by mnemonic.
var Stalls = map[string]int64{"s_wait_tensorcnt": 300, "s_wait_asynccnt": 50, "s_wait_xcnt": 37, "s_barrier_wait": 20}

// Write returns a new folder with the stream and its code object.
func Write(t testing.TB) string {
	const base = 0x7f00_0000_0000
	object, err := addresstable.New("scaled_gemm.hsaco", image)
	require.NoError(t, err)
	kernel := object.Kernels()[0]

	s := encode.NewGfx1250()
	s.EnableMarkers(0)
	s.Load(0, 1, base, object.LoadSize())
	ldsField := uint32(kernel.LDSBytes+2047) / 2048 << 15
	s.Launch(10, encode.Launch{Address: base + kernel.Entry, Workgroup: [3]uint32{256, 1, 1}, Rsrc1: kernel.Rsrc1, Rsrc2: kernel.Rsrc2 | ldsField})
	for slot := range uint8(Waves) {
		begin := 100 + 150*int64(slot)
		end := play(t, s.Start(begin, record.Place{Slot: slot}), begin+10, object, kernel.Entry)
		for simd := uint8(1); simd < 4; simd++ {
			s.Start(begin, record.Place{SIMD: simd, Slot: slot}).End(end)
		}
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "synthetic_1_shader_engine_0_1.att"), s.Bytes(), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "synthetic_gfx1250_code_object_id_1.out"), image, 0o666))
	return dir
}

var categories = map[isa.Class]record.Category{
	isa.ClassSMEM: record.CategorySMEM, isa.ClassSALU: record.CategorySALU, isa.ClassVMEM: record.CategoryVMEM,
	isa.ClassLDS: record.CategoryLDS, isa.ClassVALU: record.CategoryVALU, isa.ClassImmed: record.CategoryImmed,
}

// play runs a wave from pc to its end, and returns the time of that.
func play(t testing.TB, w encode.Wave, time int64, object *addresstable.Object, pc uint64) int64 {
	const opSignal, opTensor, opWMMA8, opScaleLoad = 122, 171, 178, 183
	for trips := 1; ; time++ {
		inst, ok := object.Inst(pc)
		require.True(t, ok, "no code at %#x", pc)
		target, _ := inst.BranchTarget(pc)
		pc += uint64(inst.Size)
		switch {
		case inst.Traits.Has(isa.EndProgram):
			w.End(time + 4)
			return time + 4
		case inst.Class == isa.ClassSilent:
			time--
		case inst.Class == isa.ClassBranch && trips < Trips:
			w.Issue(time, record.CategoryJump)
			pc, trips = target, trips+1
		case inst.Class == isa.ClassBranch:
			w.Issue(time, record.CategoryNext)
		case inst.Traits.Has(isa.ScaledMatrix):
			w.Op(time, opScaleLoad)
			w.Op(time+1, opWMMA8)
			time += 8
		case inst.Traits.Has(isa.BarrierSignal):
			w.Op(time, opSignal)
		case inst.Mnemonic() == "tensor_load_to_lds":
			w.Op(time, opTensor)
		default:
			time += Stalls[inst.Mnemonic()]
			w.Issue(time, categories[inst.Class])
		}
	}
}
