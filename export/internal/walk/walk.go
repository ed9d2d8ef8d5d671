// Package walk reads a trace for an exporter: under the export's selection of waves
// and time, and with ids that hold for the whole export.
package walk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/record"
)

// A Piece is the selected part of one batch.
type Piece struct {
	*record.Batch
	// Whole is the batch before the selection.
	Whole  *record.Batch
	Stream *att.Stream
	// First marks a stream's first piece.
	First bool
	// firstWave is the id of the stream's wave 0.
	firstWave int64
}

// WaveID returns a wave's id within the whole export.
func (p *Piece) WaveID(w *record.Wave) int64 { return p.firstWave + int64(w.ID) }

// EndsDispatch reports whether this is the last piece of a dispatch.
func (p *Piece) EndsDispatch() bool {
	streams := p.Stream.Dispatch.Streams
	return p.Last && p.Stream == streams[len(streams)-1]
}

// Walk is att.Trace.Walk under a selection. It returns the trace's diagnostics,
// and one that says what was selected.
func Walk(ctx context.Context, trace *att.Trace, selection export.Selection, visit func(*Piece) error) ([]att.Diagnostic, error) {
	c := &cutter{Selection: selection, from: selection.Time.From, to: cmp.Or(selection.Time.To, math.MaxInt64)}
	if c.from < 0 || c.to <= c.from {
		return nil, fmt.Errorf("the time range %s is empty", describe(selection.Time, 0))
	}
	active := len(selection.Waves) > 0 || selection.Time != export.Range{}
	var p Piece
	var waves, end int64
	err := trace.Walk(ctx, func(s *att.Stream, b *record.Batch) error {
		if p.First = s != p.Stream; p.First {
			p.Stream, p.firstWave = s, waves
			c.waves, c.resident, c.entered = map[int]*waveCut{}, map[record.Place]record.Occupancy{}, c.from == 0
		}
		if n := len(b.Waves); n > 0 {
			waves = max(waves, p.WaveID(&b.Waves[n-1])+1)
		}
		if p.Batch, p.Whole, end = b, b, max(end, b.Time); active {
			c.apply(&p)
		}
		return visit(&p)
	})
	diagnostics := trace.Diagnostics()
	if active {
		diagnostics = append(diagnostics, c.report(trace, waves, end))
	}
	return diagnostics, err
}

// LeftOut makes the diagnostic of an export that holds only a part of a trace.
func LeftOut(trace *att.Trace, severity record.Severity, count int64, message string) att.Diagnostic {
	return att.Diagnostic{
		Path:       trace.Dispatches()[0].Process,
		Diagnostic: record.Diagnostic{Severity: severity, Kind: record.LeftOut, Count: count, Message: message},
	}
}

func (c *cutter) report(trace *att.Trace, waves, end int64) att.Diagnostic {
	var limits, ranges []string
	for _, r := range c.Waves {
		ranges = append(ranges, describe(r, 1))
	}
	if ranges != nil {
		limits = append(limits, "waves "+strings.Join(ranges, ","))
	}
	if c.Time != (export.Range{}) {
		limits = append(limits, "cycles "+describe(c.Time, 0))
	}
	message := fmt.Sprintf("this export is limited to %s, and has %d detailed waves", strings.Join(limits, " and "), c.kept)
	if c.kept > 0 || waves == 0 {
		return LeftOut(trace, record.Note, 1, message)
	}
	return LeftOut(trace, record.Warning, 1, fmt.Sprintf("%s; choose among waves 0-%d and cycles 0-%d", message, waves-1, end))
}

// describe words a range as its flag has it. The flag for waves includes its end.
func describe(r export.Range, inclusive int64) string {
	switch {
	case r.To == 0:
		return fmt.Sprint(r.From, "-")
	case r.To-inclusive == r.From && inclusive > 0:
		return fmt.Sprint(r.From)
	}
	return fmt.Sprint(r.From, "-", r.To-inclusive)
}

