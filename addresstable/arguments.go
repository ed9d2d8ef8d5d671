package addresstable

import "github.com/attkit/attkit/addresstable/internal/span"

// ArgumentRegisters says which SGPRs lead to a kernel's arguments when a wave starts.
type ArgumentRegisters struct {
	// Pointer is the first of the two that hold the address of the argument segment.
	Pointer int
	// Preloaded words of the segment, from byte PreloadedOffset on, are in the SGPRs from
	// FirstPreloaded, in a wave that starts 256 bytes past the kernel's entry.
	FirstPreloaded, Preloaded, PreloadedOffset int
}

// ArgumentRegisters describes the kernel that contains pc. It returns false if that has
// no descriptor, or gets no pointer to its arguments.
func (o *Object) ArgumentRegisters(pc uint64) (r ArgumentRegisters, ok bool) {
	s := span.Find(o.symbols().kernels, pc)
	if s == nil || s.Value.descriptor == nil {
		return r, false
	}
	// Each of the low bits asks for some SGPRs: the scratch descriptor, pointers to the
	// packet, the queue and the arguments, the dispatch's id, flat scratch and its size.
	const argumentsBit = 3
	properties := s.Value.descriptor.word(offsetProperties)
	for bit, registers := range [...]int{4, 2, 2, 2, 2, 2, 1} {
		if bit == argumentsBit {
			r.Pointer = r.FirstPreloaded
		}
		r.FirstPreloaded += registers * int(properties>>bit&1)
	}
	r.Preloaded, r.PreloadedOffset = int(properties&propertyPreloadLength>>16), wordSize*int(properties>>23)
	return r, properties>>argumentsBit&1 != 0
}
