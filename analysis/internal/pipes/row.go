package pipes

import (
	"encoding/binary"

	"github.com/attkit/attkit/internal/wavetime"
)

// A Page has a row for each pipe, of PageCycles cycles from a multiple of that on.
// The row of [wavetime.NoPipe] stays empty.
type Page = [wavetime.NoPipe + 1]Row

// A Row has a bit for each cycle of a page. It is bytes, so that one load can begin
// at almost any cycle, and ends with spare ones for the last such load.
type Row [PageCycles/8 + 8]byte

// FromCycles is how many cycles [Row.From] returns at least.
const FromCycles = 56

// From returns the bits from a cycle on, of which the first is the lowest.
func (r *Row) From(cycle uint64) uint64 {
	return binary.LittleEndian.Uint64(r[cycle%PageCycles/8:]) >> (cycle % 8)
}

// word returns the 64 bits, from a multiple of 64 on, that hold a cycle.
func (r *Row) word(cycle uint64) uint64 { return binary.LittleEndian.Uint64(r[cycle%PageCycles/64*8:]) }

// Mark sets bits among the 64, from a multiple of 64 on, that hold a cycle.
func (r *Row) Mark(cycle, bits uint64) {
	word := r[cycle%PageCycles/64*8:]
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bits)
}
