// Package records lays a trace's records out as the tables of docs/tables.md, in
// any file format.
package records

import (
	"context"
	"errors"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/iterations"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Write decodes a trace into one file for each table under dir. The files appear
// only if all of them could be written. They take the place of earlier tables in any
// format, unless those are of the same trace and selection.
func Write(ctx context.Context, trace *att.Trace, dir string, format table.Format, selection export.Selection, only ...string) ([]att.Diagnostic, error) {
	out, err := guard.Begin(dir, trace.Reads)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	var origin origin
	var tables []*table.Builder
	for _, schema := range Schemas() {
		builder, err := chosen(only).create(out, schema, origin.recording(format))
		if err != nil {
			return nil, err
		}
		tables = append(tables, builder)
	}
	source, err := Prepare(ctx, trace, only...)
	if err != nil {
		return nil, err
	}
	findings, err := source.Fill(ctx, tables, nil, selection)
	if err != nil {
		return nil, err
	}
	removed, err := out.Supersede(func() []staging.Leftover {
		return append(origin.otherTables(dir, format), chosen(only).rest(dir, format)...)
	})
	return append(findings, walk.Removed(dir, removed)...), err
}

// A Source is a trace, and what must be known of all of it before the first row: its
// loops and its clocks.
type Source struct {
	trace  *att.Trace
	chosen chosen
	// survey is nil if no chosen table has loops.
	survey *analysis.Survey
	clocks clocks
}

// Prepare decodes a trace once. If only names tables, [Source.Fill] may leave the others empty.
func Prepare(ctx context.Context, trace *att.Trace, only ...string) (s *Source, err error) {
	streams := trace.Streams()
	s = &Source{trace: trace, chosen: only, clocks: make(clocks, len(streams))}
	if s.chosen.has("code") || s.chosen.has("iterations") {
		s.survey, err = analysis.SurveyOf(ctx, trace, s.clocks.observe)
	} else {
		err = trace.Accumulate(ctx, func(stream *att.Stream) att.Accumulator { return observer(s.clocks.observe(stream)) })
	}
	if err != nil {
		return nil, err
	}
	s.clocks.align(streams)
	return s, nil
}

type observer func(*record.Batch)

func (o observer) Add(b *record.Batch) error {
	o(b)
	return nil
}

func (observer) Merge() error { return nil }

// Fill gives the rows of some streams, or with nil of all, to a builder for each of
// [Schemas], and closes those. The ids are as if the trace had no other streams.
func (s *Source) Fill(ctx context.Context, tables []*table.Builder, streams []*att.Stream, selection export.Selection) ([]att.Diagnostic, error) {
	e := &exporter{Source: s, tables: tables, streamIDs: map[*att.Stream]int32{}}
	// An instruction's row names its loop's header, which may get its id later.
	var listed []staticInstruction
	e.ids.NewKernel = e.addKernel
	e.ids.NewCode = func(_ int32, at walk.Location, inst isa.Inst) { listed = append(listed, staticInstruction{at, inst}) }
	findings, err := walk.Streams(ctx, s.trace, streams, selection, e.add)
	if err != nil {
		return nil, err
	}
	if s.chosen.has("code") {
		for i, c := range listed {
			e.addCode(int32(i+1), c.at, c.inst)
		}
	}
	findings = slices.DeleteFunc(findings, func(d att.Diagnostic) bool {
		return streams != nil && d.Dispatch != nil && !slices.Contains(streams, d.Dispatch.Streams[0])
	})
	e.addDiagnostics(findings)
	for _, builder := range tables {
		if err := builder.Close(); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

type staticInstruction struct {
	at   walk.Location
	inst isa.Inst
}

type exporter struct {
	*Source
	tables    []*table.Builder
	ids       walk.Catalog
	streamIDs map[*att.Stream]int32

	// These are of the current stream. clock is nil if it has none.
	clock  *streamClock
	cutter *iterations.Cutter
}

func (e *exporter) beginStream(p *walk.Piece) {
	d := p.Stream.Dispatch
	e.streamIDs[p.Stream], e.clock = int32(len(e.streamIDs)), e.clocks[p.Stream.Index]
	nestOf := func(kernel record.Address) *analysis.LoopNest { return e.survey.Nest(d.KernelKey(kernel)) }
	e.cutter = iterations.NewCutter(nestOf, func(w *record.Wave, it *iterations.Iteration) { e.addIteration(p.WaveID(w), d, it) })
}

func (e *exporter) add(p *walk.Piece) error {
	s, b := p.Stream, p.Batch
	if p.First {
		e.beginStream(p)
	}
	e.ids.Enter(s, b)
	e.ids.NumberKernels(b)
	if e.chosen.has("iterations") {
		e.cutter.Add(b)
	}
	withInstructions, withStates := e.chosen.has("instructions"), e.chosen.has("wave_states")
	e.addEngineRecords(s, b)
	for i := range b.Waves {
		w := &b.Waves[i]
		id := p.WaveID(w)
		if id > math.MaxInt32 {
			return errors.New("the trace has more than 2^31 detailed waves; export it in parts with --dispatch or --se")
		}
		if withInstructions {
			e.addInstructions(int32(id), w.Instructions)
		}
		if withStates {
			e.addStates(int32(id), w.States)
		}
		if w.Last {
			e.addWave(id, s, w)
		}
	}
	if b.Last {
		e.addStream(s, b)
	}
	for _, builder := range e.tables {
		if err := builder.Err(); err != nil {
			return err
		}
	}
	return nil
}
