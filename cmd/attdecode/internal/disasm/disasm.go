// Package disasm writes the listing of a code object, as text or as JSON lines.
package disasm

import (
	"bufio"
	"io"
	"iter"
	"regexp"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/isa"
)

const wordSize = 4

// Options says what to list and how.
type Options struct {
	JSON bool
	// Functions keeps the functions whose name or symbol it matches. Nil keeps all code.
	Functions *regexp.Regexp
	// Sources adds source text, and to a text listing the positions too. It may be nil.
	Sources *addresstable.Sources
}

// Write lists an object, and reports whether any of its code was selected.
func Write(w io.Writer, o *addresstable.Object, options Options) (bool, error) {
	var selected []block
	for b := range blocks(o) {
		if re := options.Functions; re == nil || b.Symbol != "" && (re.MatchString(b.Name) || re.MatchString(b.Symbol)) {
			selected = append(selected, b)
		}
	}
	if len(selected) == 0 {
		return false, nil
	}
	out := bufio.NewWriterSize(w, 1<<16)
	write := writeText
	if options.JSON {
		write = writeJSON
	}
	if err := write(out, o, selected, options.Sources); err != nil {
		return true, err
	}
	return true, out.Flush()
}

// block is a function, or code between functions, which has no names.
type block = addresstable.Function

// blocks divides all of an object's code, in address order.
func blocks(o *addresstable.Object) iter.Seq[block] {
	return func(yield func(block) bool) {
		functions := o.Functions()
		for at, end := range o.CodeRanges() {
			for at < end {
				for len(functions) > 0 && functions[0].Start <= at {
					functions = functions[1:]
				}
				b, inFunction := o.Function(at)
				if !inFunction {
					b.End = end
				}
				if len(functions) > 0 {
					b.End = min(b.End, functions[0].Start)
				}
				b.Start, b.End = at, min(b.End, end)
				if !yield(b) {
					return
				}
				at = b.End
			}
		}
	}
}

// row is an instruction, or a word that is none.
type row struct {
	pc   uint64
	inst isa.Inst
	// data is the text of a word that is no instruction.
	data string
}

func (r *row) size() uint64 { return max(uint64(r.inst.Size), wordSize) }

func (r *row) appendText(b []byte) []byte {
	if r.data != "" {
		return append(b, r.data...)
	}
	return r.inst.AppendText(b)
}

// eachRow visits a block's rows until visit fails. The row is valid only during the call.
func eachRow(o *addresstable.Object, b block, visit func(*row) error) error {
	var r row
	next := (b.Start + wordSize - 1) &^ (wordSize - 1)
	dataUpTo := func(end uint64) error {
		for ; next < end; next += wordSize {
			r = (row{pc: next, data: o.Text(next)})
			if r.data == "" {
				continue
			}
			if err := visit(&r); err != nil {
				return err
			}
		}
		return nil
	}
	for pc, inst := range o.Instructions(b.Start, b.End) {
		if next < pc {
			if err := dataUpTo(pc); err != nil {
				return err
			}
		}
		r = row{pc: pc, inst: inst}
		if err := visit(&r); err != nil {
			return err
		}
		next = pc + r.size()
	}
	return dataUpTo(b.End)
}
