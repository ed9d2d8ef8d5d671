package addresstable

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/attkit/attkit/addresstable/internal/span"
	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/isa"
)

// maxInstSize is the size of the longest instruction, an image access with scattered addresses.
const maxInstSize = 20

// ListingRow is one instruction of a disassembly.
type ListingRow struct {
	PC     uint64
	Text   string  // in LLVM's syntax, with the raw branch operand
	Frames []Frame // innermost first; may be nil
}

// ListingSection is a section whose content came with a disassembly.
type ListingSection struct {
	Name    string
	Content []byte
}

// FromListing makes an Object from a disassembly, for when the code object
// itself is gone, as in the directories that AMD's viewer reads.
//
// Rows and functions may come in any order, and rows may leave gaps. A function
// whose End is not past its Start reaches to the next one, and an empty Name is
// derived from the Symbol. A listing does not tell kernels from other functions,
// so each function is also a [Kernel] with unknown resources. Instructions have
// what [isa.Parse] recovers; [Object.Text] returns the row's own text.
func FromListing(name, chip string, rows []ListingRow, functions []Function, sections ...ListingSection) (*Object, error) {
	o, err := newObject(name, chip)
	if err != nil {
		return nil, err
	}
	o.file = func() *codeobject.File { return nil }
	o.listedSections = slices.Clone(sections)
	o.listing = append([]ListingRow{}, rows...)
	slices.SortStableFunc(o.listing, func(a, b ListingRow) int { return cmp.Compare(a.PC, b.PC) })
	o.listing = slices.CompactFunc(o.listing, func(a, b ListingRow) bool { return a.PC == b.PC })
	if n := len(o.listing); n > 0 {
		last := o.listing[n-1].PC
		if last > math.MaxUint64-maxInstSize {
			return nil, fmt.Errorf("%s: the listing is damaged: it has an instruction at %#x", name, last)
		}
		o.loadSize = last + wordSize
	}

	all := make([]symbolSpan, len(functions))
	for i, f := range functions {
		all[i] = symbolSpan{Start: f.Start, End: f.End, Value: &symbol{raw: cmp.Or(f.Symbol, f.Name), demangled: f.Name, isKernel: true}}
	}
	span.Sort(all)
	all = slices.CompactFunc(all, func(a, b symbolSpan) bool { return a.Start == b.Start })
	for i := range all {
		switch s := &all[i]; {
		case s.End > s.Start:
		case i+1 < len(all):
			s.End = all[i+1].Start
		default:
			s.End = max(o.loadSize, s.Start)
		}
	}
	table := newSymbolTable(all)
	o.symbols = func() *symbolTable { return table }
	return o, nil
}

// parseRow takes an instruction's size from the distance to the next row. Before
// a gap the size is unknown and matters little, so it is the least possible.
func (o *Object) parseRow(i int, mode isa.Mode) (isa.Inst, bool) {
	row, size := o.listing[i], wordSize
	if i+1 < len(o.listing) && o.listing[i+1].PC-row.PC <= maxInstSize {
		size = int(o.listing[i+1].PC - row.PC)
	}
	if inst, err := isa.Decode(shownWords(row.Text), mode); err == nil {
		return inst, true
	}
	inst, err := isa.Parse(row.Text, size, mode)
	// What follows a jump may never have run, and so be missing from the listing.
	if inst.Class == isa.ClassBranch || inst.Traits.Has(isa.EndProgram|isa.Indirect) {
		inst.Size = wordSize
	}
	return inst, err == nil
}

// shownWords returns the machine code that package isa prints, as a comment, for
// an opcode that has no syntax.
func shownWords(text string) (code []byte) {
	_, comment, _ := strings.Cut(text, "/*")
	for field := range strings.FieldsSeq(strings.TrimSuffix(comment, "*/")) {
		word, err := strconv.ParseUint(field, 16, 32)
		if err != nil || len(field) != 2*wordSize {
			return nil
		}
		code = binary.LittleEndian.AppendUint32(code, uint32(word))
	}
	return code
}

func (o *Object) listedInst(pc uint64) (isa.Inst, bool) {
	if i, ok := o.listedRow(pc); ok {
		return o.parseRow(i, o.mode(pc))
	}
	return isa.Inst{}, false
}

func (o *Object) listedFrames(pc uint64) []Frame {
	if i, ok := o.listedRow(pc); ok && len(o.listing[i].Frames) > 0 {
		return slices.Clone(o.listing[i].Frames)
	}
	return nil
}

func (o *Object) listedInstructions(start, end uint64) iter.Seq2[uint64, isa.Inst] {
	return func(yield func(uint64, isa.Inst) bool) {
		for i, _ := o.listedRow(start); i < len(o.listing) && o.listing[i].PC < end; i++ {
			pc := o.listing[i].PC
			if inst, ok := o.parseRow(i, o.mode(pc)); ok && !yield(pc, inst) {
				return
			}
		}
	}
}
