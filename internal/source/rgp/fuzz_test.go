package rgp

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/testkit/rgptest"
)

// FuzzRead covers both forms, and every chunk that is read.
func FuzzRead(f *testing.F) {
	c := rgptest.Capture{
		Streams: []rgptest.Stream{{Data: bytes.Repeat([]byte("stream"), 9)}},
		Objects: [][]byte{rgptest.Shader(elftest.GFX1100, [2]uint64{1, 2}, 32, make([]byte, 8))},
		Loads:   []rgptest.Load{{Hash: [2]uint64{1, 2}, Address: 0x2000}},
		ASIC:    &rgptest.ASIC{Name: "NAVI33", Level: 12, Version: [3]uint16{11, 0, 2}, VGPRs: 1024},
	}
	chunks := c.Chunks([2]uint64{1, 2})
	f.Add(c.Bytes())
	f.Add(rgptest.Capture{}.Bytes())
	f.Add(rgptest.RDF(chunks))
	for i := range chunks {
		chunks[i].Compressed = true
		f.Add(rgptest.RDF(chunks[i : i+1]))
	}
	f.Add(rgptest.RDF(chunks))
	f.Fuzz(func(t *testing.T, b []byte) {
		file, _ := Read(bytes.NewReader(b), int64(len(b)))
		for _, s := range file.Streams {
			require.True(t, s.Offset >= 0 && s.Size >= 0 && s.Offset+s.Size <= int64(len(b)))
			file.ASIC(s.GPU).Chip()
			if s.Unpacked == 0 {
				continue
			}
			r, err := newUnpacker(bytes.NewReader(b[s.Offset:][:s.Size]), s.Unpacked)
			require.NoError(t, err)
			n, err := io.Copy(io.Discard, r)
			r.release()
			require.True(t, n == s.Unpacked || n < s.Unpacked && err != nil, "%d of %d bytes", n, s.Unpacked)
		}
	})
}
