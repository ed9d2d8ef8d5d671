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

// countEdits tries ever wider bands, so that like sequences cost little. It returns false
// if there are more edits than most.
func (al *Aligner) countEdits(a, b []rune, most int) (int, bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > most {
		return 0, false
	}
	for band := min(len(b)-len(a)+fewEdits, most); ; {
		edits := len(a) + len(b) - 2*int(al.lengths(a, b, len(a), band)[len(b)])
		if edits <= band || band == most {
			return edits, edits <= band
		}
		band = min(16*band, edits, most)
	}
}

// align adds the runs of two sequences that begin at some positions and have at most so many edits.
func (al *Aligner) align(a, b []rune, at Run, edits int) {
	switch {
	case len(a) == 0 || len(b) == 0 || edits == len(a)+len(b) && edits > fewEdits:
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
		first := half + cut - 2*int(heads[cut])
		al.align(a[:half], b[:cut], at, first)
		al.align(a[half:], b[cut:], Run{Before: at.Before + half, After: at.After + cut}, edits-first)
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
	for i, word := range level {
		sum, carry = bits.Add64(word, word&matches[i], carry)
		level[i] = sum | word&^matches[i]
	}
}
