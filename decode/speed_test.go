package decode_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/assembly"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token"
)

func BenchmarkGfx9Stages(b *testing.B) {
	benchmarkBothLoops(b, "gfx950-triton-gemm-a", "gfx950-four-dispatches")
}

func BenchmarkRDNALoop(b *testing.B) { benchmarkBothLoops(b, "gfx1100-gemm", "gfx1201-gemm") }

// benchmarkBothLoops decodes each case in assembly and in Go, without its code.
func benchmarkBothLoops(b *testing.B, cases ...string) {
	available := assembly.Enabled
	defer func() { assembly.Enabled = available }()
	for _, name := range cases {
		stream := enlargedStream(b, name)
		for _, loop := range []string{"assembly", "go"} {
			b.Run(name+"/"+loop, func(b *testing.B) {
				assembly.Enabled = loop == "assembly"
				if assembly.Enabled && !available {
					b.Skip("this processor or build has no assembly")
				}
				benchmarkDecoding(b, stream)
			})
		}
	}
}

// enlargedStream repeats the tokens of a case's largest stream, so that starting up does not count.
func enlargedStream(b *testing.B, name string) []byte {
	paths, _ := filepath.Glob(filepath.Join(corpus.Streams(b, name), "*.att"))
	var largest []byte
	for _, path := range paths {
		stream, err := os.ReadFile(path)
		require.NoError(b, err)
		if len(stream) > len(largest) {
			largest = stream
		}
	}
	require.NotEmpty(b, largest)
	return append(largest, bytes.Repeat(largest[token.HeaderSize:], 4<<20/len(largest))...)
}

func benchmarkDecoding(b *testing.B, stream []byte) {
	b.SetBytes(int64(len(stream)))
	d := new(decode.Decoder)
	for b.Loop() {
		err := d.Reset(bytes.NewReader(stream), decode.Options{})
		for err == nil {
			_, err = d.Next()
		}
		require.ErrorIs(b, err, io.EOF)
	}
}