type cutter struct {
	export.Selection
	from, to int64
	kept     int64
	batch    record.Batch

	waves map[int]*waveCut
	// resident has the starts of the waves that are resident, until the range is entered.
	resident map[record.Place]record.Occupancy
	entered  bool
}

// A waveCut follows a selected wave.
type waveCut struct {
	// clock is where its timeline has got to.
	clock int64
	// shown is set once a part of it has been passed on.
	shown bool
}

func (c *cutter) apply(p *Piece) {
	b := &c.batch
	b.CopyFrom(p.Whole)
	p.Batch, b.Time = b, min(b.Time, c.to)
	kept := 0
	for i := range b.Waves {
		if c.cutWave(&b.Waves[i], p.WaveID(&b.Waves[i])) {
			b.Waves[kept], b.Waves[i] = b.Waves[i], b.Waves[kept] // a swap keeps both buffers
			kept++
		}
	}
	b.Waves = b.Waves[:kept]
	for _, w := range c.waves {
		if !w.shown {
			b.Time = min(b.Time, c.from) // it may yet begin there
		}
	}
	c.cutOccupancy(b, p.Whole)
	b.Counters = slices.DeleteFunc(b.Counters, func(r record.Counter) bool { return !c.Time.Contains(r.Time) })
	b.ShaderData = slices.DeleteFunc(b.ShaderData, func(r record.ShaderData) bool { return !c.Time.Contains(r.Time) })
	b.OtherSIMD = slices.DeleteFunc(b.OtherSIMD, func(r record.OtherSIMD) bool { return !c.Time.Contains(r.Time) })
	b.Events = slices.DeleteFunc(b.Events, func(r record.Event) bool { return !c.Time.Contains(r.Time) })
}

func (c *cutter) cutWave(w *record.Wave, id int64) (keep bool) {
	chosen := func(r export.Range) bool { return r.Contains(id) }
	if w.First && w.Begin < c.to && (len(c.Waves) == 0 || slices.ContainsFunc(c.Waves, chosen)) {
		c.waves[w.ID] = &waveCut{clock: w.Begin}
	}
	state := c.waves[w.ID]
	if state == nil {
		return false
	}
	if w.Last {
		delete(c.waves, w.ID)
	}
	w.Instructions = slices.DeleteFunc(w.Instructions, func(i record.Instruction) bool { return !c.Time.Contains(i.Time) })
	states := w.States[:0]
	for _, segment := range w.States {
		begin := max(state.clock, c.from)
		state.clock += segment.Duration
		if segment.Duration = min(state.clock, c.to) - begin; segment.Duration > 0 {
			states = append(states, segment)
		}
	}
	w.States = states
	if !state.shown && w.Begin < c.from && len(w.Instructions)+len(w.States) == 0 && (!w.Last || w.End <= c.from) {
		return false
	}
	if w.First = !state.shown; w.First {
		state.shown = true
		c.kept++
	}
	w.Begin = max(w.Begin, c.from)
	if w.Last {
		w.End, w.Complete = max(min(w.End, c.to), w.Begin), w.Complete && w.End <= c.to
	}
	return true
}

// cutOccupancy gives the waves that are resident when the range begins an
// inferred start there.
func (c *cutter) cutOccupancy(b, whole *record.Batch) {
	b.Occupancy = b.Occupancy[:0]
	enter := func() {
		c.entered = true
		for _, place := range slices.SortedFunc(maps.Keys(c.resident), record.Place.Compare) {
			b.Occupancy = append(b.Occupancy, c.resident[place])
		}
	}
	for _, e := range whole.Occupancy {
		if !c.entered && e.Time >= c.from {
			enter()
		}
		if e.Start && e.Time < c.from {
			e.Time, e.Inferred = c.from, true
		}
		switch {
		case !c.entered && e.Start:
			c.resident[e.Place] = e
		case !c.entered:
			delete(c.resident, e.Place)
		case c.Time.Contains(e.Time):
			b.Occupancy = append(b.Occupancy, e)
		}
	}
	if !c.entered && whole.Time > c.from {
		enter()
	}
}
