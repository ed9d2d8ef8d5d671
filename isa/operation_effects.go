package isa

import (
	"slices"
	"strings"
)

// This file says which registers an operation reads and writes. The tests hold it
// against the destinations in the opcode tables.

func (op *Operation) begins(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(op.Mnemonic, p) })
}

func (op *Operation) contains(parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(op.Mnemonic, p) })
}

func (op *Operation) has(modifier string) bool {
	_, ok := op.Modifier(modifier)
	return ok
}

// effects is what an operation does beyond reading its operands.
type effects struct {
	// results counts the operands, from the first, that it writes.
	results int
	// keeps is set if it reads those too, and half if it writes just that of the first.
	keeps bool
	half  Half

	readsExec, writesExec, readsSCC, writesSCC, readsVCC, readsM0, writesM0 bool
}

func (op *Operation) findEffects(mode Mode) {
	var e effects
	switch {
	case op.begins("v_"):
		e = op.vectorEffects(mode.Target.Generation())
	case op.begins("s_") && !op.contains("_load_", "_store_", "_atomic_"):
		e = op.scalarEffects()
	default:
		e = op.memoryEffects()
	}
	op.Indexed = op.contains("movrel", "swaprel", "s_set_gpr_idx_on", "_block")
	op.Reads = make([]Operand, 0, len(op.Operands)+1)
	for i := range op.Operands {
		o := &op.Operands[i]
		o.Dest = i < e.results
		if o.Kind > KindSpecial {
			continue
		}
		register := Operand{Kind: o.Kind, Register: o.Register, Count: o.Count, Half: o.Half}
		if !o.Dest || e.keeps {
			op.Reads = append(op.Reads, register)
		}
		if o.Dest {
			if i == 0 && o.Count == 1 && o.Half == Whole {
				register.Half = e.half
			}
			op.Writes = append(op.Writes, register)
		}
	}
	words := uint8(1)
	if mode.Wave64 || mode.Target.Generation() == 9 {
		words = 2
	}
	implicit := func(o Operand, reads, writes bool) {
		if reads {
			op.Reads = append(op.Reads, o)
		}
		if writes {
			op.Writes = append(op.Writes, o)
		}
	}
	implicit(Operand{Kind: KindVCC, Count: words}, e.readsVCC, false)
	if op.contains("exec_b32") {
		words = 1
	} else if op.contains("exec_b64") {
		words = 2
	}
	implicit(Operand{Kind: KindExec, Count: words}, e.readsExec, e.writesExec)
	implicit(Operand{Kind: KindM0, Count: 1}, e.readsM0 || op.Indexed, e.writesM0)
	implicit(SCC(), e.readsSCC, e.writesSCC)
}

func (op *Operation) vectorEffects(generation int) effects {
	e := effects{results: 1, readsExec: !op.begins("v_readlane", "v_writelane", "v_nop")}
	switch {
	case op.begins("v_cmpx_"):
		e.writesExec = true
		if generation > 9 {
			e.results = 0
		}
	case op.begins("v_mfma_ld_scale"):
		e.results = 0
	case op.contains("swap"):
		e.results, e.keeps = 2, true
	case op.contains("_co_", "v_mad_u64", "v_mad_i64", "v_div_scale"):
		e.results = 2
	case op.begins("v_div_fmas"), op.begins("v_cndmask") && len(op.Operands) == 3:
		e.readsVCC = true
	case op.contains("mac_", "dot2c", "dot4c", "dot8c", "dot2acc", "writelane", "pkaccum", "v_cvt_sr_", "_sr_fp8", "_sr_bf8", "_pk_fp4_"):
		e.keeps = true
	case op.contains("mixlo"):
		e.half = LowHalf
	case op.contains("mixhi"):
		e.half = HighHalf
	case op.begins("v_cvt") && op.contains("_pk_fp8_", "_pk_bf8_"):
		e.half = LowHalf
		if selects, _ := op.Modifier("op_sel"); strings.HasSuffix(selects, "1]") {
			e.half = HighHalf
		}
	case op.begins("v_interp") && generation < 11:
		e.readsM0, e.keeps = true, op.Mnemonic == "v_interp_p2_f32"
	}
	e.keeps = e.keeps || !op.begins("v_cmp") && op.leavesPartOfResult()
	return e
}

