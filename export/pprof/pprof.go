// Package pprof exports the cost of a trace's instructions as a profile for
// `go tool pprof`. A sample's stack is the kernel, the inline frames and, as the
// leaf, the instruction.
//
// The sample types are AMD's totals (hits, latency, stall and idle) and the
// default, cycles: latency plus idle, less what overlaps the wave's earlier
// instructions. All are summed over waves, and are the figures of analysis.Hotspots.
package pprof

import (
	"context"
	"fmt"
	"io"

	"github.com/google/pprof/profile"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// formatVersion rises only when a sample type changes its meaning.
const formatVersion = 2

// Options adjust an export. The zero value writes everything.
type Options struct {
	export.Selection
	// SourceDirs are searched for source files. The profile names the files found
	// there in place of the compiler's paths, so that pprof can list them.
	SourceDirs []string
}

// The sample types, as indices into a sample's values.
const (
	hits = iota
	latency
	stall
	idle
	cycles
	numTypes
)

// Write decodes a trace and writes a gzipped profile. The diagnostics are among
// its comments.
func Write(ctx context.Context, trace *att.Trace, w io.Writer, options Options) ([]att.Diagnostic, error) {
	b := newBuilder(options.SourceDirs)
	var stream *wavetime.Stream
	diagnostics, err := walk.Walk(ctx, trace, options.Selection, func(p *walk.Piece) error {
		if p.First {
			stream = &wavetime.Stream{SkipWaits: true}
		}
		stream.Add(p.Batch, nil)
		if p.Last {
			b.addStream(p, stream.Kernels)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	b.profile.Comments = []string{fmt.Sprint("attkit thread trace, format version ", formatVersion)}
	for _, name := range walk.GPUNames(trace.Dispatches()) {
		b.profile.Comments = append(b.profile.Comments, display.Safe("GPU: "+name))
	}
	for _, d := range diagnostics {
		b.profile.Comments = append(b.profile.Comments, display.Safe(fmt.Sprintf("%s (%s): %s: %s", d.Severity, d.Kind, d.Path, d.Message)))
	}
	// The library leaves the error of the compressor's last write unchecked.
	out := &checkedWriter{Writer: w}
	if err := b.profile.Write(out); err != nil {
		return nil, err
	}
	return diagnostics, out.err
}

type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(p)
	}
	return n, w.err
}

// A builder makes one sample for each instruction of each kernel.
type builder struct {
	profile *profile.Profile
	// sources is nil without source directories.
	sources   *addresstable.Sources
	samples   map[[2]walk.Location]*profile.Sample
	functions map[profile.Function]*profile.Function
}

func newBuilder(sourceDirs []string) *builder {
	b := &builder{samples: map[[2]walk.Location]*profile.Sample{}, functions: map[profile.Function]*profile.Function{}}
	if len(sourceDirs) > 0 {
		b.sources = addresstable.NewSources(sourceDirs...)
	}
	b.profile = &profile.Profile{
		SampleType: []*profile.ValueType{
			hits: {Type: "hits", Unit: "count"}, latency: {Type: "latency", Unit: "count"}, stall: {Type: "stall", Unit: "count"},
			idle: {Type: "idle", Unit: "count"}, cycles: {Type: "cycles", Unit: "count"},
		},
		DefaultSampleType: "cycles", PeriodType: &profile.ValueType{Type: "cycles", Unit: "count"}, Period: 1,
		// The flags keep pprof from looking for a binary to take names from.
		Mapping: []*profile.Mapping{{
			ID: 1, Limit: 1 << 63, File: "[gpu]",
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		}},
	}
	return b
}

func (b *builder) addStream(p *walk.Piece, kernels []*wavetime.Kernel) {
	d := p.Stream.Dispatch
	for _, k := range kernels {
		if k == nil {
			continue
		}
		// One sample has the instructions without an address. AMD gives those no idle time.
		for i := range wavetime.SiteUnknownRest {
			b.addSite(d, k, &k.Sites[i], k.Sites[i].Gap)
		}
		for _, id := range k.SiteOf.All() {
			if *id != 0 {
				b.addSite(d, k, &k.Sites[*id], k.Sites[*id].Idle())
			}
		}
	}
}

func (b *builder) addSite(d *att.Dispatch, k *wavetime.Kernel, s *wavetime.Site, idleCycles int64) {
	if s.Hits == 0 {
		return
	}
	key := [2]walk.Location{walk.Locate(d, k.Address), walk.Locate(d, s.Address)}
	if b.samples[key] == nil {
		b.samples[key] = b.newSample(d, key[0], key[1])
	}
	for i, sum := range [numTypes]int64{hits: s.Hits, latency: s.Latency, stall: s.Stall, idle: idleCycles, cycles: s.Cycles()} {
		b.samples[key].Value[i] += sum
	}
}

func (b *builder) newSample(d *att.Dispatch, kernel, at walk.Location) *profile.Sample {
	kernelName := d.KernelName(kernel.Address)
	leaf, function := addresstable.Frame{Function: "[address unknown]"}, kernelName
	var frames []addresstable.Frame
	if at.Object != nil && at.Address != (record.Address{}) {
		frames = at.Object.Frames(at.PC)
		if len(frames) > 0 {
			leaf = frames[0]
		}
		leaf.Function = fmt.Sprintf("%#x %s", at.PC, at.Object.Text(at.PC))
		if f, ok := at.Object.Function(at.PC); ok {
			function = f.Name
		}
	}
	if len(frames) == 0 {
		frames = make([]addresstable.Frame, 1)
	}
	// clang shows an OpenCL kernel as inlined into itself, which pprof would count twice.
	if n := len(frames); n > 1 && frames[n-2].Function == function {
		frames = frames[:n-1]
	}
	frames[len(frames)-1].Function = function
	sample := &profile.Sample{Value: make([]int64, numTypes)}
	sample.Location = []*profile.Location{b.newLocation(at.PC, leaf), b.newLocation(at.PC, frames...)}
	if function != kernelName { // the kernel called it; a trace does not say through what
		sample.Location = append(sample.Location, b.newLocation(kernel.PC, addresstable.Frame{Function: kernelName}))
	}
	b.profile.Sample = append(b.profile.Sample, sample)
	return sample
}

func (b *builder) newLocation(pc uint64, frames ...addresstable.Frame) *profile.Location {
	location := &profile.Location{ID: uint64(len(b.profile.Location) + 1), Mapping: b.profile.Mapping[0], Address: pc}
	for _, frame := range frames {
		location.Line = append(location.Line, profile.Line{Function: b.function(frame), Line: int64(frame.Line), Column: int64(frame.Column)})
	}
	b.profile.Location = append(b.profile.Location, location)
	return location
}

func (b *builder) function(frame addresstable.Frame) *profile.Function {
	if frame.Function == "" { // a viewer directory has positions only
		frame.Function = "[inlined from " + frame.File + "]"
	}
	if b.sources != nil && frame.File != "" {
		if local, found := b.sources.Path(frame.File); found {
			frame.File = local
		}
	}
	// With no SystemName, pprof does not shorten the name as if it were C++.
	key := profile.Function{Name: display.Safe(frame.Function), Filename: display.Safe(frame.File)}
	if b.functions[key] == nil {
		added := key
		added.ID = uint64(len(b.functions) + 1)
		b.functions[key], b.profile.Function = &added, append(b.profile.Function, &added)
	}
	return b.functions[key]
}
