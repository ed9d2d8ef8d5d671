package isa

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// An Operation is what an instruction, or one half of a dual instruction, does
// with registers.
type Operation struct {
	// Mnemonic has no suffix for the encoding, and no "dual_".
	Mnemonic string
	// Operands are in the order of the text, and Modifiers are what follows them,
	// such as "offset:16".
	Operands  []Operand
	Modifiers []string
	// Reads and Writes list registers, with those that the text leaves unsaid: exec,
	// vcc, m0 and [SCC]. A register of which the operation may keep a part is in both,
	// unless the part that it writes is a [Half]. Lanes that exec turns off do not count.
	Reads, Writes []Operand
	// Indexed is set if m0 chooses registers, or starts to, so that the lists are not complete.
	Indexed bool
}

// SCC returns the scalar condition code as an operand.
func SCC() Operand { return Operand{Kind: KindSpecial, Register: 253, Count: 1} }

// Modifier returns what follows the colon in a modifier such as "offset:16", and
// whether the operation has that modifier.
func (op *Operation) Modifier(name string) (setting string, ok bool) {
	for _, modifier := range op.Modifiers {
		if own, setting, _ := strings.Cut(modifier, ":"); own == name {
			return setting, true
		}
	}
	return "", false
}

// ParseOperations returns the operation in a line of LLVM-syntax text, or the two of a
// dual instruction, which both read before either writes. It takes text so that it
// serves listings as it does machine code, whose text [Inst.String] gives.
//
// It fails for an unknown opcode, and for a target whose operations are not described.
func ParseOperations(text string, mode Mode) ([]Operation, error) {
	if !slices.Contains([]Target{GFX908, GFX90A, GFX942, GFX950, GFX1030, GFX1100, GFX1150, GFX1200}, mode.Target) {
		return nil, fmt.Errorf("the operations of %v are not described", mode.Target)
	}
	if strings.Contains(text, "/*") {
		return nil, fmt.Errorf("cannot read the operands of %.100q", text)
	}
	if comment := strings.IndexAny(text, "/;<"); comment >= 0 {
		text = text[:comment]
	}
	var operations []Operation
	for half := range strings.SplitSeq(text, "::") {
		op, err := parseOperation(strings.TrimSpace(half))
		if err != nil {
			return nil, err
		}
		op.findEffects(mode)
		operations = append(operations, op)
	}
	return operations, nil
}

func parseOperation(text string) (Operation, error) {
	name, rest := nextToken(text)
	for _, suffix := range [...]string{"_dpp", "_sdwa", "_e32", "_e64"} {
		name = strings.TrimSuffix(name, suffix)
	}
	i := sort.Search(len(meanings), func(i int) bool { return meanings[i].mnemonic >= name })
	if name == "" || i == len(meanings) || meanings[i].mnemonic != name {
		return Operation{}, fmt.Errorf("%w %.60q", ErrUnknownMnemonic, name)
	}
	op := Operation{Mnemonic: strings.Replace(name, "v_dual_", "v_", 1), Operands: make([]Operand, 0, strings.Count(rest, ",")+1)}
	for afterComma := false; rest != ""; {
		var token string
		token, rest = nextToken(rest)
		beforeComma := strings.HasPrefix(rest, ",")
		switch operand, ok := parseOperand(token); {
		case ok && (afterComma || len(op.Operands)+len(op.Modifiers) == 0 || beforeComma): // "a16" is a modifier too
			op.Operands = append(op.Operands, operand)
		case strings.HasPrefix(token, "["): // an image's addresses
			for part := range strings.SplitSeq(strings.Trim(token, "[]"), ",") {
				operand, _ := parseOperand(strings.TrimSpace(part))
				op.Operands = append(op.Operands, operand)
			}
		case afterComma || beforeComma: // keeps the others in their places
			op.Operands = append(op.Operands, operand)
		default:
			op.Modifiers = append(op.Modifiers, token)
		}
		rest, afterComma = strings.TrimLeft(rest, ", \t"), beforeComma
	}
	return op, nil
}