// leavesPartOfResult reports whether SDWA or DPP settings keep some bytes or lanes of the destination.
func (op *Operation) leavesPartOfResult() bool {
	for _, modifier := range op.Modifiers {
		switch name, setting, _ := strings.Cut(modifier, ":"); name {
		case "dst_unused":
			selects, _ := op.Modifier("dst_sel")
			return setting == "UNUSED_PRESERVE" && selects != "DWORD"
		case "row_mask", "bank_mask":
			if setting != "0xf" {
				return true
			}
		case "row_shl", "row_shr", "wave_shl", "wave_shr", "row_bcast":
			if !op.has("bound_ctrl") {
				return true
			}
		}
	}
	return false
}

func (op *Operation) scalarEffects() effects {
	e := effects{results: 1}
	switch {
	case op.begins("s_cmp", "s_bitcmp", "s_barrier_signal_isfirst", "s_barrier_leave", "s_alloc_vgpr"):
		return effects{writesSCC: true}
	case op.begins("s_cbranch"):
		return effects{readsSCC: op.contains("scc"), readsVCC: op.contains("vcc"), readsExec: op.contains("exec", "fork", "join"), writesExec: op.contains("fork", "join")}
	case op.begins("s_sendmsg_rtn"):
	case op.begins("s_sendmsg"), op.Mnemonic == "s_ttracedata":
		return effects{readsM0: true}
	case op.begins("s_set_gpr_idx"):
		return effects{readsM0: true, writesM0: !op.contains("off")}
	case len(op.Operands) == 0 || op.Operands[0].Kind > KindNull,
		op.begins("s_set", "s_wait", "s_rfe", "s_barrier", "s_sleep", "s_dcache", "s_atc", "s_prefetch", "s_buffer_prefetch"):
		return effects{}
	case op.contains("saveexec", "wrexec"):
		e.readsExec, e.writesExec, e.writesSCC = true, true, true
	case op.begins("s_subvector"):
		e.readsExec, e.writesExec, e.keeps = true, true, true
	case op.begins("s_cmov"):
		e.readsSCC, e.keeps = true, true
	case op.begins("s_cselect"):
		e.readsSCC = true
	case op.begins("s_bitset", "s_mulk", "s_fmac"):
		e.keeps = true
	case op.contains("_f16", "_f32", "_nc_"):
	default:
		e.keeps, e.readsSCC = op.begins("s_addk"), op.contains("s_addc", "s_subb", "_co_ci_")
		e.writesSCC = op.begins("s_add", "s_sub", "s_min", "s_max", "s_abs", "s_and", "s_or", "s_xor", "s_nand", "s_nor", "s_xnor", "s_not",
			"s_lsh", "s_ashr", "s_bfe", "s_bcnt", "s_wqm", "s_quadmask")
	}
	return e
}

func (op *Operation) memoryEffects() effects {
	e := effects{readsExec: !op.begins("s_")}
	switch {
	case op.begins("ds_", "lds_"):
		e.readsM0 = op.has("gds") || op.contains("addtid", "append", "consume", "_param_", "_direct_")
		if op.contains("_read", "_load", "_rtn", "permute", "swizzle", "append", "consume", "ordered_count") {
			e.results = 1
		}
	case op.has("lds") || op.contains("_lds_"):
		e.readsM0 = true
	case op.contains("_atomic_"):
		// One that returns a value has an operand more, or else returns it in place.
		hint, _ := op.Modifier("th")
		e.keeps = !op.begins("flat_", "global_")
		returns := op.has("glc") || op.has("sc0") || strings.Contains(hint, "RETURN")
		if e.keeps && returns || op.begins("flat_") && len(op.Operands) == 3 || op.begins("global_") && len(op.Operands) == 4 {
			e.results = 1
		}
	case op.contains("_load"), op.begins("image_") && !op.contains("_store"):
		e.results = 1
	}
	if op.contains("d16_hi") {
		e.half = HighHalf
	} else if op.contains("d16") && !op.contains("format") {
		e.half = LowHalf
	}
	return e
}
