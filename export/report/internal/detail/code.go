package detail

import (
	"cmp"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Code is a static instruction, or all those of one category whose address is unknown.
type Code struct {
	Resolved   bool   `json:"resolved"`
	CodeObject uint64 `json:"code_object"`
	PC         uint64 `json:"pc"`
	Text       string `json:"text"`
	Kind       string `json:"kind"`
	// MatrixCycles is how long it holds the matrix pipe, or 0.
	MatrixCycles int `json:"matrix_cycles,omitempty"`
}

func describe(d *att.Dispatch, code record.Code, category record.Category) Code {
	c := Code{Kind: KindOf(code.Inst), Text: category.String()}
	if code.Inst.Class == isa.ClassUnknown {
		c.Kind = colourOf(wavetime.KindOfCategory(category))
	}
	if object := d.Object(code.Address.CodeObject); object != nil && code.Address != (record.Address{}) {
		c.Resolved, c.CodeObject, c.PC, c.Text = true, code.Address.CodeObject, code.Address.PC, object.Text(code.Address.PC)
		c.MatrixCycles, _ = code.Inst.MatrixCycles()
	}
	return c
}

// Without the code, a wait cannot be told from a barrier, nor a matrix
// instruction from other vector arithmetic.
var colours = [wavetime.NumKinds]string{
	wavetime.KindMatrix: "matrix", wavetime.KindVALU: "valu", wavetime.KindSALU: "salu", wavetime.KindBranch: "salu",
	wavetime.KindSMEM: "smem", wavetime.KindVMEM: "vmem", wavetime.KindScratch: "vmem", wavetime.KindLDS: "lds",
	wavetime.KindWait: "wait", wavetime.KindImmediate: "wait", wavetime.KindBarrier: "barrier", wavetime.KindBarrierSignal: "barrier",
}

func colourOf(kind wavetime.Kind) string { return cmp.Or(colours[kind], "other") }

// KindOf names the colour that an instruction has on the page.
func KindOf(in isa.Inst) string { return colourOf(wavetime.KindOf(&in)) }
