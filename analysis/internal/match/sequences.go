package match

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// An edit is an instruction that only one of two sequences has. Myers' method, which the
// library has, takes time by the square of the edits, and so suits like code. Unlike code
// is first cut into short pieces by Hirschberg's method, on 64 instructions at a time.
// Either way the result is a longest common sequence.
const (
	// fewEdits is the most that a piece may have.
	fewEdits = 512
	// uncutEdits is the most that two sequences may have to go uncut. Those of one kernel
	// share this allowance, by their squares.
	uncutEdits = 30_000
	// MaxWork bounds the shorter sequence's length times the edits.
	MaxWork = 250_000_000_000
)

// A Run is a stretch that two sequences have in common, from a position in each.
type Run struct{ Before, After, Length int }

// An Aligner aligns the parts of one kernel. The zero value is ready.
type Aligner struct {
	// squares sums the squared edits of the sequences that went uncut.
	squares int64
	// words counts the work of cutting.
	words int64
	runs  []Run
}

// Common returns a longest common sequence, which is valid until the next call. It returns
// false if that would take more than [MaxWork].
func (al *Aligner) Common(a, b []rune) ([]Run, bool) { return al.common(a, b, MaxWork) }

func (al *Aligner) common(a, b []rune, maxWork int64) ([]Run, bool) {
	al.runs = al.runs[:0]
	edits, shorter := len(a)+len(b), min(len(a), len(b))
	if edits > fewEdits && shorter > 0 {
		var ok bool
		if edits, ok = al.countEdits(a, b, int(min(maxWork/int64(shorter), int64(edits)))); !ok {
			return nil, false
		}
		if square := int64(edits) * int64(edits); al.squares+square <= uncutEdits*uncutEdits {
			al.squares, edits = al.squares+square, 0
		}
	}
	al.align(a, b, Run{}, edits)
	return al.runs, true
}

// countEdits tries ever wider bands, so that like sequences cost little. Past uncutEdits
// it may count too many. It returns false if there are more than most.
func (al *Aligner) countEdits(a, b []rune, most int) (int, bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > most {
		return 0, false
	}
	for band := min(len(b)-len(a)+fewEdits, most); ; {
		edits := len(a) + len(b) - 2*int(al.lengths(a, b, len(a), band)[len(b)])
		switch {
		case edits <= band || band == most || band >= uncutEdits && edits <= most:
			return edits, edits <= most
		case band < uncutEdits:
			band = min(16*band, uncutEdits, edits, most)
		default:
			band = most
		}
	}
}

// align adds the runs of two sequences that begin at some positions and have at most so many edits.
func (al *Aligner) align(a, b []rune, at Run, edits int) {
	switch {
	case len(a) == 0 || len(b) == 0:
	case edits <= fewEdits || len(a) == 1:
		al.alignUncut(a, b, at)
	default:
		half := len(a) / 2
		heads, tails := al.lengths(a, b, half, edits), al.lengths(reversed(a), reversed(b), len(a)-half, edits)
		cut := 0
		for j := range heads {
			if heads[j]+tails[len(b)-j] > heads[cut]+tails[len(b)-cut] {
				cut = j
			}
		}
		if heads[cut]+tails[len(b)-cut] == 0 {
			return
		}
		first, second := half+cut-2*int(heads[cut]), len(a)-half+len(b)-cut-2*int(tails[len(b)-cut])
		al.align(a[:half], b[:cut], at, first)
		al.align(a[half:], b[cut:], Run{Before: at.Before + half, After: at.After + cut}, second)
	}
}

func (al *Aligner) alignUncut(a, b []rune, at Run) {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // the result must not depend on the machine
	for _, edit := range differ.DiffMainRunes(a, b, false) {
		at.Length = utf8.RuneCountInString(edit.Text)
		if edit.Type == diffmatchpatch.DiffEqual {
			al.runs = append(al.runs, at)
		}
		if edit.Type != diffmatchpatch.DiffInsert {
			at.Before += at.Length
		}
		if edit.Type != diffmatchpatch.DiffDelete {
			at.After += at.Length
		}
	}
}

func reversed(s []rune) []rune {
	s = slices.Clone(s)
	slices.Reverse(s)
	return s
}

// lengths returns, for each j, the length of a longest sequence common to a[:rows] and b[:j].
// It looks only where an alignment of all of a and b with so many edits can pass, and
// elsewhere may give less.
func (al *Aligner) lengths(a, b []rune, rows, edits int) []int32 {
	words := (len(b) + 63) / 64
	places := make([][]uint64, max(slices.Max(a), slices.Max(b))+1)
	for j, opcode := range b {
		if places[opcode] == nil {
			places[opcode] = make([]uint64, words)
		}
		places[opcode][j/64] |= 1 << (j % 64)
	}
	// level has a bit for each j at which the length does not rise.
	level := slices.Repeat([]uint64{^uint64(0)}, words)
	behind, ahead := (edits+len(a)-len(b))/2, (edits+len(b)-len(a))/2
	for i, opcode := range a[:rows] {
		if from, to := max(0, i-behind)/64, min(words, (i+ahead)/64+1); places[opcode] != nil && from < to {
			addRow(level[from:to], places[opcode][from:to])
			al.words += int64(to - from)
		}
	}
	lengths := make([]int32, len(b)+1)
	for j := range b {
		lengths[j+1] = lengths[j] + int32(^level[j/64]>>(j%64)&1)
	}
	return lengths
}

// addRow is the step of Crochemore, Iliopoulos, Pinzon and Reid's bit-vector method.
func addRow(level, matches []uint64) {
	var sum, carry uint64
	matches = matches[:len(level)]
	// Four at a time, the carry stays in the processor's flag.
	for ; len(level) > 4 && len(matches) > 4; level, matches = level[4:], matches[4:] {
		a, b, c, d := level[0], level[1], level[2], level[3]
		p, q, r, s := a&matches[0], b&matches[1], c&matches[2], d&matches[3]
		var w, x, y, z uint64
		w, carry = bits.Add64(a, p, carry)
		x, carry = bits.Add64(b, q, carry)
		y, carry = bits.Add64(c, r, carry)
		z, carry = bits.Add64(d, s, carry)
		level[0], level[1], level[2], level[3] = w|(a^p), x|(b^q), y|(c^r), z|(d^s)
	}
	for i, word := range level {
		sum, carry = bits.Add64(word, word&matches[i], carry)
		level[i] = sum | word&^matches[i]
	}
}
