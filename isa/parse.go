package isa

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// ErrUnknownMnemonic means that text names no instruction of the target.
var ErrUnknownMnemonic = errors.New("unknown mnemonic")

// origin says how much of an instruction's words is real.
type origin uint8

const (
	decoded         origin = iota
	parsed                 // only the bits that Parse promises
	parsedWithLabel        // and the branch distance is missing too
)

// Parse recovers an instruction from a line of LLVM-syntax text, for when the
// machine code is gone. size becomes [Inst.Size] as it is; 0 means not known.
//
// The result has the right mnemonic, class, traits, counts, waits and matrix
// cycles, and a branch target unless the text names a label. It has no
// operands, and prints as its mnemonic.
func Parse(text string, size int, mode Mode) (Inst, error) {
	if size < 0 || size > math.MaxUint8 {
		return Inst{}, fmt.Errorf("impossible instruction size %d", size)
	}
	mnemonic, args := splitText(text)
	format, opcode, ok := findMnemonic(mode.Target, mnemonic)
	if !ok {
		return Inst{}, fmt.Errorf("%w %.60q for %v", ErrUnknownMnemonic, mnemonic, mode.Target)
	}
	in := Inst{Size: uint8(size), mode: mode, origin: parsed}
	layout := encoding.Find(mode.Target.family(), format)
	layout.Stamp(&in.words, opcode)
	in.setOpcode(layout)
	if !in.parseArguments(args) {
		return Inst{}, fmt.Errorf("cannot read the operands of %.100q", text)
	}
	return in, nil
}

// TargetsOf returns the targets that have the mnemonic which starts a line of
// text. The lines of a kernel thus narrow down its target.
func TargetsOf(text string) []Target {
	mnemonic, _ := splitText(text)
	var found []Target
	for t := GFX908; t < numTargets; t++ {
		if _, _, ok := findMnemonic(t, mnemonic); ok {
			found = append(found, t)
		}
	}
	return found
}

// splitText drops comments and punctuation, so that "vmcnt(0)" and "cbsz:4"
// each become two arguments.
func splitText(text string) (mnemonic string, args []string) {
	for _, comment := range [...]string{"//", ";", "<"} {
		text, _, _ = strings.Cut(text, comment)
	}
	fields := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return r <= ' ' || strings.ContainsRune(",:()&", r)
	})
	if len(fields) == 0 {
		return "", nil
	}
	mnemonic = fields[0]
	for _, suffix := range [...]string{"_dpp", "_sdwa", "_e32", "_e64"} {
		mnemonic = strings.TrimSuffix(mnemonic, suffix)
	}
	return mnemonic, fields[1:]
}

func findMnemonic(t Target, mnemonic string) (f encoding.Format, opcode int, ok bool) {
	if t.Generation() == 0 || mnemonic == "" {
		return 0, 0, false
	}
	first := sort.Search(len(meanings), func(i int) bool { return meanings[i].mnemonic >= mnemonic })
	var found place
	for i, places := first, placesOfMeanings[t](); i < len(meanings) && meanings[i].mnemonic == mnemonic; i++ {
		if at := places[i]; at.order != 0 && (found.order == 0 || at.order < found.order) {
			found = at
		}
	}
	return found.format, int(found.opcode), found.order != 0
}

var simm16 = encoding.Bits{Low: 0, Width: 16}

// parseArguments sets the bits on which the promises of Parse depend.
func (in *Inst) parseArguments(args []string) (ok bool) {
	ok = true
	// named copies the number after a name, or else the default, into a field.
	named := func(name string, otherwise uint32, fields ...encoding.Bits) {
		value := otherwise
		if i := slices.Index(args, name); i >= 0 {
			var valid bool
			value, valid = lastNumber(args[i:min(i+2, len(args))])
			ok = ok && valid
		}
		for _, f := range fields {
			in.words.Set(f, value)
			value >>= f.Width
		}
	}
	number, isNumber := lastNumber(args)
	switch r := in.role(); {
	case in.isRelativeJump():
		in.words.Set(simm16, number)
		if !isNumber {
			in.origin = parsedWithLabel
		}
	case r == roleWaitIdle:
	case r == roleWaitPacked && len(args) > 1:
		for _, f := range packedWait(in.generation()) {
			named(f.counter.String(), math.MaxUint32, f.low, f.high)
		}
	case r >= roleWaitPacked:
		in.words.Set(simm16, number)
		return isNumber
	case r == roleAtomic:
		if slices.ContainsFunc(args, func(a string) bool { return a == "glc" || strings.HasSuffix(a, "_return") }) && in.generation() > 9 {
			in.words.Set(in.returnBit(), 1)
		}
	case r == roleLDS:
		if slices.Contains(args, "gds") {
			in.words.Set(in.gdsBit(), 1)
		}
	case in.format == encoding.VINTERP:
		named("wait_exp", 0, encoding.Bits{Low: 8, Width: 3})
	case in.Traits.Has(Matrix):
		a, b := in.matrixFormatBits()
		named("cbsz", 0, a)
		named("blgp", 0, b)
	}
	return ok
}

func lastNumber(args []string) (uint32, bool) {
	if len(args) == 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(args[len(args)-1], 0, 32)
	return uint32(n), err == nil && math.MinInt16 <= n && n <= math.MaxUint16
}

// A place is the first opcode of a target that has some meaning. order counts the opcodes of all
// formats from 1, and is 0 if there is none.
type place struct {
	order  int32
	opcode uint16
	format encoding.Format
}

// placesOfMeanings has, for each target, the place of each of meanings.
var placesOfMeanings = func() (tables [numTargets]func() []place) {
	for t := range tables {
		tables[t] = sync.OnceValue(func() []place {
			places, order := make([]place, len(meanings)), int32(0)
			for f, all := range &slots[t] {
				for opcode, s := range all {
					if order++; places[s.meaning].order == 0 {
						places[s.meaning] = place{order, uint16(opcode), encoding.Format(f)}
					}
				}
			}
			return places
		})
	}
	return tables
}()
