package records

import (
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/record"
)

// These tables are nearly all of an export's bytes, so their vectors are filled directly.

// grow lengthens a vector by n values and returns them.
func grow[T any](vector *[]T, n int) []T {
	before := len(*vector)
	*vector = slices.Grow(*vector, n)[:before+n]
	return (*vector)[before:][:n]
}

func (e *exporter) addInstructions(wave int32, insts []record.Instruction) {
	t, n := e.tables[instructions], len(insts)
	v := t.Vectors
	fill(grow(&v[0].Int32s, n), wave)
	columns := instructionColumns{
		times: grow(&v[1].Int64s, n), categories: grow(&v[2].Enums, n), stalls: grow(&v[3].Int64s, n),
		durations: grow(&v[4].Int64s, n), codes: grow(&v[5].Int32s, n),
	}
	if unknown := columns.fill(insts, e.ids.Code()); unknown {
		for i := range insts {
			if insts[i].Code == 0 {
				v[5].Nulls = append(v[5].Nulls, int32(t.Rows+i))
			}
		}
	}
	e.endRows(t, columns.times)
}

// endRows fills the last column, which has the rows' times in nanoseconds, and announces them.
func (e *exporter) endRows(t *table.Builder, times []int64) {
	if last := len(t.Vectors) - 1; e.clock == nil {
		t.AddNulls(last, len(times))
	} else {
		e.clock.AtEach(grow(&t.Vectors[last].Int64s, len(times)), times)
	}
	t.Added(len(times))
}

// instructionColumns is the room for some instructions.
type instructionColumns struct {
	times, stalls, durations []int64
	categories               []uint8
	codes                    []int32
}

// fill reports whether an instruction's code is unknown.
func (c *instructionColumns) fill(insts []record.Instruction, ids []int32) (unknown bool) {
	copyTimes(insts, c.times, c.stalls, c.durations)
	return copyKinds(insts, ids, c.categories, c.codes)
}

func fill(values []int32, value int32) {
	if len(values) > 0 {
		values[0] = value
	}
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

// Inlined, copyTimes and copyKinds would run out of registers.
//
//go:noinline
func copyTimes(insts []record.Instruction, times, stalls, durations []int64) {
	times, stalls, durations = times[:len(insts)], stalls[:len(insts)], durations[:len(insts)]
	for i := range insts {
		inst := &insts[i]
		times[i], stalls[i], durations[i] = inst.Time, inst.Stall, inst.Duration
	}
}

//go:noinline
func copyKinds(insts []record.Instruction, ids []int32, categories []uint8, codeIDs []int32) (unknown bool) {
	categories, codeIDs = categories[:len(insts)], codeIDs[:len(insts)]
	lowest := record.CodeID(1)
	for i := range insts {
		code := insts[i].Code
		categories[i], codeIDs[i], lowest = uint8(insts[i].Category), ids[code], min(lowest, code)
	}
	return lowest == 0
}

func (e *exporter) addStates(wave int32, segments []record.Segment) {
	t, n := e.tables[waveStates], len(segments)
	fill(grow(&t.Vectors[0].Int32s, n), wave)
	copyStates(segments, grow(&t.Vectors[1].Enums, n), grow(&t.Vectors[2].Int64s, n))
	t.Added(n)
}

//go:noinline
func copyStates(segments []record.Segment, states []uint8, durations []int64) {
	states, durations = states[:len(segments)], durations[:len(segments)]
	for i := range segments {
		states[i], durations[i] = uint8(segments[i].State), segments[i].Duration
	}
}

// beginRows fills the dispatch and engine that open n rows, and the stream that is
// their last column but one. It returns the vectors, and the room for the times that follow the engine.
func (e *exporter) beginRows(t *table.Builder, s *att.Stream, n int) ([]table.Vector, []int64) {
	v := t.Vectors
	fill(grow(&v[0].Int32s, n), int32(s.Dispatch.ID))
	fill(grow(&v[1].Int32s, n), int32(s.SE))
	fill(grow(&v[len(v)-2].Int32s, n), e.streamIDs[s])
	return v, grow(&v[2].Int64s, n)
}

func (e *exporter) addOtherSIMD(s *att.Stream, list []record.OtherSIMD) {
	t, n := e.tables[otherSIMD], len(list)
	v, times := e.beginRows(t, s, n)
	arrays, units, categories, durations := grow(&v[3].Int32s, n), grow(&v[4].Int32s, n), grow(&v[5].Enums, n), grow(&v[6].Int64s, n)
	for i := range list {
		o := &list[i]
		times[i], arrays[i], units[i], categories[i], durations[i] = o.Time, int32(o.SA), int32(o.CU), uint8(o.Category), o.Duration
	}
	e.endRows(t, times)
}

func (e *exporter) addRealtime(s *att.Stream, list []record.Realtime) {
	t, n := e.tables[realtime], len(list)
	v, times := e.beginRows(t, s, n)
	ticks := grow(&v[3].Uint64s, n)
	for i, r := range list {
		times[i], ticks[i] = r.Time, r.Ticks
	}
	e.endRows(t, times)
}
