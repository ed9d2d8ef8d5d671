package att

import (
	"fmt"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/record"
)

const (
	// loadAlignment is that of every code object in the GPU's memory.
	loadAlignment = 4096
	// preloadOffset is how far past its entry a kernel with preloaded arguments starts.
	preloadOffset = 256
	// maxTrials bounds the candidates tried for one kernel.
	maxTrials = 64
	// maxSought bounds the kernels of one dispatch whose place is sought.
	maxSought = 1024
)

// judge finds the file for an object id. A file named after the id is trusted
// unless the trace contradicts it. Any other must fit in every respect.
func (b *binding) judge(id uint64, witnesses []witness) verdict {
	named := slices.Clone(b.dispatch.process.byID[id])
	for _, load := range b.loads {
		if load.id == id && !slices.Contains(named, load.file) {
			named = append(named, load.file)
		}
	}
	refusal := verdict{kind: record.MissingCode, reason: fmt.Sprintf(
		"code object %d is not among the inputs; put its *_code_object_id_%d.out file beside the streams, or pass the binary or .hsaco file with --code", id, id)}
	candidates := slices.Concat(named, b.dispatch.process.looseFiles())
	if len(named) == 1 {
		object, err := named[0].read()
		if err != nil {
			refusal.reason = fmt.Sprintf("code object %d cannot be read: %v", id, err)
		} else if why := b.contradiction(object, witnesses); why != "" {
			refusal = verdict{kind: record.WrongCode, reason: fmt.Sprintf(
				"%s is not the code that ran as object %d (%s) and was not used; supply the code object from the traced run, at the right address", named[0].path, id, why)}
		} else {
			b.used = append(b.used, named[0])
			return verdict{object: object}
		}
		candidates = candidates[1:]
	}
	if len(witnesses) == 0 {
		return refusal
	}

	var fitting []*objectFile
	trials := 0
	for _, file := range candidates {
		object, err := file.read()
		if err != nil || slices.ContainsFunc(witnesses, func(w witness) bool { return !b.isEntry(object, w.address.PC, w) }) {
			continue
		}
		if trials++; trials > maxTrials {
			break
		}
		if !slices.ContainsFunc(b.try(object, witnesses, b.options), trial.isFlawed) &&
			!slices.ContainsFunc(fitting, func(other *objectFile) bool { return sameCode(other, object, witnesses) }) {
			fitting = append(fitting, file)
		}
	}
	switch {
	case len(fitting) > 1 || trials > maxTrials:
		refusal.reason = fmt.Sprintf("several files could be code object %d, and the trace cannot tell them apart; pass only the right one with --code", id)
	case len(fitting) == 1:
		object, _ := fitting[0].read()
		b.used = append(b.used, fitting[0])
		b.findings = append(b.findings, finding(record.Note, record.InferredAddress,
			"%s is used as code object %d, because it alone fits the trace", fitting[0].path, id))
		return verdict{object: object}
	}
	return refusal
}

