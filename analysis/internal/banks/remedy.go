package banks

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Swizzle is `address ^= address >> Shift & Mask`. The zero value is none.
type Swizzle struct{ Shift, Mask uint32 }

// A Padding adds Bytes after every Row bytes of a buffer. The zero value is none.
type Padding struct{ Row, Bytes uint32 }

// A Buffer is a range of LDS that some instructions share, and what would free it of conflicts.
type Buffer struct {
	Start, End uint32
	// Users indexes the instructions.
	Users   []int
	Swizzle Swizzle
	Padding Padding
	// Filled is set if loads write it directly.
	Filled bool
}

// Remedies groups instructions into buffers by the ranges of their patterns. It returns the buffers
// that have conflicts, and a swizzle or padding with which no access has any.
// A padding must fit in mostBytes of LDS, beside what is allocated, which is 0 if unknown.
func Remedies(instructions [][]*Pattern, mostBytes, allocated int) (remedied []Buffer) {
	buffers := buffersOf(instructions)
	if len(buffers) > 0 {
		allocated = max(allocated, int(buffers[len(buffers)-1].End))
	}
	for _, b := range buffers {
		var conflicting, others []*Pattern
		var read, written bool
		widest := uint32(wordBytes)
		for _, user := range b.Users {
			for _, p := range instructions[user] {
				read, written, b.Filled = read || !p.Write || p.Atomic, written || p.Write, b.Filled || p.Fill
				widest = max(widest, 1<<bits.Len(uint(p.Bytes-1)))
				if !p.Fill && p.Passes() > p.Ideal() {
					conflicting = append(conflicting, p)
				} else {
					others = append(others, p)
				}
			}
		}
		// A buffer that is only read, or only written, has been seen in part.
		if conflicting == nil || !read || !written {
			continue
		}
		all := append(conflicting, others...)
		b.findSwizzle(all, widest)
		if b.findPadding(all, widest, mostBytes-allocated); b.Padding != (Padding{}) {
			allocated += b.Growth(b.Padding)
		}
		if b.Swizzle != (Swizzle{}) || b.Padding != (Padding{}) {
			remedied = append(remedied, b)
		}
	}
	return remedied
}

func buffersOf(instructions [][]*Pattern) (buffers []Buffer) {
	var own []Buffer
	for i, patterns := range instructions {
		b := Buffer{Start: ^uint32(0), Users: []int{i}}
		for _, p := range patterns {
			if start, end := p.Range(); start < end {
				b.Start, b.End = min(b.Start, uint32(start)), max(b.End, uint32(end))
			}
		}
		if b.Start < b.End {
			own = append(own, b)
		}
	}
	slices.SortStableFunc(own, func(a, b Buffer) int { return cmp.Compare(a.Start, b.Start) })
	for _, b := range own {
		if last := len(buffers) - 1; last >= 0 && b.Start < buffers[last].End {
			buffers[last].End, buffers[last].Users = max(buffers[last].End, b.End), append(buffers[last].Users, b.Users...)
		} else {
			buffers = append(buffers, b)
		}
	}
	return buffers
}

// findSwizzle tries those that change the fewest bits first. It moves pieces as wide as the widest access.
func (b *Buffer) findSwizzle(patterns []*Pattern, widest uint32) {
	const bankBits, addressBits = 8, 18
	lowest := bits.TrailingZeros32(widest)
	for width := 1; lowest+width <= bankBits; width++ {
		for to := lowest; to+width <= bankBits; to++ {
			// It has to stay inside the buffer.
			if block := uint32(1) << (to + width); b.Start%block != 0 || b.End%block != 0 {
				break
			}
			for shift := width; to+shift < addressBits; shift++ {
				s := Swizzle{uint32(shift), (1<<width - 1) << to}
				if cures(patterns, func(address uint32) uint32 { return address ^ address>>s.Shift&s.Mask }) {
					b.Swizzle = s
					return
				}
			}
		}
	}
}

// findPadding finds the one that adds the least.
func (b *Buffer) findPadding(patterns []*Pattern, widest uint32, spare int) {
	rows := []uint32{32, 64, 128, 256, 512, 1024, 2048, 4096}
	// A row of any length shows as a distance between lanes.
	for lane, p := 1, patterns[0]; lane < p.WaveSize; lane++ {
		if row := p.Addresses[lane] - p.Addresses[0]; lane&(lane-1) == 0 && row > 32 && row < b.End && row%widest == 0 && !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	var candidates []Padding
	for _, row := range rows {
		for bytes := widest; bytes <= min(row/2, 128); bytes *= 2 {
			candidates = append(candidates, Padding{row, bytes})
		}
	}
	slices.SortStableFunc(candidates, func(x, y Padding) int { return cmp.Compare(x.Bytes*y.Row, y.Bytes*x.Row) })
	for _, pad := range candidates {
		if b.Growth(pad) <= spare && cures(patterns, func(address uint32) uint32 { return address + (address-b.Start)/pad.Row*pad.Bytes }) {
			b.Padding = pad
			return
		}
	}
}

// Growth returns the bytes that a padding adds to the buffer.
func (b *Buffer) Growth(pad Padding) int {
	return int((b.End - b.Start + pad.Row - 1) / pad.Row * pad.Bytes)
}

// cures reports whether every pattern can be moved to new addresses, and has no conflict there.
func cures(patterns []*Pattern, move func(uint32) uint32) bool {
	for _, p := range patterns {
		moved := *p
		for lanes := p.Active; lanes != 0; lanes &= lanes - 1 {
			lane := bits.TrailingZeros64(lanes)
			moved.Addresses[lane] = move(p.Addresses[lane])
			if last := uint32(p.Bytes - 1); move(p.Addresses[lane]+last) != moved.Addresses[lane]+last {
				return false
			}
		}
		if !p.Fill {
			if moved.Passes() > p.Ideal() {
				return false
			}
			continue
		}
		// A fill can swap what its lanes load, but has to stay one block.
		start, end := p.Range()
		if movedStart, movedEnd := moved.Range(); movedEnd-movedStart != end-start {
			return false
		}
	}
	return true
}
