package isa

import (
	"strings"
)

// This file prints the immediates that have a syntax of their own.

func (o *Operand) appendImmediate(b []byte) []byte {
	value := uint32(o.Value)
	switch o.coding {
	case codeHex, codeSignedHex:
		return appendHex(b, o.Value)
	case codeInlineOrHex:
		return appendInlineOrHex(b, value)
	case codeNamed:
		if name := o.name(value); name != "" {
			return append(b, name...)
		}
		return appendCall(b, "invalid", value)
	case codeWaitCounts:
		return appendWaitCounts(b, value, int(o.generation))
	case codeDependencies:
		return appendDependencies(b, value)
	case codeDelay:
		return appendDelay(b, value)
	case codeMessage:
		return o.appendMessage(b, value)
	case codeHardwareRegister:
		return o.appendHardwareRegister(b, value)
	case codeIndexMode:
		return appendIndexMode(b, value)
	case codeVersion:
		return o.appendVersion(b, value)
	}
	return appendDecimal(b, o.Value)
}

// name returns the name of a value, or "".
func (o *Operand) name(value uint32) string {
	if names := textTables[o.texts]; uint64(value) < uint64(len(names)) {
		return names[value]
	}
	return ""
}

// A setting is one named part of a wait's operand. At its limit it waits for nothing.
type setting struct {
	name         string
	value, limit uint32
}

// appendSettings prints the settings that wait for something, or else all.
func appendSettings(b []byte, settings []setting) []byte {
	start := len(b)
	for _, all := range [...]bool{false, true} {
		for _, s := range settings {
			if all || s.value != s.limit {
				b = append(appendCall(b, s.name, s.value), ' ')
			}
		}
		if len(b) > start {
			break
		}
	}
	return b[:len(b)-1]
}

func appendWaitCounts(b []byte, operand uint32, generation int) []byte {
	var settings [3]setting
	for i, f := range packedWait(generation) {
		settings[i] = setting{f.counter.String(), f.get(operand), f.get(0xffff)}
	}
	return appendSettings(b, settings[:])
}

func appendDependencies(b []byte, operand uint32) []byte {
	const reserved = 0x60
	if operand&reserved != 0 {
		return appendHex(b, int64(operand))
	}
	part := func(name string, low, limit uint32) setting { return setting{name, operand >> low & limit, limit} }
	return appendSettings(b, []setting{
		part("depctr_hold_cnt", 7, 1), part("depctr_sa_sdst", 0, 1), part("depctr_va_vdst", 12, 15), part("depctr_va_sdst", 9, 7),
		part("depctr_va_ssrc", 8, 1), part("depctr_va_vcc", 1, 1), part("depctr_vm_vsrc", 2, 7),
	})
}

var (
	delayCauses = [16]string{
		1: "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
		"FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
	}
	delaySkips = [16]string{1: "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
)

func appendDelay(b []byte, operand uint32) []byte {
	separator := ""
	part := func(label string, value uint32, names *[16]string) {
		if value == 0 {
			return
		}
		b, separator = append(append(b, separator...), label...), " | "
		if names[value] == "" {
			b = appendCall(b, "invalid", value)
		}
		b = append(append(b, names[value]...), ')')
	}
	part("instid0(", operand&15, &delayCauses)
	part("instskip(", operand>>4&7, &delaySkips)
	part("instid1(", operand>>7&15, &delayCauses)
	if separator == "" {
		return append(b, '0')
	}
	return b
}

func (o *Operand) appendMessage(b []byte, operand uint32) []byte {
	message, operation, stream := operand&255, uint32(0), uint32(0)
	if o.generation < 11 {
		message, operation, stream = operand&15, operand>>4&7, operand>>8&3
	}
	// The names of geometry operations end with a stream, which others must not have.
	name, hasStream := strings.CutSuffix(o.name(message|operation<<4), ", 0")
	switch {
	case hasStream:
		b = append(append(append(b, "sendmsg("...), name...), ", "...)
		return append(appendDecimal(b, stream), ')')
	case name != "" && stream == 0:
		return append(append(append(b, "sendmsg("...), name...), ')')
	case operand == message|operation<<4|stream<<8:
		return appendCall(b, "sendmsg", message, operation, stream)
	}
	return appendDecimal(b, operand)
}

func (o *Operand) appendHardwareRegister(b []byte, operand uint32) []byte {
	register, offset, width := operand&63, operand>>6&31, operand>>11+1
	name := o.name(register)
	b = append(append(b, "hwreg("...), name...)
	if name == "" {
		b = appendDecimal(b, register)
	}
	if offset != 0 || width != 32 {
		b = appendDecimal(append(b, ", "...), offset)
		b = appendDecimal(append(b, ", "...), width)
	}
	return append(b, ')')
}

func appendIndexMode(b []byte, operand uint32) []byte {
	if operand > 15 {
		return appendHex(b, int64(operand))
	}
	b, separator := append(b, "gpr_idx("...), ""
	for bit, name := range [...]string{"SRC0", "SRC1", "SRC2", "DST"} {
		if operand>>bit&1 != 0 {
			b, separator = append(append(b, separator...), name...), ","
		}
	}
	return append(b, ')')
}

// appendVersion prints a version and its flags as an expression bracketed from the left.
func (o *Operand) appendVersion(b []byte, operand uint32) []byte {
	const reserved, firstFlag = 0x1f00, 13
	if operand&reserved != 0 {
		return appendHex(b, int64(operand))
	}
	flags := make([]string, 0, 3)
	for i, name := range [...]string{"|UC_VERSION_W64_BIT", "|UC_VERSION_W32_BIT", "|UC_VERSION_MDP_BIT"} {
		if operand>>(firstFlag+i)&1 != 0 {
			flags = append(flags, name)
		}
	}
	b = append(b, "(("[:max(len(flags)-1, 0)]...)
	name := o.name(operand & 255)
	b = append(b, name...)
	if name == "" {
		b = appendDecimal(b, operand&255)
	}
	for i, name := range flags {
		b = append(b, name...)
		if i < len(flags)-1 {
			b = append(b, ')')
		}
	}
	return b
}
