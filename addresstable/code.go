package addresstable

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/attkit/attkit/addresstable/internal/span"
	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/isa"
)

const wordSize = 4

// codeRange is the addresses and bytes of one executable section.
type codeRange = span.Span[[]byte]

func codeRanges(f *codeobject.File) []codeRange {
	var ranges []codeRange
	for _, s := range f.Sections {
		if b := f.Bytes(s); codeobject.IsCode(s) && len(b) > 0 {
			ranges = append(ranges, codeRange{Start: s.Addr, End: s.Addr + uint64(len(b)), Value: b})
		}
	}
	span.Sort(ranges)
	// Only a damaged object has overlapping sections.
	var end uint64
	return slices.DeleteFunc(ranges, func(r codeRange) bool {
		if r.Start < end {
			return true
		}
		end = r.End
		return false
	})
}

// CodeRanges yields the start and end of each stretch of executable code, in address order.
func (o *Object) CodeRanges() iter.Seq2[uint64, uint64] {
	return func(yield func(start, end uint64) bool) {
		if len(o.listing) > 0 {
			yield(o.listing[0].PC, o.loadSize)
			return
		}
		for _, r := range o.code() {
			if !yield(r.Start, r.End) {
				return
			}
		}
	}
}

// bytesAt returns the code from pc to the end of its section.
func (o *Object) bytesAt(pc uint64) []byte {
	if r := span.Find(o.code(), pc); r != nil && pc%wordSize == 0 {
		return r.Value[pc-r.Start:]
	}
	return nil
}

// mode returns how to decode at pc. Code outside every kernel is called from
// one, so it takes the wave size of the first.
func (o *Object) mode(pc uint64) isa.Mode {
	if !o.choosesWaveSize() {
		return isa.Mode{Target: o.target, Wave64: true}
	}
	if o.target == isa.GFX1250 {
		return isa.Mode{Target: o.target, VGPRBanks: o.banksAt(pc)}
	}
	t := o.symbols()
	wave64 := t.wave64
	if k := span.Find(t.kernels, pc); k != nil {
		wave64 = k.Value.wave64
	}
	return isa.Mode{Target: o.target, Wave64: wave64}
}

// Inst decodes the instruction at pc, with the wave size of the kernel it is in.
// It returns false outside executable code and for an unknown encoding.
func (o *Object) Inst(pc uint64) (isa.Inst, bool) {
	if o.listing != nil {
		return o.listedInst(pc)
	}
	code := o.bytesAt(pc)
	if code == nil {
		return isa.Inst{}, false
	}
	inst, err := isa.Decode(code, o.mode(pc))
	return inst, err == nil
}

// Text returns the instruction at pc in LLVM's syntax, ".long 0x…" for a word
// that is no instruction, and "" outside executable code.
func (o *Object) Text(pc uint64) string {
	if i, ok := o.listedRow(pc); ok {
		return o.listing[i].Text
	}
	if inst, ok := o.Inst(pc); ok {
		return inst.String()
	}
	if code := o.bytesAt(pc); len(code) >= wordSize {
		return fmt.Sprintf(".long 0x%08x", binary.LittleEndian.Uint32(code))
	}
	return ""
}

// Instructions yields, with its address, each instruction that starts in
// [start, end). It steps over words that are no instruction, and starts afresh at
// every function and kernel. Instructions(0, o.LoadSize()) lists the whole object.
func (o *Object) Instructions(start, end uint64) iter.Seq2[uint64, isa.Inst] {
	if o.listing != nil {
		return o.listedInstructions(start, end)
	}
	return o.decodeRange(start, end, o.mode)
}

// decodeRange asks modeAt for the mode wherever it starts afresh.
func (o *Object) decodeRange(start, end uint64, modeAt func(pc uint64) isa.Mode) iter.Seq2[uint64, isa.Inst] {
	return func(yield func(uint64, isa.Inst) bool) {
		for _, r := range o.code() {
			stop := min(end, r.End)
			for from := max(start, r.Start); from < stop; {
				next := min(stop, o.symbols().nextBoundary(from))
				mode := modeAt(from)
				for pc := (from + wordSize - 1) &^ (wordSize - 1); pc < next; {
					inst, err := isa.Decode(r.Value[pc-r.Start:], mode)
					if err != nil {
						pc += wordSize
						continue
					}
					if !yield(pc, inst) {
						return
					}
					pc += uint64(inst.Size)
					if o.target == isa.GFX1250 {
						mode = inst.NextMode()
					}
				}
				from = next
			}
		}
	}
}

// listedRow returns the index of the first row of a listing at or after pc, and whether it is at pc.
func (o *Object) listedRow(pc uint64) (int, bool) {
	return slices.BinarySearchFunc(o.listing, pc, func(row ListingRow, pc uint64) int { return cmp.Compare(row.PC, pc) })
}
