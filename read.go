package att

import (
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/attkit/attkit/internal/wavetime/window"
	"github.com/attkit/attkit/record"
)

// An outcome is what one pass learnt about one stream, for the diagnostics.
type outcome struct {
	stream *Stream
	// decoded is false if the stream gave nothing.
	decoded bool
	// skipped is set if its accumulator wanted no more. Nothing else is then known.
	skipped     bool
	diagnostics []record.Diagnostic
	info        record.StreamInfo
	// kernels has the stream's kernels, chosen or not, by record.KernelID.
	kernels []kernelUse
	// unchosen has the slots whose latest wave is of a kernel that the filter leaves out.
	unchosen map[record.Place]bool
	// ranOn has, for each shader array and CU, a mask of the SIMDs that ran
	// waves of chosen kernels.
	ranOn               simdMasks
	waves, instructions int64
	// waveIDs is one more than the highest ID of its waves.
	waveIDs int64
}

type simdMasks [record.MaxArrays][record.MaxCUsPerArray]uint8

type kernelUse struct {
	address     record.Address
	chosen, ran bool
}

// read passes on a stream's batches. A stream that cannot be decoded gives one
// empty batch. Errors are those of ctx and deliver.
func (p Pass) read(ctx context.Context, s *Stream, progress func(int64), deliver func(*record.Batch) error) (*outcome, error) {
	binding, err := s.Dispatch.bind(ctx)
	if err != nil {
		return nil, err
	}
	result := &outcome{stream: s, diagnostics: slices.Clone(s.input.Known)}
	reported := int64(0)
	defer func() { progress(s.Size - reported) }()

	batches, err := binding.Open(ctx, s.input)
	if err != nil {
		return result, deliver(result.unreadable(err))
	}
	defer batches.Close()
	cutter := window.NewCutter(p.window, p.trace.keptWaves(s))
	for ctx.Err() == nil {
		batch := batches.Next()
		result.keepKernels(batch, p.trace.options.Kernel)
		if result.observe(batch); batch.Last {
			p.trace.waveIDs.Store(s, result.waveIDs)
		}
		if err := deliver(cutter.Cut(batch)); err != nil || batch.Last {
			return result, err
		}
		if done := min(batches.Position(), s.Size); done > reported {
			progress(done - reported)
			reported = done
		}
	}
	return nil, ctx.Err()
}

// unreadable returns the one batch of a stream that cannot be opened.
func (o *outcome) unreadable(err error) *record.Batch {
	if !hasKind(o.diagnostics, record.EmptyStream) {
		o.diagnostics = append(o.diagnostics, record.Diagnosticf(record.Error, record.Unreadable, "%v", err))
	}
	return &record.Batch{Kernels: make([]record.Address, 1), Code: make([]record.Code, 1), Last: true, Diagnostics: o.diagnostics}
}

func hasKind(diagnostics []record.Diagnostic, kinds ...record.DiagnosticKind) bool {
	return slices.ContainsFunc(diagnostics, func(d record.Diagnostic) bool { return slices.Contains(kinds, d.Kind) })
}

// keepKernels removes the records of the kernels that a pattern, if set, does not match.
func (o *outcome) keepKernels(b *record.Batch, pattern *regexp.Regexp) {
	for _, address := range b.Kernels[len(o.kernels):] {
		o.kernels = append(o.kernels, kernelUse{address: address, chosen: pattern == nil || o.stream.Dispatch.matches(address, pattern)})
	}
	for i := range b.Occupancy {
		o.kernels[b.Occupancy[i].Kernel].ran = true
	}
	if pattern != nil {
		o.keepShaderData(b)
		b.Waves = slices.DeleteFunc(b.Waves, func(w record.Wave) bool { return !o.kernels[w.Kernel].chosen })
		b.Occupancy = slices.DeleteFunc(b.Occupancy, func(e record.Occupancy) bool { return !o.kernels[e.Kernel].chosen })
		b.Dispatches = slices.DeleteFunc(b.Dispatches, func(e record.Dispatch) bool { return !o.kernels[e.Kernel].chosen })
	}
}

// keepShaderData removes the values of the waves that are left out. Without their starts,
// they would pass for late values of the slot's wave before.
func (o *outcome) keepShaderData(b *record.Batch) {
	if o.unchosen == nil {
		o.unchosen = map[record.Place]bool{}
	}
	events := b.Occupancy
	followTo := func(time int64) {
		for ; len(events) > 0 && events[0].Time <= time; events = events[1:] {
			if e := events[0]; e.Start && !e.Inferred {
				o.unchosen[e.Place] = !o.kernels[e.Kernel].chosen
			}
		}
	}
	b.ShaderData = slices.DeleteFunc(b.ShaderData, func(d record.ShaderData) bool {
		followTo(d.Time)
		return o.unchosen[d.Place]
	})
	followTo(math.MaxInt64)
}

// observe takes note of a batch, and gives the last one all of the stream's diagnostics.
func (o *outcome) observe(b *record.Batch) {
	for i := range b.Occupancy {
		place := b.Occupancy[i].Place
		o.ranOn[place.SA%record.MaxArrays][place.CU%record.MaxCUsPerArray] |= 1 << place.SIMD
	}
	for i := range b.Waves {
		if b.Waves[i].First {
			o.waves, o.waveIDs = o.waves+1, max(o.waveIDs, int64(b.Waves[i].ID)+1)
		}
		o.instructions += int64(len(b.Waves[i].Instructions))
	}
	if !b.Last {
		return
	}
	// The binding reports missing code for the whole dispatch, with its exact cause.
	explained := func(k kernelUse) bool { return k.ran && o.stream.Dispatch.bound().Explains(k.address) }
	own := slices.DeleteFunc(b.Diagnostics, func(d record.Diagnostic) bool {
		return d.Kind == record.MissingCode && slices.ContainsFunc(o.kernels[1:], explained)
	})
	o.info, o.diagnostics = b.Info, append(o.diagnostics, own...)
	o.decoded = b.Time > 0 || len(b.Kernels) > 1 || o.waves > 0 || o.ranOn != simdMasks{} || !hasKind(own, record.Damaged, record.EmptyStream)
	b.Diagnostics = o.diagnostics
}
