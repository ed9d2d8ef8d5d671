package capture

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/attkit/attkit/internal/manifest"
)

// aqlprofile's results for a trace that it still delivers.
const (
	statusFull  = 0x1008
	statusFault = 0x1016
)

// meter counts the bytes that pass, and those of them that are zero.
type meter struct{ bytes, zeros uint64 }

func (m *meter) Write(data []byte) (int, error) {
	m.bytes += uint64(len(data))
	m.zeros += uint64(bytes.Count(data, []byte{0}))
	return len(data), nil
}

// Control records have grown from 16 bytes to 48. The libraries that have 40 or more
// also stopped setting memory aside where untraced engines need none.
const leastRecordBytes, packingRecordBytes, controlTrailer = 16, 40, 256

// recordBytes returns the size of an engine's record in aqlprofile's control buffer,
// or 0 if the layout is unknown.
func (p *plan) recordBytes(control []byte) int {
	size := (len(control) - controlTrailer) / max(1, p.engines)
	if size < leastRecordBytes || len(control) != size*p.engines+controlTrailer {
		return 0
	}
	return size
}

// capacityFor returns the room that an engine had. A stream that ends just at the
// smaller of the two possible limits shows that this one held.
func (p *plan) capacityFor(recordBytes int, dataBytes uint64) uint64 {
	packed := recordBytes >= packingRecordBytes && dataBytes != p.capacity || dataBytes > p.capacity
	if packed && !p.arch.UntracedEnginesNeedBuffer() {
		return p.bufferBytes / uint64(bits.OnesCount32(p.engineMask)) / page * page
	}
	return p.capacity
}

// statusOf infers a stream's status from its size, which may be the only sign of a full buffer.
func statusOf(size meter, dataBytes, capacity uint64) manifest.Status {
	switch {
	case dataBytes == 0:
		return manifest.Empty
	case dataBytes+page < capacity:
		return manifest.OK
	case size.bytes-size.zeros < size.bytes/100:
		// On gfx11 the write pointer of an engine that never started reads as a full buffer.
		return manifest.Empty
	}
	return manifest.Full
}

// applyStatus gives each stream its capacity and status. aqlprofile has only one
// result for them all, so the engines' registers say which it is about.
func (p *plan) applyStatus(streams []manifest.Stream, sizes []meter, result uint64, control []byte) {
	const secondStatus = 12
	recordBytes, unit := p.recordBytes(control), p.arch.TraceUnit
	for i := range streams {
		s, dataBytes := &streams[i], sizes[i].bytes-min(sizes[i].bytes, p.headerBytes())
		s.Capacity = p.capacityFor(recordBytes, dataBytes)
		s.Status = statusOf(sizes[i], dataBytes, s.Capacity)
		if recordBytes == 0 {
			continue
		}
		record := control[s.Engine*recordBytes:]
		first, second := binary.LittleEndian.Uint32(record), binary.LittleEndian.Uint32(record[secondStatus:])
		if first&unit.FaultBit != 0 {
			s.Status = manifest.Fault
		} else if first&unit.FullBit != 0 || result != 0 && second&p.arch.SecondStatusFullBits() != 0 {
			s.Status = manifest.Full
		}
	}

	// If no engine accounts for the result, any might be the one.
	blame := map[uint64]manifest.Status{statusFault: manifest.Fault, statusFull: manifest.Full}[result]
	accounted := slices.ContainsFunc(streams, func(s manifest.Stream) bool {
		return s.Status == blame || blame == manifest.Full && s.Bytes >= s.Capacity
	})
	for i := range streams {
		if blame != "" && !accounted && (blame == manifest.Fault || streams[i].Status == manifest.OK) {
			streams[i].Status = blame
		}
	}
}
