// Package records lays a trace's records out as the tables of docs/tables.md, in
// any file format.
package records

import (
	"context"
	"errors"
	"math"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/internal/table"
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
	e := &exporter{}
	e.ids.NewKernel, e.ids.NewCode = e.addKernel, e.addCode
	var origin origin
	for _, schema := range Schemas() {
		builder, err := chosen(only).create(out, schema, origin.recording(format))
		if err != nil {
			return nil, err
		}
		e.tables = append(e.tables, builder)
	}
	findings, err := walk.Walk(ctx, trace, selection, e.add)
	if err != nil {
		return nil, err
	}
	e.addDiagnostics(findings)
	for _, builder := range e.tables {
		if err := builder.Close(); err != nil {
			return nil, err
		}
	}
	removed, err := out.Supersede(func() []staging.Leftover {
		return append(origin.otherTables(dir, format), chosen(only).rest(dir, format)...)
	})
	return append(findings, walk.Removed(dir, removed)...), err
}

type exporter struct {
	tables []*table.Builder
	ids    walk.Catalog
}

func (e *exporter) add(p *walk.Piece) error {
	s, b := p.Stream, p.Batch
	e.ids.Enter(s, b)
	e.addEngineRecords(s, b)
	for i := range b.Waves {
		w := &b.Waves[i]
		id := p.WaveID(w)
		if id > math.MaxInt32 {
			return errors.New("the trace has more than 2^31 detailed waves; export it in parts with --dispatch or --se")
		}
		e.addInstructions(int32(id), w.Instructions)
		e.addStates(int32(id), w.States)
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
