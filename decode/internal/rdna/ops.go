package rdna

import "github.com/attkit/attkit/record"

// An effect is what an INST token does.
type effect uint8

const (
	unlisted  effect = iota // nothing
	issues                  // adds an instruction
	jumps                   // adds one, and a NEW_PC will say where it went
	otherSIMD               // belongs to the neighbouring SIMD
	waits                   // adds one that ends a wait
	traps                   // enters the trap handler
	returns                 // leaves it
)

// An op describes one value of an INST token's op field.
type op struct {
	effect   effect
	category record.Category
	cycles   uint32
}

// opTable fills in the ops of a generation.
type opTable struct {
	ops [256]op
}

// list describes consecutive ops, one for each figure of cycles.
func (t *opTable) list(first int, e effect, category record.Category, cycles ...int64) {
	for i, c := range cycles {
		t.ops[first+i] = op{e, category, uint32(c)}
	}
}

// rising describes the ops first to last, each a cycle longer than the one before.
func (t *opTable) rising(first, last int, e effect, category record.Category, cycles int64) {
	for n := first; n <= last; n++ {
		t.list(n, e, category, cycles+int64(n-first))
	}
}

// opsOf returns a generation's ops. double and derate are the header's factors
// for double-precision instructions.
func opsOf(generation int, double, derate int64) [256]op {
	var t opTable
	t.common()
	switch generation {
	case 10:
		t.gfx10(double)
	case 11:
		t.sinceGfx11()
		t.gfx11(double)
	default:
		t.sinceGfx11()
		t.gfx12(double, derate)
	}
	return t.ops
}

func (t *opTable) common() {
	t.list(0, issues, record.CategorySALU, 1)
	t.list(1, issues, record.CategorySMEM, 1, 1)
	t.list(3, issues, record.CategoryJump, 1)
	t.list(4, issues, record.CategoryNext, 1)
	t.list(5, jumps, record.CategorySALU, 1)
	t.list(6, traps, record.CategoryContext, 1)
	t.list(7, issues, record.CategorySALU, 1)
	t.list(8, issues, record.CategoryContext, 1) // fatal halt
	t.list(9, issues, record.CategoryMessage, 1)
	t.list(10, issues, record.CategoryVALU, 1, 4)
	t.list(18, issues, record.CategoryVALU, 1)
	t.list(19, waits, record.CategoryImmed, 1) // barrier
	t.list(41, issues, record.CategoryLDS, 1, 1, 2, 3, 4, 5)
	t.list(47, issues, record.CategoryVMEM, 1, 2, 1, 2, 3, 4, 5, 6) // buffer
	t.rising(55, 66, issues, record.CategoryVMEM, 1)                // image sample
	t.rising(68, 71, issues, record.CategoryVMEM, 1)                // image load
	t.rising(72, 78, issues, record.CategoryVMEM, 2)                // image store
	t.list(103, issues, record.CategoryBVH, 8, 9, 11, 12)
	t.list(110, issues, record.CategoryLDS, 1, 1)
	t.list(117, returns, record.CategoryNone, 0)
}

func (t *opTable) gfx10(double int64) {
	t.list(12, issues, record.CategoryVALU, double, 2*double, 4*double, 16*double, double, double)
	t.rising(30, 34, issues, record.CategoryFLAT, 1)
	t.list(35, issues, record.CategoryVMEM, 1, 1, 2, 3, 4, 5) // global and scratch
	t.list(112, issues, record.CategorySALU, 1, 1)
}

func (t *opTable) sinceGfx11() {
	t.list(12, issues, record.CategoryVALU, 1, 2, 4, 16)
	t.rising(28, 32, issues, record.CategoryFLAT, 2)
	t.list(33, issues, record.CategoryVMEM, 1, 2, 1, 2, 3, 4, 5, 6) // global and scratch
	t.rising(80, 84, otherSIMD, record.CategoryLDS, 1)
	t.rising(85, 89, otherSIMD, record.CategoryFLAT, 2)
	t.list(114, issues, record.CategorySALU, 1) // these three write EXEC
	t.list(115, issues, record.CategoryVALU, 1, 2)
	t.list(119, otherSIMD, record.CategoryLDS, 6)
}

func (t *opTable) gfx11(double int64) {
	t.list(10, issues, record.CategoryVALU, double)
	t.list(15, issues, record.CategoryVALU, double, 1, 1)
	t.rising(90, 102, otherSIMD, record.CategoryVMEM, 1)
	t.list(112, issues, record.CategorySALU, 1, 1)
	t.list(118, issues, record.CategoryLDS, 6)
}

func (t *opTable) gfx12(double, derate int64) {
	t.list(118, issues, record.CategoryBVH, 6)
	t.list(120, otherSIMD, record.CategoryLDS, 10)
	t.list(121, issues, record.CategoryBVH, 10)
	t.list(122, issues, record.CategoryMessage, 1) // barrier signal
	t.list(135, issues, record.CategorySALU, 1, 1, 1)
	t.list(138, issues, record.CategoryMessage, 1)          // barrier join
	t.list(140, issues, record.CategoryVALU, 8, 16, 32, 64) // WMMA
	t.list(146, issues, record.CategoryVALU, double, double*derate)
	t.list(150, issues, record.CategorySMEM, 1, 1) // prefetch
	t.list(152, issues, record.CategorySALU, 3)
	t.list(153, issues, record.CategoryVALU, 1)
	t.list(155, issues, record.CategorySALU, 2, 5)
	t.rising(188, 221, otherSIMD, record.CategoryVMEM, 1)
	t.rising(222, 255, issues, record.CategoryVMEM, 1) // block store
}
