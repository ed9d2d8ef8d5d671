// Package joins gives the tables of an analysis the ids of the record tables.
//
// An analysis names things by what they are, such as an address or a wave's place and
// start. The columns that do so have the same names in every result, so the rules here
// go by those, and a new analysis needs none of its own.
package joins

import (
	"context"
	"reflect"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/results"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Write is [results.Write] with the ids. It decodes the trace to learn them.
func Write(ctx context.Context, trace *att.Trace, dir, name string, result any, format table.Format) ([]string, error) {
	j := &joiner{dispatches: map[dispatchKey]*att.Dispatch{}, kernels: map[int64]kernel{}, waves: map[waveKey]int64{}}
	for _, d := range trace.Dispatches() {
		j.dispatches[dispatchKey{d.Process, d.Agent, d.ID}] = d
	}
	// A dry run shows which of the waves are asked for, so that only those are kept.
	if err := results.Visit(name, result, j.columns); err != nil {
		return nil, err
	}
	if err := j.read(ctx, trace, result); err != nil {
		return nil, err
	}
	return results.Write(dir, name, result, format, j.columns)
}

type dispatchKey struct {
	process string
	agent   uint64
	id      int
}

type waveKey struct {
	stream *att.Stream
	place  record.Place
	begin  int64
}

// A kernel is a row of the result's own list of kernels.
type kernel struct {
	dispatch *att.Dispatch
	entry    record.Address
}

const unknownWave = -1

type joiner struct {
	ids        walk.Catalog
	dispatches map[dispatchKey]*att.Dispatch
	kernels    map[int64]kernel
	waves      map[waveKey]int64
	// only is the dispatch of a result that is about one wave, and so lists no kernels.
	only *att.Dispatch
}

func (j *joiner) read(ctx context.Context, trace *att.Trace, result any) (err error) {
	timeline, _ := result.(*analysis.Timeline)
	var firstWaves map[*att.Stream]int64
	if len(j.waves) > 0 || timeline != nil {
		if firstWaves, err = trace.FirstWaveIDs(ctx); err != nil {
			return err
		}
	}
	j.ids.NewCode = func(int32, walk.Location, isa.Inst) {} // so that whole functions are numbered, as in the table
	_, err = walk.Walk(ctx, trace, export.Selection{}, func(p *walk.Piece) error {
		j.ids.Enter(p.Stream, p.Batch)
		j.ids.NumberKernels(p.Batch)
		for i := 0; i < len(p.Waves) && firstWaves != nil; i++ {
			w := &p.Waves[i]
			key, id := waveKey{p.Stream, w.Place, w.Begin}, firstWaves[p.Stream]+int64(w.ID)
			if _, wanted := j.waves[key]; wanted {
				j.waves[key] = id
			}
			if timeline != nil && id == timeline.WaveID {
				j.only = p.Stream.Dispatch
			}
		}
		return nil
	})
	return err
}

func has(schema *table.Schema, column string) bool {
	return slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return c.Name == column })
}

func (j *joiner) columns(own *table.Schema, around []*table.Schema) (extras []results.Extra) {
	add := func(name, doc string, of func(*results.Row) (int64, bool)) {
		column := table.Column{Name: name, Type: table.Int32, Unit: "id", Doc: doc, Nullable: true, Key: true}
		extras = append(extras, results.Extra{Column: column, Of: of})
	}
	inScope := func(column string) bool {
		return has(own, column) || slices.ContainsFunc(around, func(s *table.Schema) bool { return has(s, column) })
	}
	if has(own, "kernel_id") || has(own, "kernel") && has(own, "pc") {
		add("record_kernel", "Row of the export's kernels", j.kernelID)
	}
	for _, c := range own.Columns {
		if prefix, is := strings.CutSuffix(c.Name, "pc"); is && c.Unit == "address" {
			add(prefix+"code", "Row of the export's code that is at "+c.Name, func(r *results.Row) (int64, bool) { return j.codeID(r, prefix) })
		}
		prefix, is := strings.CutSuffix(c.Name, "se")
		if !is || !inScope(prefix+"dispatch") || !inScope("process") && !inScope("kernel_id") {
			continue
		}
		add(prefix+"stream", "Row of the export's streams", func(r *results.Row) (int64, bool) { return j.streamID(r, prefix) })
		if has(own, prefix+"slot") && has(own, prefix+"begin") {
			add(strings.TrimSuffix(prefix, "wave_")+"wave", "Row of the export's waves", func(r *results.Row) (int64, bool) { return j.waveID(r, prefix) })
		}
	}
	return extras
}

