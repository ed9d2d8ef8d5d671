// Package walk reads a trace for an exporter: under the export's selection of waves
// and time, and with ids that hold for the whole export.
package walk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/internal/wavetime/window"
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
	return Streams(ctx, trace, nil, selection, visit)
}

// Streams is [Walk] over some streams, as if the trace had no others; nil is all of them.
// Unlike for a whole trace, it is no error if they hold nothing: their diagnostics tell.
func Streams(ctx context.Context, trace *att.Trace, streams []*att.Stream, selection export.Selection, visit func(*Piece) error) ([]att.Diagnostic, error) {
	cycles := window.Range(selection.Time)
	if cycles.Empty() {
		return nil, fmt.Errorf("the time range %s is empty", describe(selection.Time, 0))
	}
	var p Piece
	var keeps func(wave int) bool
	if len(selection.Waves) > 0 {
		keeps = func(wave int) bool {
			return slices.ContainsFunc(selection.Waves, func(r export.Range) bool { return r.Contains(p.firstWave + int64(wave)) })
		}
	}
	var cutter *window.Cutter
	var waves, kept, end int64
	diagnostics, err := read(ctx, trace, streams, func(s *att.Stream, b *record.Batch) error {
		p.First = s != p.Stream
		if p.First {
			p.Stream, p.firstWave, cutter = s, waves, window.NewCutter(cycles, keeps)
		}
		if n := len(b.Waves); n > 0 {
			waves = max(waves, p.WaveID(&b.Waves[n-1])+1)
		}
		p.Batch, p.Whole, end = cutter.Cut(b), b, max(end, b.Time)
		if b.Last && cutter != nil {
			kept += cutter.Kept
		}
		return visit(&p)
	})
	if cutter != nil {
		diagnostics = append(diagnostics, reportSelection(trace, selection, kept, waves, end))
	}
	return diagnostics, err
}

func read(ctx context.Context, trace *att.Trace, streams []*att.Stream, visit func(*att.Stream, *record.Batch) error) ([]att.Diagnostic, error) {
	if streams == nil {
		err := trace.Walk(ctx, visit)
		return trace.Diagnostics(), err
	}
	diagnostics, err := trace.Select(att.Selection{Streams: streams}).Walk(ctx, visit)
	if diagnostics == nil { // the pass was cut short
		return nil, err
	}
	return diagnostics, nil
}

// LeftOut makes the diagnostic of an export that holds only a part of a trace.
func LeftOut(trace *att.Trace, severity record.Severity, count int64, message string) att.Diagnostic {
	return att.Diagnostic{
		Path:       trace.Dispatches()[0].Process,
		Diagnostic: record.Diagnostic{Severity: severity, Kind: record.LeftOut, Count: count, Message: message},
	}
}

func reportSelection(trace *att.Trace, selection export.Selection, kept, waves, end int64) att.Diagnostic {
	var limits, ranges []string
	for _, r := range selection.Waves {
		ranges = append(ranges, describe(r, 1))
	}
	if ranges != nil {
		limits = append(limits, "waves "+strings.Join(ranges, ","))
	}
	if selection.Time != (export.Range{}) {
		limits = append(limits, "cycles "+describe(selection.Time, 0))
	}
	message := fmt.Sprintf("this export is limited to %s, and has %d instruction-traced waves", strings.Join(limits, " and "), kept)
	if kept > 0 || waves == 0 {
		return LeftOut(trace, record.Note, 1, message)
	}
	return LeftOut(trace, record.Warning, 1, fmt.Sprintf("%s; choose among waves 0-%d and cycles 0-%d", message, waves-1, end))
}

// describe formats a range as its flag has it. The flag for waves includes its end.
func describe(r export.Range, inclusive int64) string {
	switch {
	case r.To == 0:
		return fmt.Sprint(r.From, "-")
	case r.To-inclusive == r.From && inclusive > 0:
		return fmt.Sprint(r.From)
	}
	return fmt.Sprint(r.From, "-", r.To-inclusive)
}