// sameCode reports whether two objects are copies as far as the kernels that ran go.
func sameCode(file *objectFile, object *addresstable.Object, witnesses []witness) bool {
	other, _ := file.read()
	for _, w := range witnesses {
		function, ok := object.Function(w.address.PC)
		if otherFunction, _ := other.Function(w.address.PC); !ok || function != otherFunction || object.Chip() != other.Chip() {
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
func (b *binding) contradiction(object *addresstable.Object, witnesses []witness) string {
	if b.gpu.Generation != 0 && object.Target().Generation() != b.gpu.Generation {
		return fmt.Sprintf("it is for %s, and the trace is from a gfx%d GPU", object.Chip(), b.gpu.Generation)
	}
	for i, t := range b.try(object, witnesses, b.options) {
		w := witnesses[i]
		if _, ok := object.Inst(w.address.PC); !ok {
			return fmt.Sprintf("waves start at %#x, where it has no code", w.address.PC)
		}
		if t.waves > 0 && t.derailed == t.waves && !t.lossy {
			return fmt.Sprintf("the instructions of the waves that start at %#x do not follow it", w.address.PC)
		}
		if t.waves == 0 && len(object.Kernels()) > 0 && !b.startsAt(object, w.address.PC) {
			return fmt.Sprintf("waves start at %#x, where none of its kernels does", w.address.PC)
		}
	}
	return ""
}

// startsAt reports whether a wave could start at an address.
func (b *binding) startsAt(object *addresstable.Object, pc uint64) bool {
	kernel, ok := object.Kernel(pc)
	if !ok {
		_, inFunction := object.Function(pc) // the runtime's own kernels have no descriptor here
		return inFunction
	}
	return pc == kernel.Entry || pc == kernel.Entry+preloadOffset
}

// isEntry reports whether a kernel starts at pc with the registers that the
// dispatch gave the hardware.
func (b *binding) isEntry(object *addresstable.Object, pc uint64, w witness) bool {
	const vgprs, inputs = 0x3F, 0x1FBE // of RSRC1; the user SGPRs and workgroup ids of RSRC2
	kernel, ok := object.Kernel(pc)
	if !ok || object.Target().Generation() != b.gpu.Generation {
		return false
	}
	if pc != kernel.Entry && (pc != kernel.Entry+preloadOffset || !kernel.PreloadsArguments) {
		return false
	}
	return w.launch == nil || kernel.Rsrc1|kernel.Rsrc2 == 0 ||
		(kernel.Rsrc1^w.launch.Rsrc1)&vgprs == 0 && (kernel.Rsrc2^w.launch.Rsrc2)&inputs == 0
}

// inferAll tries to place the kernels that have no known place.
func (b *binding) inferAll() {
	sought := 0
	for _, w := range b.witnesses() {
		if w.address.CodeObject != 0 || sought == maxSought {
			continue
		}
		if _, placedMeanwhile := b.locate(w.stream, w.address.PC); !placedMeanwhile {
			sought++
			b.infer(w)
		}
	}
}

// infer places the object that holds a kernel, if exactly one placement of one object fits.
func (b *binding) infer(w witness) {
	candidates := b.possiblePlacements(w)
	if len(candidates) > maxTrials {
		return
	}
	var fitting []placement
	for _, load := range candidates {
		object, _ := load.file.read()
		options := b.options(w.stream)
		options.Locate = func(absolute uint64) (record.Address, bool) {
			return record.Address{CodeObject: load.id, PC: absolute - load.address}, absolute-load.address < object.LoadSize()
		}
		placed := w
		placed.address, _ = options.Locate(w.address.PC)
		isCopy := func(other placement) bool {
			return other.address == load.address && sameCode(other.file, object, []witness{placed})
		}
		outcome := b.try(object, []witness{placed}, func(*Stream) decode.Options { return options })[0]
		if !outcome.isFlawed() && !slices.ContainsFunc(fitting, isCopy) {
			fitting = append(fitting, load)
		}
	}
	if len(fitting) == 1 {
		b.loads = sortedByAddress(append(b.loads, fitting[0]))
		b.findings = append(b.findings, finding(record.Note, record.InferredAddress,
			"the trace does not say where its code was loaded; inferred that %s was at %#x, the only placement that fits (set it with --load FILE@ADDRESS)",
			fitting[0].file.path, fitting[0].address))
	}
}

// possiblePlacements returns those that put a kernel's entry at the witness's address.
func (b *binding) possiblePlacements(w witness) (list []placement) {
	add := func(id uint64, file *objectFile) {
		if slices.ContainsFunc(b.loads, func(load placement) bool { return load.file == file }) {
			return
		}
		object, err := file.read()
		if err != nil {
			return
		}
		for _, kernel := range object.Kernels() {
			for _, pc := range []uint64{kernel.Entry, kernel.Entry + preloadOffset} {
				if base := w.address.PC - pc; pc <= w.address.PC && base%loadAlignment == 0 && b.isEntry(object, pc, w) {
					load := placement{address: base, id: id, file: file}
					if id == 0 {
						load.id = b.spareID(file)
					}
					if !slices.Contains(list, load) {
						list = append(list, load)
					}
				}
			}
		}
	}
	p := b.dispatch.process
	// With markers, an address that they do not cover is in no object they name.
	for _, id := range p.ids() {
		if len(b.surveys[w.stream].markers) == 0 {
			for _, file := range p.byID[id] {
				add(id, file)
			}
		}
	}
	for _, file := range p.looseFiles() {
		add(0, file)
	}
	return list
}
