package bind

import (
	"context"
	"fmt"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

const (
	// preloadOffset is how far past its entry a kernel with preloaded arguments starts.
	preloadOffset = 256
	// maxCandidates bounds the candidates tried for one kernel.
	maxCandidates = 64
)

// matchObject finds the file for an object id. A file named after the id is trusted
// unless the trace contradicts it. Any other must fit in every respect.
func (b *matched) matchObject(ctx context.Context, id uint64, starts []streamStart) choice {
	named := slices.Clone(b.dispatch.Program.ByID[id])
	for _, load := range b.loads {
		if load.ID == id && load.File != nil && !slices.Contains(named, load.File) {
			named = append(named, load.File)
		}
	}
	refusal := choice{kind: record.MissingCode, reason: fmt.Sprintf(
		"code object %d is not among the inputs; put its *_code_object_id_%d.out file beside the streams, or pass the binary or .hsaco file with --code", id, id)}
	candidates := slices.Concat(named, b.dispatch.Program.Loose())
	if len(named) == 1 {
		object, err := named[0].Read()
		if err != nil {
			refusal.reason = fmt.Sprintf("code object %d cannot be read: %v", id, err)
		} else if why := b.contradiction(ctx, object, starts); why != "" {
			refusal = choice{kind: record.WrongCode, reason: fmt.Sprintf(
				"%s is not the code that ran as object %d (%s) and was not used; supply the code object from the traced run, at the right address", named[0].Path, id, why)}
		} else {
			b.used = append(b.used, named[0])
			return choice{object: object}
		}
		candidates = candidates[1:]
	}
	if len(starts) == 0 {
		return refusal
	}

	var fitting []*source.ObjectFile
	tried := 0
	for _, file := range candidates {
		object, err := file.Read()
		if err != nil || slices.ContainsFunc(starts, func(k streamStart) bool { return !b.isEntry(object, k.address.PC, k) }) {
			continue
		}
		tried++
		if tried > maxCandidates {
			break
		}
		if !slices.ContainsFunc(b.score(ctx, object, starts, b.options), score.isFlawed) &&
			!slices.ContainsFunc(fitting, func(other *source.ObjectFile) bool { return sameCode(other, object, starts) }) {
			fitting = append(fitting, file)
		}
	}
	switch {
	case len(fitting) > 1 || tried > maxCandidates:
		refusal.reason = fmt.Sprintf("several files could be code object %d, and the trace cannot tell them apart; pass only the right one with --code", id)
	case len(fitting) == 1:
		object, _ := fitting[0].Read()
		b.used = append(b.used, fitting[0])
		b.diagnostics = append(b.diagnostics, record.Diagnosticf(record.Note, record.InferredAddress,
			"%s is used as code object %d, because it alone fits the trace", fitting[0].Path, id))
		return choice{object: object}
	}
	return refusal
}

// sameCode reports whether two objects are copies as far as the kernels that ran go.
func sameCode(file *source.ObjectFile, object *addresstable.Object, starts []streamStart) bool {
	other, _ := file.Read()
	for _, k := range starts {
		function, ok := object.Function(k.address.PC)
		if otherFunction, _ := other.Function(k.address.PC); !ok || function != otherFunction || object.Chip() != other.Chip() {
			return false
		}
		for pc, inst := range object.Instructions(function.Start, function.End) {
			if otherInst, _ := other.Inst(pc); inst != otherInst {
				return false
			}
		}
	}
	return true
}

// contradiction says why an object cannot be the code that ran, or returns "".
func (b *matched) contradiction(ctx context.Context, object *addresstable.Object, starts []streamStart) string {
	if arch := b.arch(); arch.Known() && !arch.Runs(object.Target()) {
		return fmt.Sprintf("it is for %s, and the trace is from a %v GPU", object.Chip(), arch)
	}
	for i, t := range b.score(ctx, object, starts, b.options) {
		k := starts[i]
		if _, ok := object.Inst(k.address.PC); !ok {
			return fmt.Sprintf("waves start at %#x, where it has no code", k.address.PC)
		}
		if t.waves > 0 && t.derailed == t.waves && !t.lossy {
			return fmt.Sprintf("the instructions of the waves that start at %#x do not follow it", k.address.PC)
		}
		if t.waves == 0 && len(object.Kernels()) > 0 && !b.startsAt(object, k.address.PC) {
			return fmt.Sprintf("waves start at %#x, where none of its kernels does", k.address.PC)
		}
	}
	return ""
}

// startsAt reports whether a wave could start at an address.
func (b *matched) startsAt(object *addresstable.Object, pc uint64) bool {
	kernel, ok := object.Kernel(pc)
	if !ok {
		_, inFunction := object.Function(pc) // the runtime's own kernels have no descriptor here
		return inFunction
	}
	return pc == kernel.Entry || pc == kernel.Entry+preloadOffset
}

// isEntry reports whether a kernel starts at pc with the registers that the
// dispatch gave the hardware.
func (b *matched) isEntry(object *addresstable.Object, pc uint64, k streamStart) bool {
	const vgprs, inputs = 0x3F, 0x1FBE // of RSRC1; the user SGPRs and workgroup ids of RSRC2
	kernel, ok := object.Kernel(pc)
	if !ok || !b.arch().Runs(object.Target()) {
		return false
	}
	if pc != kernel.Entry && (pc != kernel.Entry+preloadOffset || !kernel.PreloadsArguments) {
		return false
	}
	return k.launch == nil || kernel.Rsrc1|kernel.Rsrc2 == 0 ||
		(kernel.Rsrc1^k.launch.Rsrc1)&vgprs == 0 && (kernel.Rsrc2^k.launch.Rsrc2)&inputs == 0
}
