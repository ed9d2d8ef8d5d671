package att

import (
	"cmp"
	"context"
	"slices"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/record"
)

// An outcome is what one pass learnt about one stream, for the diagnostics.
type outcome struct {
	// decoded is false if the stream gave nothing.
	decoded  bool
	findings []record.Diagnostic
	info     record.StreamInfo
	// kernels has the kernels that waves ran, chosen or not.
	kernels []kernelUse
	// ranOn has, for each shader array and CU, a mask of the SIMDs that ran
	// waves of chosen kernels.
	ranOn               [2][16]uint8
	waves, instructions int64
}

type kernelUse struct {
	address      record.Address
	chosen, seen bool
}

// read decodes a stream and passes on its batches. A stream that cannot be
// decoded gives one empty batch. Errors are those of ctx and deliver.
func (s *Stream) read(ctx context.Context, progress func(int64), deliver func(*record.Batch) error) (*outcome, error) {
	if s.Dispatch.viewer != nil {
		return s.readViewer(ctx, progress, deliver)
	}
	binding := s.Dispatch.bind()
	result := &outcome{findings: slices.Clone(s.known)}
	reported := int64(0)
	defer func() { progress(s.Size - reported) }()

	decoder := decoders.Get().(*decode.Decoder)
	defer decoders.Put(decoder)
	r, err := s.open()
	if err == nil {
		defer r.Close()
		err = decoder.Reset(r, binding.finalOptions(s))
	}
	if err != nil {
		if !slices.ContainsFunc(s.known, func(d record.Diagnostic) bool { return d.Kind == record.EmptyStream }) {
			result.findings = append(result.findings, finding(record.Error, record.Unreadable, "%v", err))
		}
		return result, deliver(&record.Batch{
			Kernels: make([]record.Address, 1), Code: make([]record.Code, 1), Last: true, Diagnostics: result.findings,
		})
	}
	for ctx.Err() == nil {
		batch, _ := decoder.Next() // fails only after the last batch
		batch.Info.RealtimeHz = cmp.Or(batch.Info.RealtimeHz, binding.realtimeHz)
		result.observe(s.Dispatch, batch)
		if err := deliver(batch); err != nil || batch.Last {
			return result, err
		}
		if done := min(r.Position()-s.offset, s.Size); done > reported {
			progress(done - reported)
			reported = done
		}
	}
	return nil, ctx.Err()
}

// observe applies the kernel filter to a batch and takes note of what remains.
func (o *outcome) observe(d *Dispatch, b *record.Batch) {
	for _, address := range b.Kernels[len(o.kernels):] {
		o.kernels = append(o.kernels, kernelUse{address: address, chosen: d.chooses(address)})
	}
	for _, event := range b.Occupancy {
		use := &o.kernels[event.Kernel]
		if use.seen = true; use.chosen {
			o.ranOn[event.Place.SA&1][event.Place.CU&15] |= 1 << event.Place.SIMD
		}
	}
	if d.process.trace.options.Kernel != nil {
		b.Waves = slices.DeleteFunc(b.Waves, func(w record.Wave) bool { return !o.kernels[w.Kernel].chosen })
		b.Occupancy = slices.DeleteFunc(b.Occupancy, func(e record.Occupancy) bool { return !o.kernels[e.Kernel].chosen })
		b.Dispatches = slices.DeleteFunc(b.Dispatches, func(e record.Dispatch) bool { return !o.kernels[e.Kernel].chosen })
	}
	for i := range b.Waves {
		if b.Waves[i].First {
			o.waves++
		}
		o.instructions += int64(len(b.Waves[i].Instructions))
	}
	if !b.Last {
		return
	}
	// Missing code is reported for the whole dispatch, with its exact cause.
	own := slices.DeleteFunc(b.Diagnostics, func(f record.Diagnostic) bool { return f.Kind == record.MissingCode && o.lacksCode(d) })
	o.info, o.findings = b.Info, append(o.findings, own...)
	o.decoded = len(b.Kernels) > 1 || o.waves > 0 || o.ranOn != [2][16]uint8{} ||
		!slices.ContainsFunc(own, func(f record.Diagnostic) bool { return f.Kind == record.Damaged || f.Kind == record.EmptyStream })
	b.Diagnostics = o.findings
}

func (o *outcome) lacksCode(d *Dispatch) bool {
	return d.viewer == nil && slices.ContainsFunc(o.kernels[1:], func(k kernelUse) bool { return k.seen && d.Object(k.address.CodeObject) == nil })
}

// chooses applies Options.Kernel.
func (d *Dispatch) chooses(kernel record.Address) bool {
	pattern := d.process.trace.options.Kernel
	if pattern == nil {
		return true
	}
	function, named := d.function(kernel)
	if !named && kernel != (record.Address{}) && len(d.Launches) == 1 &&
		(pattern.MatchString(d.Launches[0].Name) || pattern.MatchString(d.Launches[0].Symbol)) {
		return true
	}
	return pattern.MatchString(d.KernelName(kernel)) || named && pattern.MatchString(function.Symbol)
}
