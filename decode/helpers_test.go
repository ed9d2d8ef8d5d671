package decode_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/testkit/batchtest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Synthetic streams run one code object, loaded at base.
const (
	objectID = 7
	base     = 0x7f00_0000_0000
	entry    = 0x100
)

var (
	generations = []int{9, 10, 11, 12}
	targets     = map[int]isa.Target{9: isa.GFX950, 10: isa.GFX1030, 11: isa.GFX1100, 12: isa.GFX1200}
	slot0       = record.Place{}
	slot1       = record.Place{Slot: 1}
	elsewhere   = record.Place{CU: 3, SIMD: 2, Slot: 4}
)

// Short names for the tables of expectations.
const (
	salu, smem, valu, vmem = record.CategorySALU, record.CategorySMEM, record.CategoryVALU, record.CategoryVMEM
	lds, flat, jump, next  = record.CategoryLDS, record.CategoryFLAT, record.CategoryJump, record.CategoryNext
	immed, message         = record.CategoryImmed, record.CategoryMessage
)

func eachGeneration(t *testing.T, list []int, test func(t *testing.T, generation int)) {
	for _, generation := range list {
		t.Run(fmt.Sprint("gfx", generation), func(t *testing.T) { test(t, generation) })
	}
}

// launched returns a stream in which the kernel at entry has been launched.
func launched(generation int) *encode.Stream { return launchIn(encode.New(generation)) }

func launchIn(s *encode.Stream) *encode.Stream {
	s.EnableMarkers(0)
	s.Load(0, objectID, base, 1<<20)
	s.Launch(0, encode.Launch{Address: base + entry})
	return s
}

// program lays out instructions from entry on, 4 bytes each.
func program(t testing.TB, generation int, lines ...string) decode.Options {
	return programFor(t, targets[generation], lines...)
}

func programFor(t testing.TB, target isa.Target, lines ...string) decode.Options {
	insts := make([]isa.Inst, len(lines))
	for i, line := range lines {
		var err error
		insts[i], err = isa.Parse(line, 4, isa.Mode{Target: target})
		require.NoError(t, err, line)
	}
	return decode.Options{ReadInst: func(a record.Address) (isa.Inst, bool) {
		if index := (a.PC - entry) / 4; a.CodeObject == objectID && index < uint64(len(insts)) {
			return insts[index], true
		}
		return isa.Inst{}, false
	}}
}

// A result is a whole stream's records: one batch, with each wave in one part.
type result struct{ batchtest.Stream }

func collect(r io.Reader, options decode.Options) (*result, error) {
	d, err := decode.New(r, options)
	if err != nil {
		return nil, err
	}
	return drain(d)
}

func drain(d *decode.Decoder) (*result, error) {
	all := new(result)
	for {
		b, err := d.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		if err := all.Add(b); err != nil {
			return nil, err
		}
	}
}

func decodeBytes(t testing.TB, stream []byte, options decode.Options) *result {
	t.Helper()
	r, err := collect(bytes.NewReader(stream), options)
	require.NoError(t, err)
	return r
}

// lines returns the line of the program that each instruction of a wave ran, or -1.
func (r *result) lines(wave int) (lines []int) {
	for _, inst := range r.Waves[wave].Instructions {
		line := -1
		if inst.Code != 0 {
			line = int(r.Code[inst.Code].Address.PC-entry) / 4
		}
		lines = append(lines, line)
	}
	return lines
}

// timings words a wave's instructions as "category time stall duration".
func (r *result) timings(wave int) (list []string) {
	for _, inst := range r.Waves[wave].Instructions {
		list = append(list, fmt.Sprint(inst.Category, " ", inst.Time, " ", inst.Stall, " ", inst.Duration))
	}
	return list
}

// timeline words a wave's states as "state duration", neighbours merged.
func (r *result) timeline(wave int) (list []string) {
	for _, s := range batchtest.MergeStates(slices.Clone(r.Waves[wave].States)) {
		list = append(list, fmt.Sprint(s.State, " ", s.Duration))
	}
	return list
}

// residence words the occupancy events as "time start|end kernel".
func (r *result) residence() (list []string) {
	for _, e := range r.Occupancy {
		list = append(list, fmt.Sprintf("%d %s %#x", e.Time, map[bool]string{true: "start", false: "end"}[e.Start], r.Kernels[e.Kernel].PC))
	}
	return list
}

func (r *result) kinds() (kinds []record.DiagnosticKind) {
	for _, d := range r.Diagnostics {
		kinds = append(kinds, d.Kind)
	}
	return kinds
}

// play issues instructions 8 cycles apart and returns the time after the last.
func play(w encode.Wave, time int64, categories ...record.Category) int64 {
	for _, category := range categories {
		w.Issue(time, category)
		time += 8
	}
	return time
}

// finish runs s_endpgm and ends the wave.
func finish(generation int, w encode.Wave, time int64) {
	if generation == 9 {
		w.Issue(time, message)
	}
	w.End(time + 8)
}
