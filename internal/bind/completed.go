package bind

import (
	"cmp"
	"context"
	"slices"

	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// borrowListing lets the listing of the dispatch's viewer directory serve for the code
// objects that are missing or wrong.
func (b *matched) borrowListing(ctx context.Context) {
	decoded := b.dispatch.Decoded
	if decoded == nil {
		return
	}
	byID := map[uint64][]streamStart{}
	var ids []uint64
	for _, k := range b.starts() {
		// A listing has only the code that instruction-traced waves ran.
		if id := k.address.CodeObject; k.detailed && b.choices[id].object == nil {
			if byID[id] == nil {
				ids = append(ids, id)
			}
			byID[id] = append(byID[id], k)
		}
	}
	for _, id := range ids {
		listing := decoded.Listing()
		if id == 0 {
			// Nothing places the code, so only the directory's own records have addresses.
			b.unplaced = listing.HasCode
			continue
		}
		object := listing.Objects[id]
		if object == nil {
			continue
		}
		if b.contradiction(ctx, object, byID[id]) != "" {
			// The stream is to blame, and not the code, if it is no longer what was decoded.
			if !slices.ContainsFunc(byID[id], func(k streamStart) bool { return k.stream.Spare != nil && b.poorer(ctx, k.stream, true) != "" }) {
				continue
			}
			if b.choices[id] = b.matchObject(ctx, id, nil); b.choices[id].object != nil {
				b.gpu.Chip = cmp.Or(b.gpu.Chip, b.choices[id].object.Chip())
				continue
			}
		}
		b.diagnostics = append(b.diagnostics, borrowed(b.choices[id], id, decoded.Path))
		b.choices[id], b.gpu.Chip = choice{object: object}, cmp.Or(b.gpu.Chip, listing.GPU.Chip)
	}
	if b.unplaced {
		b.gpu.Chip = cmp.Or(b.gpu.Chip, decoded.Listing().GPU.Chip)
	} else if len(ids) > 0 {
		// Only the listing is used, so damage to the directory's other files costs nothing.
		b.diagnostics = append(b.diagnostics, slices.DeleteFunc(faultsOf(decoded), func(d record.Diagnostic) bool {
			return isError(d) || d.Kind == record.PrecisionLost || d.Kind == record.MissingCode
		})...)
	}
}

// faultsOf returns what is wrong with a viewer directory as a whole.
func faultsOf(decoded *source.Decoded) (faults []record.Diagnostic) {
	for _, d := range decoded.Listing().Diagnostics {
		if d.Severity > record.Note && d.Kind != record.NoDetailedWave {
			d.Message = decoded.Path + ": " + d.Message
			faults = append(faults, d)
		}
	}
	return faults
}

func borrowed(refusal choice, id uint64, path string) record.Diagnostic {
	if refusal.kind == record.WrongCode {
		return record.Diagnosticf(record.Warning, record.WrongCode, "%s; the listing in %s serves in its place", refusal.reason, path)
	}
	return record.Diagnosticf(record.Note, record.ViewerDirectory, "code object %d is not at hand, so its instructions and source lines are from the listing in %s", id, path)
}

// orListed falls back on the listing for an object that the survey did not meet.
func (b *matched) orListed(c choice, id uint64) choice {
	if c.object == nil && b.dispatch.Decoded != nil {
		if object := b.dispatch.Decoded.Listing().Objects[id]; object != nil && object.LoadSize() > 0 {
			return choice{object: object}
		}
	}
	return c
}

// openDecoded returns an engine's records from the viewer directory, or nil if its raw
// stream is as good.
func (b *matched) openDecoded(ctx context.Context, s *source.Stream) source.Batches {
	if s.OpenBatches != nil {
		return b.adopt(s, nil)
	}
	if s.Spare == nil {
		return nil
	}
	const instead = "this engine was read from %s, which does not say whether trace data was lost"
	path := b.dispatch.Decoded.Path
	if why := b.poorer(ctx, s, false); why != "" {
		return b.adopt(s.Spare, []record.Diagnostic{record.Diagnosticf(record.Warning, record.ViewerDirectory, "%s; "+instead+"; copy the stream again", why, path)})
	}
	// The directory would hide a loss that the stream tells of.
	if b.unplaced && !slices.ContainsFunc(b.tally(ctx, s).diagnostics, isError) {
		return b.adopt(s.Spare, []record.Diagnostic{record.Diagnosticf(record.Note, record.ViewerDirectory, "nothing places the stream's code, so "+instead, path)})
	}
	return nil
}

func isError(d record.Diagnostic) bool { return d.Severity == record.Error }

// adopted reads a viewer directory's engine as a part of a raw dispatch.
type adopted struct {
	source.Batches
	binding     *matched
	batch       record.Batch
	kernels     []record.Address
	code        []record.Code
	diagnostics []record.Diagnostic
}

func (b *matched) adopt(s *source.Stream, diagnostics []record.Diagnostic) source.Batches {
	return &adopted{Batches: s.OpenBatches(), binding: b, diagnostics: append(diagnostics, faultsOf(b.dispatch.Decoded)...)}
}

func (a *adopted) Next() *record.Batch {
	a.batch = *a.Batches.Next()
	for _, kernel := range a.batch.Kernels[len(a.kernels):] {
		a.kernels = append(a.kernels, a.binding.startOf(kernel))
	}
	for _, code := range a.batch.Code[len(a.code):] {
		// A code object tells more than a listing, such as operands.
		if object := a.binding.Object(code.Address.CodeObject); object != nil {
			if inst, ok := object.Inst(code.Address.PC); ok {
				code.Inst = inst
			}
		}
		a.code = append(a.code, code)
	}
	a.batch.Kernels, a.batch.Code = a.kernels, a.code
	a.batch.Info.RealtimeHz = cmp.Or(a.batch.Info.RealtimeHz, a.binding.realtimeHz)
	if a.batch.Last {
		a.batch.Diagnostics = slices.Concat(a.diagnostics, a.batch.Diagnostics)
	}
	return &a.batch
}

// startOf returns the address that the raw streams give a kernel of the listing, which
// knows only its symbol. With preloaded arguments, waves start past that.
func (b *matched) startOf(kernel record.Address) record.Address {
	listed := b.dispatch.Decoded.Listing().Objects[kernel.CodeObject]
	if listed == nil || kernel == (record.Address{}) {
		return kernel
	}
	want, named := listed.Function(kernel.PC)
	for _, k := range b.starts() {
		if object := b.Object(k.address.CodeObject); named && object != nil && (kernel.CodeObject == 0 || kernel.CodeObject == k.address.CodeObject) {
			if function, ok := object.Function(k.address.PC); ok && function.Symbol == want.Symbol {
				return k.address
			}
		}
	}
	return kernel
}
