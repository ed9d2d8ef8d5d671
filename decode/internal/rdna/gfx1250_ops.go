package rdna

import "github.com/attkit/attkit/record"

// The ops of gfx1250 that act on other instructions, and add none.
const (
	opReplay    = 79
	opScaleLoad = 183
)

// gfx1250Ops returns gfx12's ops with gfx1250's changes.
func gfx1250Ops(fastTranscendentals bool) [256]op {
	t := opTable{opsOf(12, 1, 1)}
	for _, gone := range []int{118, 121, 140, 141, 142, 143, 146, 147} {
		t.ops[gone] = op{}
	}
	if fastTranscendentals {
		t.list(11, issues, record.CategoryVALU, 2)
	}
	t.list(16, issues, record.CategoryVALU, 32, 8)
	t.list(26, issues, record.CategoryFLAT, 1, 2, 2)
	t.list(157, issues, record.CategoryVMEM, 1, 1)          // multicast loads
	t.list(159, issues, record.CategoryVMEM, 1, 2, 2, 3, 5) // asynchronous loads and stores
	t.list(169, issues, record.CategoryVALU, 1)             // no lane active
	t.list(170, issues, record.CategoryVMEM, 1, 1)          // prefetch, tensor transfer
	t.list(173, issues, record.CategoryLDS, 1)              // asynchronous barrier arrival
	t.list(174, issues, record.CategoryMessage, 1)          // cluster barrier signal
	t.list(175, issues, record.CategoryVALU, 16, 32)
	t.list(177, issues, record.CategoryVALU, 16, 8, 16) // WMMA
	t.list(180, issues, record.CategoryVALU, 1, 4, 2)
	t.list(184, issues, record.CategoryVALU, 4)  // WMMA
	t.list(187, issues, record.CategoryVALU, 32) // double precision
	return t.ops
}
