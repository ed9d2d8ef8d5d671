package flow

import (
	"slices"

	"github.com/attkit/attkit/analysis/internal/pipes"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

// An Effort counts what a wave, or some code, has done.
type Effort struct {
	Cycles, Instructions int64
	// Matrix counts matrix instructions, and Unsure those of them whose cycles are unknown.
	Matrix, MatrixCycles, Unsure int64
}

// Add adds another effort, or with a sign of -1 takes it away.
func (e *Effort) Add(other Effort, sign int64) {
	e.Cycles += sign * other.Cycles
	e.Instructions += sign * other.Instructions
	e.Matrix += sign * other.Matrix
	e.MatrixCycles += sign * other.MatrixCycles
	e.Unsure += sign * other.Unsure
}

// A node is a site in the graph of executed control flow. A call leads to the
// instruction after it.
type node struct {
	// next is the successor seen last, unless it may call or return.
	next wavetime.SiteID
	// root is set where a wave or a call begins, or the addresses resume after missing code.
	root       bool
	successors []wavetime.SiteID
	loop       *LoopTotals
	// called is the effort in the functions that it called.
	called Effort
	// brokenEntries counts the times that a broken wave came to it, but not by iterating.
	brokenEntries int64
}

// LoopTotals sums the visits to a loop that iterated at least once.
type LoopTotals struct {
	Trips, Iterations stats.Sketch
	// Repeats sums their trips less one.
	Repeats int64
	// Work is their matrix cycles, and WaveCycles and SIMDCycles their length.
	Work, WaveCycles, SIMDCycles int64

	// seen has the sites of its cycles, and latches those that led back to its header.
	seen    siteSet
	latches []wavetime.SiteID
	// length is the number of sites in its latest cycle.
	length int
	// lap is the latest that a visit made, for others to share.
	lap   *lap
	simds [gpu.SIMDsPerCU]pipes.Stretches
}

// Totals has one kernel's executed control flow, of one stream or of several.
type Totals struct {
	Matrix MatrixTotals
	nodes  []node
}

func appendNew(ids []wavetime.SiteID, id wavetime.SiteID) []wavetime.SiteID {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

// close ends a stream.
func (f *Totals) close() {
	for i := range f.nodes {
		if l := f.nodes[i].loop; l != nil {
			for simd := range l.simds {
				l.SIMDCycles += l.simds[simd].Cycles()
			}
		}
	}
}

// Merge adds the totals of a closed stream, whose site i is ids[i] here.
func (f *Totals) Merge(other *Totals, ids []wavetime.SiteID) {
	f.Matrix.merge(&other.Matrix)
	if len(other.nodes) == 0 {
		return
	}
	f.nodes = reuse.Grown(f.nodes, int(slices.Max(ids))+1)
	for i := range other.nodes {
		from, to := &other.nodes[i], &f.nodes[ids[i]]
		to.root = to.root || from.root
		to.called.Add(from.called, 1)
		to.brokenEntries += from.brokenEntries
		for _, id := range from.successors {
			to.successors = appendNew(to.successors, ids[id])
		}
		if from.loop == nil {
			continue
		}
		if to.loop == nil {
			to.loop = new(LoopTotals)
		}
		to.loop.merge(from.loop, ids)
	}
}

func (l *LoopTotals) merge(other *LoopTotals, ids []wavetime.SiteID) {
	for id := range other.seen.all() {
		l.seen.add(ids[id])
	}
	for _, id := range other.latches {
		l.latches = appendNew(l.latches, ids[id])
	}
	l.Trips.Merge(&other.Trips)
	l.Iterations.Merge(&other.Iterations)
	l.Repeats += other.Repeats
	l.Work += other.Work
	l.WaveCycles += other.WaveCycles
	l.SIMDCycles += other.SIMDCycles
}
