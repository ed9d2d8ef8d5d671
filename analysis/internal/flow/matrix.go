package flow

import (
	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/record"
)

// MatrixTotals sums one kernel's use of the matrix unit.
type MatrixTotals struct {
	SIMDs map[SIMDKey]*SIMDTotals
	// WaveCycles sums the waves' lives, each lasting until its matrix work is done.
	WaveCycles int64
	// Least and Most are the extremes of the waves' utilisations.
	Least, Most float64

	measured bool
	// open has the SIMDs of a stream that is not yet closed.
	open map[record.Place]*openSIMD
}

// A SIMDKey names a SIMD.
type SIMDKey struct {
	SE    int
	Place record.Place
}

// SIMDTotals has the cycles in which a SIMD held a wave, in which it held one or its
// matrix unit worked for one, and of matrix work.
type SIMDTotals struct{ Resident, Active, Work int64 }

type openSIMD struct {
	resident, active pipes.Stretches
	work             int64
}

// add takes a wave's progress, and the matrix cycles that came with it.
func (m *MatrixTotals) add(w *wave, work int64, ended bool) {
	if w.Executed == 0 { // its SIMD may not be traced at all
		return
	}
	if m.open == nil {
		m.open = map[record.Place]*openSIMD{}
	}
	simd := m.open[w.SIMD]
	if simd == nil {
		simd = new(openSIMD)
		m.open[w.SIMD] = simd
	}
	total := w.path.done.MatrixCycles
	end := max(w.Cursor, w.path.free, w.Begin+total)
	simd.work += work
	simd.resident.Add(w.Begin, w.Cursor, 0)
	simd.active.Add(w.Begin, end, work)
	if ended {
		m.WaveCycles += end - w.Begin
		share := float64(total) / float64(max(1, end-w.Begin))
		m.widen(share, share)
	}
}

func (m *MatrixTotals) widen(least, most float64) {
	if !m.measured {
		m.measured, m.Least = true, least
	}
	m.Least, m.Most = min(m.Least, least), max(m.Most, most)
}

// close ends the stream of an engine.
func (m *MatrixTotals) close(se int) {
	m.SIMDs = make(map[SIMDKey]*SIMDTotals, len(m.open))
	for place, simd := range m.open {
		m.SIMDs[SIMDKey{se, place}] = &SIMDTotals{simd.resident.Cycles(), simd.active.Cycles(), simd.work}
	}
}

func (m *MatrixTotals) merge(other *MatrixTotals) {
	if !other.measured {
		return
	}
	if m.SIMDs == nil {
		m.SIMDs = map[SIMDKey]*SIMDTotals{}
	}
	m.widen(other.Least, other.Most)
	m.WaveCycles += other.WaveCycles
	for key, from := range other.SIMDs {
		if to := m.SIMDs[key]; to != nil {
			*from = SIMDTotals{from.Resident + to.Resident, from.Active + to.Active, from.Work + to.Work}
		}
		m.SIMDs[key] = from
	}
}