// nextToken cuts text at the first space or comma outside brackets.
func nextToken(text string) (token, rest string) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case ' ', '\t', ',':
			if depth <= 0 {
				return text[:i], strings.TrimLeft(text[i:], " \t")
			}
		}
	}
	return text, ""
}

// parseOperand returns an operand of KindInvalid, and false, for anything but a register or a number.
func parseOperand(token string) (o Operand, ok bool) {
	unwrap := func(before, after string) bool {
		if len(token) <= len(before)+len(after) || !strings.HasPrefix(token, before) || !strings.HasSuffix(token, after) {
			return false
		}
		token = token[len(before) : len(token)-len(after)]
		return true
	}
	o.SignExtend = unwrap("sext(", ")")
	o.Neg = unwrap("neg(", ")") || len(token) > 1 && token[1] > '9' && unwrap("-", "")
	o.Abs = unwrap("|", "|") || unwrap("abs(", ")")
	literal := unwrap("lit(", ")")
	if token != "" && token[0] <= '9' {
		ok = o.parseNumber(token, literal)
	} else {
		ok = o.parseRegisters(token) || o.parseName(token)
	}
	if !ok {
		return Operand{Kind: KindInvalid}, false
	}
	return o, true
}

func (o *Operand) parseNumber(token string, literal bool) bool {
	var err error
	if strings.Contains(token, ".") {
		o.Kind = KindFloat
		o.Float, err = strconv.ParseFloat(token, 64)
		return err == nil
	}
	o.Kind = KindInteger
	if literal || strings.Contains(token, "x") {
		o.Kind = KindLiteral
	}
	if o.Value, err = strconv.ParseInt(token, 0, 64); err != nil {
		var bits uint64
		bits, err = strconv.ParseUint(token, 0, 64)
		o.Value = int64(bits)
	}
	return err == nil
}

func (o *Operand) parseRegisters(token string) bool {
	start := strings.IndexAny(token, "[0123456789")
	if start < 0 {
		return false
	}
	switch token[:start] {
	case "v":
		o.Kind = KindVGPR
	case "s":
		o.Kind = KindSGPR
	case "a", "acc":
		o.Kind = KindAGPR
	case "ttmp":
		o.Kind = KindTTMP
	default:
		return false
	}
	numbers, half, _ := strings.Cut(token[start:], ".")
	switch half {
	case "l":
		o.Half = LowHalf
	case "h":
		o.Half = HighHalf
	}
	from, to, isRange := strings.Cut(strings.Trim(numbers, "[]"), ":")
	if !isRange {
		to = from
	}
	first, err := strconv.ParseUint(from, 10, 8)
	last, errLast := strconv.ParseUint(to, 10, 9)
	o.Register, o.Count = uint16(first), uint8(last-first+1)
	return err == nil && errLast == nil && first <= last && last-first < 32
}

func (o *Operand) parseName(token string) bool {
	name, high := strings.CutSuffix(token, "_hi")
	name, low := strings.CutSuffix(name, "_lo")
	o.Count = 2
	if high || low {
		o.Count = 1
	}
	if high {
		o.Register = 1
	}
	switch name {
	case "vcc":
		o.Kind = KindVCC
	case "exec":
		o.Kind = KindExec
	case "flat_scratch":
		o.Kind, o.Register = KindSpecial, o.Register+sourceFlatScratch
	case "xnack_mask":
		o.Kind, o.Register = KindSpecial, o.Register+sourceFlatScratch+2
	case "m0":
		o.Kind, o.Count = KindM0, 1
	case "null":
		o.Kind, o.Count = KindNull, 0
	case "off":
		o.Kind, o.Count = KindOff, 0
	default:
		i := slices.Index(specialSources[:], token)
		o.Kind, o.Register, o.Count = KindSpecial, uint16(firstSpecial+i), 1
		return token != "" && i >= 0
	}
	return true
}
