// Package packed exports occupancy in the form that early versions of rocprofv3
// wrote: an occupancy.json with one 64-bit integer per wave start and end.
// See [occupancy.Pack] for the word.
package packed

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/goccy/go-json"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

const fileName = "occupancy.json"

// Options adjust an export. The zero value writes everything.
type Options struct {
	export.Selection
}

// Write writes dir/occupancy.json or, if the trace has several dispatches, one
// such file in a subfolder for each. The file maps each shader engine's number
// to its words, and "dispatches" to the symbol of each kernel id. They take the place
// of an earlier such export in dir.
//
// A value that does not fit the word is an error, and then dir is left as it
// was. The exception is the shader array, whose loss is among the diagnostics
// returned, after those of the trace.
func Write(ctx context.Context, trace *att.Trace, dir string, options Options) ([]att.Diagnostic, error) {
	out, err := guard.Begin(dir, trace.Reads)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	folders := walk.FolderNames(trace.Dispatches())
	if len(folders) == 1 {
		folders[0] = ""
	}
	var current *dispatchFile
	var warnings []att.Diagnostic
	diagnostics, err := walk.Walk(ctx, trace, options.Selection, func(p *walk.Piece) error {
		d := p.Stream.Dispatch
		if current == nil {
			file, err := out.Create(path.Join(folders[d.Index], fileName))
			if err != nil {
				return err
			}
			current = newDispatchFile(file)
		}
		if err := current.add(p.Stream, p.Batch); err != nil || !p.EndsDispatch() {
			return err
		}
		finished := current
		current = nil
		if finished.otherArray > 0 {
			warnings = append(warnings, att.Diagnostic{Path: d.Process, Dispatch: d, Diagnostic: record.Diagnostic{
				Severity: record.Warning, Kind: record.PrecisionLost, Count: finished.otherArray,
				Message: fmt.Sprintf("the packed word has no shader array, so events of array 1 (%d) look like those of array 0; "+
					"the Arrow export keeps them apart", finished.otherArray),
			}})
		}
		return finished.close()
	})
	var removed []string
	if err == nil {
		removed, err = out.Supersede(func() []staging.Leftover { return earlierExport(dir) })
	}
	return slices.Concat(diagnostics, warnings, walk.Removed(dir, removed)), err
}

// A dispatchFile writes one occupancy.json. Write errors stay in the buffered
// file, and surface when it is flushed.
type dispatchFile struct {
	file *staging.File
	ids  walk.Catalog
	// names is keyed by the kernel id in decimal.
	names      map[string]string
	stream     *att.Stream
	words      int64
	otherArray int64
}

func newDispatchFile(file *staging.File) *dispatchFile {
	f := &dispatchFile{file: file, names: map[string]string{"0": "0 / 0x0"}}
	f.ids.NewKernel = func(id int32, d *att.Dispatch, at walk.Location) {
		f.names[strconv.Itoa(int(id))] = walk.Symbol(d, at)
	}
	fmt.Fprint(file, "{")
	return f
}

func (f *dispatchFile) add(s *att.Stream, b *record.Batch) error {
	f.ids.Enter(s, b)
	var text []byte
	if s != f.stream {
		f.stream, f.words = s, 0
		text = fmt.Appendf(text, `"%d":[`, s.SE)
	}
	for _, event := range b.Occupancy {
		event.Kernel = record.KernelID(f.ids.Kernel(event.Kernel))
		word, err := occupancy.Pack(event)
		if err != nil {
			return fmt.Errorf("%s: %w; export --format arrow instead, or choose fewer kernels with --kernel", s.Path, err)
		}
		f.words++
		if f.words > 1 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, word, 10)
		f.otherArray += int64(event.Place.SA)
	}
	if b.Last {
		text = append(text, "],"...)
	}
	_, err := f.file.Write(text)
	return err
}

func (f *dispatchFile) close() error {
	names, err := json.Marshal(f.names)
	if err != nil {
		return err
	}
	fmt.Fprintf(f.file, "\"dispatches\":%s}\n", names)
	return f.file.Close()
}
