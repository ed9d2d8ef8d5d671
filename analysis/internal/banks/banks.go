// Package banks counts the passes that LDS takes for a wave's addresses, and looks for
// a layout that takes fewer.
package banks

import (
	"math/bits"

	"github.com/attkit/attkit/internal/gpu"
)

// wordBytes is the width of a bank.
const wordBytes = 4

// A Form is what an instruction's passes depend on, apart from its addresses.
type Form struct {
	gpu.LDSAccess
	gpu.BankRule
	WaveSize int
	// Fill marks a load straight into LDS, whose lanes can only land side by side.
	Fill bool
}

// Ideal returns the passes of one address without conflicts: one for each group of lanes,
// whether any is active or not.
func (f *Form) Ideal() int { return len(f.Groups) * f.WaveSize / 32 }

// group returns the lanes of one of the wave's groups.
func (f *Form) group(i int) uint64 {
	return uint64(f.Groups[i%len(f.Groups)]) << (i / len(f.Groups) * 32)
}

// Bank returns the bank of a byte.
func (f *Form) Bank(address uint32) int { return int(address/wordBytes) & (f.Banks - 1) }

// A Pattern is the addresses of one access.
type Pattern struct {
	*Form
	Active uint64
	// Addresses has 0 for an inactive lane, so that patterns compare.
	Addresses [64]uint32
}

// Passes returns the cycles for which the access occupies the banks.
func (p *Pattern) Passes() (passes int) {
	for i := range p.Ideal() {
		passes += p.passesOf(p.group(i) & p.Active)
	}
	return passes
}

// WorstGroup returns the active lanes of the first group that takes the most passes.
func (p *Pattern) WorstGroup() (lanes uint64) {
	most := 0
	for i := range p.Ideal() {
		if passes := p.passesOf(p.group(i) & p.Active); passes > most {
			most, lanes = passes, p.group(i)&p.Active
		}
	}
	return lanes
}

// passesOf returns the most distinct words that some lanes ask of one bank, or 1. The lanes
// of an atomic cannot share a word.
func (p *Pattern) passesOf(lanes uint64) int {
	// Each bank has a list through words, whose entry 0 is its end.
	var first, length [64]uint8
	var next [256]uint8
	var words [256]uint32
	used, most := uint8(0), uint8(1)
	for ; lanes != 0; lanes &= lanes - 1 {
		address := p.Addresses[bits.TrailingZeros64(lanes)&63]
		for i := range (address%wordBytes + uint32(p.Bytes) + wordBytes - 1) / wordBytes {
			word := address/wordBytes + i
			bank := word & uint32(p.Banks-1) & 63
			entry := first[bank]
			for entry != 0 && words[entry] != word {
				entry = next[entry]
			}
			if entry == 0 || p.Atomic {
				used++
				words[used], next[used], first[bank] = word, first[bank], used
				length[bank]++
				most = max(most, length[bank])
			}
		}
	}
	return int(most)
}

// Range returns the first byte that the access touches, and the one after its last.
func (p *Pattern) Range() (start, end uint64) {
	start = 1 << 32
	for lanes := p.Active; lanes != 0; lanes &= lanes - 1 {
		address := uint64(p.Addresses[bits.TrailingZeros64(lanes)&63])
		start, end = min(start, address), max(end, address+uint64(p.Bytes))
	}
	return start, end
}
