package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/isa/internal/survey"
)

// A timing gives the cycles for which matrix opcodes hold the matrix pipe.
// The figures are AMD's: the CDNA manuals' tables, and for RDNA the AMD Matrix
// Instruction Calculator. An opcode that matches nothing stays unknown.
type timing struct {
	targets      string
	pattern      string // of the mnemonic; the first match wins
	cycles       int
	with8BitAOrB int // for opcodes whose operand formats are chosen by the instruction
}

const (
	cdna12 = "gfx908 gfx90a"
	cdna34 = "gfx942 gfx950"
)

var timings = []timing{
	{"gfx90a gfx942", `v_mfma_f64_16x16x4_?f64`, 32, 0},
	{"gfx950", `v_mfma_f64_16x16x4_f64`, 64, 0},
	// The CDNA 4 manual has 32 in its summary and 16 at the opcode. Only 16
	// agrees with the FP64 rate that 16x16x4 implies.
	{"gfx90a gfx942 gfx950", `v_mfma_f64_4x4x4(_4b_)?f64`, 16, 0},

	{cdna12, `v_mfma_[fi]32_32x32x.*`, 64, 0},
	{cdna12, `v_mfma_[fi]32_16x16x.*`, 32, 0},
	{cdna12, `v_mfma_[fi]32_4x4x.*`, 8, 0},

	{"gfx950", `v_mfma_(scale_)?f32_16x16x128_f8f6f4`, 16, 32},
	{"gfx950", `v_mfma_(scale_)?f32_32x32x64_f8f6f4`, 32, 64},
	{cdna34, `v_mfma_[fi]32_32x32x(._2b_.*|2_f32)`, 64, 0},
	{cdna34, `v_mfma_[fi]32_16x16x(._4b_.*|4_f32)`, 32, 0},
	{cdna34, `v_mfma_[fi]32_4x4x._16b_.*`, 8, 0},
	{cdna34, `v_(mfma|smfmac)_[fi]32_32x32x.*`, 32, 0},
	{cdna34, `v_(mfma|smfmac)_[fi]32_16x16x.*`, 16, 0},

	{"gfx1100 gfx1150", `v_wmma_.*_iu4`, 16, 0},
	{"gfx1100 gfx1150", `v_wmma_.*_(b?f16|iu8)`, 32, 0},
	{"gfx1200", `v_(wmma|swmmac)_.*_b?f16`, 16, 0},
	{"gfx1200", `v_(wmma|swmmac)_.*_(iu[48]|[fb][pf]8)`, 8, 0},
	// AMD publishes no table for gfx1250. This figure is from a real trace.
	{"gfx1250", `v_wmma_scale_f32_32x16x128_f4`, 8, 0},
}

func timingOf(op *survey.Opcode) timing {
	for _, t := range timings {
		if slices.Contains(strings.Fields(t.targets), op.Target.Name) && regexp.MustCompile("^"+t.pattern+"$").MatchString(op.Mnemonic) {
			return t
		}
	}
	return timing{}
}
