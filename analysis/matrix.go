package analysis

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/record"
)

type matrixTotals struct {
	// open has a stream's SIMDs, and simds those of the streams that have ended.
	open  map[record.Place]*openSIMD
	simds map[simdKey]*simdTotals
	// waveCycles sums the waves' lives, each lasting until its matrix work is done.
	waveCycles  int64
	measured    bool
	least, most float64
}

type openSIMD struct {
	resident, active pipes.Stretches
	work             int64
}

type simdKey struct {
	se    int
	place record.Place
}

type simdTotals struct{ resident, active, work int64 }

// add takes a wave's progress, and the matrix cycles that came with it.
func (m *matrixTotals) add(w *wave, work int64, ended bool) {
	if w.executed == 0 { // its SIMD may not be traced at all
		return
	}
	if m.open == nil {
		m.open = map[record.Place]*openSIMD{}
	}
	simd := m.open[w.simd]
	if simd == nil {
		simd = new(openSIMD)
		m.open[w.simd] = simd
	}
	total := w.path.done.matrixCycles
	end := max(w.cursor, w.path.free, w.begin+total)
	simd.work += work
	simd.resident.Add(w.begin, w.cursor, 0)
	simd.active.Add(w.begin, end, work)
	if ended {
		m.waveCycles += end - w.begin
		share := ratio(total, end-w.begin)
		m.widen(share, share)
	}
}

func (m *matrixTotals) widen(least, most float64) {
	if !m.measured {
		m.measured, m.least = true, least
	}
	m.least, m.most = min(m.least, least), max(m.most, most)
}

// close ends the stream of an engine.
func (m *matrixTotals) close(se int) {
	m.simds = make(map[simdKey]*simdTotals, len(m.open))
	for place, simd := range m.open {
		m.simds[simdKey{se, place}] = &simdTotals{simd.resident.Cycles(), simd.active.Cycles(), simd.work}
	}
}

func (m *matrixTotals) merge(other *matrixTotals) {
	if !other.measured {
		return
	}
	if m.simds == nil {
		m.simds = map[simdKey]*simdTotals{}
	}
	m.widen(other.least, other.most)
	m.waveCycles += other.waveCycles
	for key, from := range other.simds {
		if to := m.simds[key]; to != nil {
			*from = simdTotals{from.resident + to.resident, from.active + to.active, from.work + to.work}
		}
		m.simds[key] = from
	}
}

func (k *kernelProfile) matrixUse() MatrixUse {
	use := MatrixUse{KernelRef: k.ref(), UnknownOpcodes: []string{}}
	for _, id := range k.order {
		s := &k.sites[id]
		if s.class != ClassMatrix {
			continue
		}
		use.MatrixInstructions += s.hits
		if s.pipeCycles == 0 && !slices.Contains(use.UnknownOpcodes, s.Inst.Mnemonic()) {
			use.UnknownOpcodes = append(use.UnknownOpcodes, s.Inst.Mnemonic())
		}
	}
	// Any vector instruction without an address may be a matrix one.
	const tolerated = 100
	known := len(use.UnknownOpcodes) == 0 && k.sites[record.CategoryVALU].hits <= use.MatrixInstructions/tolerated
	var all simdTotals
	for key, t := range k.matrix.simds {
		all = simdTotals{all.resident + t.resident, all.active + t.active, all.work + t.work}
		use.SIMDs = append(use.SIMDs, SIMDUse{
			SE: key.se, SA: int(key.place.SA), CU: int(key.place.CU), SIMD: int(key.place.SIMD),
			Cycles: t.active, BacklogCycles: max(0, t.active-t.resident),
			MatrixCycles: ifKnown(known, t.work), Utilization: ifKnown(known, ratio(t.work, t.active)),
		})
	}
	slices.SortFunc(use.SIMDs, func(a, b SIMDUse) int {
		return cmp.Or(cmp.Compare(a.SE, b.SE), cmp.Compare(a.SA, b.SA), cmp.Compare(a.CU, b.CU), cmp.Compare(a.SIMD, b.SIMD))
	})
	use.WavesPerSIMD = ratio(k.waveCycles-k.EmptyCycles, all.resident)
	if known {
		use.MatrixCycles, use.SIMDUtilization = &all.work, new(ratio(all.work, all.active))
		use.WaveUtilization = new(ratio(all.work, k.matrix.waveCycles))
		use.MinWaveUtilization, use.MaxWaveUtilization = &k.matrix.least, &k.matrix.most
	}
	return use
}
