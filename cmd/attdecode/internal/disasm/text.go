package disasm

import (
	"bufio"
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/isa"
)

// textWriter leaves write errors to its bufio.Writer, which repeats the first for every instruction.
type textWriter struct {
	out     *bufio.Writer
	object  *addresstable.Object
	sources *addresstable.Sources

	targets *bitset.BitSet       // the words of the current block that its branches go to
	frames  []addresstable.Frame // last printed, without columns
	line    []byte
}

func writeText(out *bufio.Writer, o *addresstable.Object, selected []block, sources *addresstable.Sources) error {
	w := textWriter{out: out, object: o, sources: sources}
	fmt.Fprintf(out, "; %s: %s\n", display.Safe(o.Name()), o.Chip())
	for _, b := range selected {
		if b.Symbol == "" && isPadding(o, b) {
			continue
		}
		if err := w.writeBlock(b); err != nil {
			return err
		}
	}
	return out.WriteByte('\n')
}

// isPadding reports whether b holds only the compiler's filler and the linker's zeros.
func isPadding(o *addresstable.Object, b block) bool {
	isZero := func(inst isa.Inst, wave64 bool) bool {
		zero, err := isa.Decode(make([]byte, wordSize), isa.Mode{Target: o.Target(), Wave64: wave64})
		return err == nil && inst == zero
	}
	next := b.Start
	for pc, inst := range o.Instructions(b.Start, b.End) {
		name := inst.Mnemonic()
		filler := name == "s_nop" || name == "s_code_end" || isZero(inst, false) || isZero(inst, true)
		if pc != next || !filler {
			return false
		}
		next += wordSize
	}
	return next >= b.End
}

func (w *textWriter) writeBlock(b block) error {
	if b.Name == "" {
		fmt.Fprintf(w.out, "\n<%#x>:\n", b.Start)
	} else {
		fmt.Fprintf(w.out, "\n%s:\n", display.Safe(b.Name))
	}
	if k, ok := w.object.Kernel(b.Start); ok && k.Start == b.Start {
		fmt.Fprintf(w.out, "; %s\n", resources(k))
	}

	word := func(pc uint64) uint { return uint((pc - b.Start) / wordSize) }
	w.targets, w.frames = bitset.New(word(b.End)), nil
	for pc, inst := range w.object.Instructions(b.Start, b.End) {
		if target, ok := inst.BranchTarget(pc); ok && b.Start <= target && target < b.End {
			w.targets.Set(word(target))
		}
	}
	digits := max(4, (bits.Len64(w.object.LoadSize())+3)/4)
	return eachRow(w.object, b, func(r *row) error {
		if w.targets.Test(word(r.pc)) {
			w.line = append(appendLabel(w.line[:0], r.pc), ":\n"...)
			_, _ = w.out.Write(w.line)
		}
		if w.sources != nil {
			w.writeSource(r.pc)
		}
		line := append(w.line[:0], "  "...)
		for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
			line = append(line, "0123456789abcdef"[r.pc>>shift&15])
		}
		line = r.appendText(append(line, "  "...))
		if target, ok := r.inst.BranchTarget(r.pc); ok {
			line = cutOffset(line)
			if b.Start <= target && target < b.End {
				line = appendLabel(line, target)
			} else {
				line = fmt.Appendf(line, "%#x", target)
			}
		}
		w.line = append(line, '\n')
		_, err := w.out.Write(w.line)
		return err
	})
}

// cutOffset removes the last operand of a branch, up to the space before it.
func cutOffset(line []byte) []byte {
	if cut := bytes.TrimRight(line, "0123456789"); cut[len(cut)-1] == ' ' {
		return cut
	}
	return append(line, ' ')
}

func appendLabel(b []byte, pc uint64) []byte { return strconv.AppendUint(append(b, ".L"...), pc, 16) }

func resources(k addresstable.Kernel) string {
	var parts []string
	add := func(n int, format string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, n))
		}
	}
	add(k.WaveSize, "wave%d")
	add(k.VGPRs, "%d VGPRs")
	add(k.AGPRs, "%d AGPRs used")
	add(k.SGPRs, "%d SGPRs")
	add(k.LDSBytes, "%d bytes of static LDS")
	add(k.ScratchBytes, "%d bytes of scratch a lane")
	add(k.VGPRSpills, "%d VGPRs spilled")
	add(k.SGPRSpills, "%d SGPRs spilled")
	return "kernel: " + strings.Join(parts, ", ")
}

// writeSource prints the inline stack where its lines change, outermost first,
// and leaves out the callers that have not changed.
func (w *textWriter) writeSource(pc uint64) {
	frames := w.object.Frames(pc)
	slices.Reverse(frames)
	for i := range frames {
		frames[i].Column = 0
	}
	if slices.Equal(frames, w.frames) {
		return
	}
	same := 0
	for same < min(len(frames)-1, len(w.frames)) && frames[same] == w.frames[same] {
		same++
	}
	w.frames = frames
	if len(frames) == 0 {
		fmt.Fprintln(w.out, "; no source position")
	}
	for depth := same; depth < len(frames); depth++ {
		f := frames[depth]
		fmt.Fprintf(w.out, "; %*s%s:%d", 2*depth, "", display.Safe(f.File), f.Line)
		if text, ok := w.sources.Line(f.File, f.Line); ok {
			fmt.Fprintf(w.out, "  %s", display.Safe(strings.Join(strings.Fields(text), " ")))
		}
		fmt.Fprintln(w.out)
	}
}