// kernelOf returns the kernel that a row is about. Its dispatch is nil if there is none.
func (j *joiner) kernelOf(r *results.Row) kernel {
	if id := r.Nearest("kernel_id"); id.IsValid() {
		return j.kernels[id.Int()]
	}
	if process := r.Nearest("process"); process.IsValid() {
		return kernel{dispatch: j.dispatches[dispatchKey{process.String(), r.Nearest("agent").Uint(), int(r.Nearest("dispatch").Int())}]}
	}
	return kernel{dispatch: j.only}
}

func (j *joiner) kernelID(r *results.Row) (int64, bool) {
	entry := func() record.Address {
		return record.Address{CodeObject: r.Own("code_object").Uint(), PC: r.Own("pc").Uint()}
	}
	if r.Own("kernel_id").IsValid() && r.Own("process").IsValid() { // the list of kernels, which comes first
		d, _ := reflect.TypeAssert[*att.Dispatch](r.Value.FieldByName("Dispatch"))
		j.kernels[r.Own("kernel_id").Int()] = kernel{d, entry()}
	}
	k := j.kernelOf(r)
	if k.dispatch == nil {
		return 0, false
	}
	if !r.Own("kernel_id").IsValid() {
		k.entry = entry()
	}
	id := j.ids.KernelOf(k.dispatch.KernelKey(k.entry))
	return int64(id), id != 0
}

func (j *joiner) codeID(r *results.Row, prefix string) (int64, bool) {
	k, pc := j.kernelOf(r), r.Own(prefix+"pc")
	object := r.Own(prefix + "code_object")
	if !object.IsValid() {
		object = r.Nearest("code_object")
	}
	if k.dispatch == nil || !pc.IsValid() || !object.IsValid() {
		return 0, false
	}
	id := j.ids.CodeAt(walk.Locate(k.dispatch, record.Address{CodeObject: object.Uint(), PC: pc.Uint()}))
	return int64(id), id != 0
}

func (j *joiner) streamOf(r *results.Row, prefix string) *att.Stream {
	d, dispatch, se := j.kernelOf(r).dispatch, r.Nearest(prefix+"dispatch"), r.Own(prefix+"se")
	if d == nil || !dispatch.IsValid() || !se.IsValid() {
		return nil
	}
	if d = j.dispatches[dispatchKey{d.Process, d.Agent, int(dispatch.Int())}]; d == nil {
		return nil
	}
	if i := slices.IndexFunc(d.Streams, func(s *att.Stream) bool { return s.SE == int(se.Int()) }); i >= 0 {
		return d.Streams[i]
	}
	return nil
}

func (j *joiner) streamID(r *results.Row, prefix string) (int64, bool) {
	if s := j.streamOf(r, prefix); s != nil {
		return int64(s.Index), true
	}
	return 0, false
}

func (j *joiner) waveID(r *results.Row, prefix string) (int64, bool) {
	s := j.streamOf(r, prefix)
	if s == nil {
		return 0, false
	}
	small := func(column string) uint8 { return uint8(r.Own(prefix + column).Int()) }
	key := waveKey{s, record.Place{SA: small("sa"), CU: small("cu"), SIMD: small("simd"), Slot: small("slot")}, r.Own(prefix + "begin").Int()}
	if _, asked := j.waves[key]; !asked {
		j.waves[key] = unknownWave
	}
	return j.waves[key], j.waves[key] != unknownWave
}
