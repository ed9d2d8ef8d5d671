package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// modifierOrder lists the modifiers in the order in which LLVM prints them.
var modifierOrder = strings.Fields(`
	format dmask dim unorm idxen offen offset offset0 offset1 scale_offset gds
	glc sc0 slc nt dlc scc sc1 th nv lds r128 a16 tfe lwe da d16
	high bitop3 op_sel op_sel_hi byte_sel scale_sel index_key cbsz abid blgp
	matrix_a_fmt matrix_b_fmt matrix_a_scale matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt matrix_a_reuse matrix_b_reuse
	neg neg_lo neg_hi clamp omod
	dst_sel dst_unused src0_sel src1_sel dpp8 dpp_ctrl row_mask bank_mask bound_ctrl fi
	wait_exp wait_vdst wait_va_vdst wait_vm_vsrc done compr vm row_en`)

// otherOrders gives, by the start of their mnemonics, the opcodes that have some modifiers first.
var otherOrders = map[string][]string{
	"v_interp_":              {"high", "clamp", "omod"},
	"tensor_":                {"r128"},
	"buffer_store_lds_dword": {"offset", "lds"},
}

// modifierAliases groups the spellings of one field, and fields whose
// spellings depend on each other.
var modifierAliases = map[string]string{
	"mul": "omod", "div": "omod", "scope": "th",
	"quad_perm": "dpp_ctrl", "row_shl": "dpp_ctrl", "row_shr": "dpp_ctrl", "row_ror": "dpp_ctrl",
	"wave_shl": "dpp_ctrl", "wave_shr": "dpp_ctrl", "wave_rol": "dpp_ctrl", "wave_ror": "dpp_ctrl",
	"row_mirror": "dpp_ctrl", "row_half_mirror": "dpp_ctrl", "row_bcast": "dpp_ctrl",
	"row_newbcast": "dpp_ctrl", "row_share": "dpp_ctrl", "row_xmask": "dpp_ctrl",
}

// A reading is the text of an instruction, taken apart.
type reading struct {
	mnemonic  string
	operands  []string
	modifiers map[string]string // by their names in modifierOrder
}

func read(text string) *reading {
	words, commas := split(text, " ,"), len(split(text, ","))-1
	r := &reading{mnemonic: words[0], modifiers: map[string]string{}}
	for i, word := range words[1:] {
		name, _, _ := strings.Cut(word, ":")
		if alias, ok := modifierAliases[name]; ok {
			name = alias
		}
		// The commas tell the register a16 from the modifier.
		if slices.Contains(modifierOrder, name) && (i > commas || commas == 0) {
			r.modifiers[name] = strings.TrimSpace(r.modifiers[name] + " " + word)
		} else {
			r.operands = append(r.operands, word)
		}
	}
	return r
}

// split cuts text at separators outside brackets.
func split(text, separators string) []string {
	depth := 0
	return strings.FieldsFunc(text, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth == 0 && strings.ContainsRune(separators, r)
	})
}

// A register is a register operand's text, taken apart.
type register struct {
	file           string // "v", "a" or "s"; empty if the text is no such register
	first, count   int
	half           string
	neg, abs, sext bool
}

var registerPattern = regexp.MustCompile(`^(-)?(sext\()?(\|)?([vas])(?:(\d+)|\[(\d+):(\d+)\])(\.[lh])?\|?\)?$`)

func readRegister(text string) register {
	if list, ok := strings.CutPrefix(text, "["); ok { // an image's addresses
		all := register{file: "v"}
		for _, item := range split(strings.TrimSuffix(list, "]"), " ,") {
			all.count += readRegister(item).count
		}
		return all
	}
	m := registerPattern.FindStringSubmatch(text)
	if m == nil {
		return register{}
	}
	first, _ := strconv.Atoi(m[5] + m[6])
	last, _ := strconv.Atoi(m[5] + m[7])
	return register{m[4], first, last - first + 1, m[8], m[1] != "", m[3] != "", m[2] != ""}
}
