package rgptest

import (
	"github.com/klauspost/compress/zstd"

	"github.com/attkit/attkit/internal/testkit/elftest"
)

// A Chunk is a part of an RDF file.
type Chunk struct {
	Name         string
	Version      uint32
	Header, Data []byte
	Compressed   bool
}

// Chunks returns the capture as the chunks of an RDF file, after one that readers must
// skip. hashes has one for each object.
func (c Capture) Chunks(hashes ...[2]uint64) []Chunk {
	chunks := []Chunk{{Name: "ClockCalibration", Version: 2, Data: make([]byte, 16)}}
	if a := c.ASIC; a != nil {
		fields := map[int]any{24: a.RealtimeHz, 56: a.VGPRs, 64: a.Engines, 76: uint32(16), 104: a.Version, 160: []byte(a.Name)}
		chunks = append(chunks, Chunk{Name: "AsicInfo", Version: 3, Data: a.body(fields)})
	}
	for _, s := range c.Streams {
		header := elftest.Pack(nil, []uint32{s.GPU, uint32(s.SE), 11, 1, 5, uint32(s.ComputeUnit)}, uint64(len(s.Data)), uint64(1))
		chunks = append(chunks, Chunk{Name: "SqttData", Version: 5, Header: header, Data: s.Data})
	}
	var events []byte
	for _, l := range c.Loads {
		events = elftest.Pack(events, uint32(7), l.Unload, [3]byte{}, l.Address, l.Hash, uint64(0))
	}
	chunks = append(chunks, Chunk{Name: "COLoadEvent", Version: 3, Data: events})
	for i, image := range c.Objects {
		chunks = append(chunks, Chunk{Name: "CodeObject", Version: 2, Header: elftest.Pack(nil, uint64(0), hashes[i]), Data: image})
	}
	return chunks
}

// RDF returns an RDF file with its index last.
func RDF(chunks []Chunk) []byte {
	const headerSize = 32
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) // fails only for bad options
	var body, index []byte
	for _, c := range chunks {
		var name [16]byte
		copy(name[:], c.Name)
		data, unpacked := c.Data, 0
		if c.Compressed {
			data, unpacked = packer.EncodeAll(c.Data, nil), len(c.Data)
		}
		at := int64(headerSize + len(body))
		index = elftest.Pack(index, name, c.Compressed, [3]byte{}, c.Version,
			[]int64{at, int64(len(c.Header)), at + int64(len(c.Header)), int64(len(data)), int64(unpacked)})
		body = append(append(body, c.Header...), data...)
	}
	return elftest.Pack([]byte("AMD_RDF "), []uint32{3, 0}, []int64{int64(headerSize + len(body)), int64(len(index))}, body, index)
}
