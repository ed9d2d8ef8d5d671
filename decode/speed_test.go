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
)

func BenchmarkGfx9Stages(b *testing.B) {
	benchmarkBothLoops(b, "gfx950-triton-gemm-a", "gfx950-four-dispatches")
}

func BenchmarkRDNALoop(b *testing.B) { benchmarkBothLoops(b, "gfx1100-gemm", "gfx1200-large-gemm") }

// benchmarkBothLoops decodes each case's streams in assembly and in Go. It gives no
// code, so nearly all of the time is the token loop's.
func benchmarkBothLoops(b *testing.B, cases ...string) {
	available := assembly.Enabled
	defer func() { assembly.Enabled = available }()
	for _, name := range cases {
		paths, _ := filepath.Glob(filepath.Join(corpus.Streams(b, name), "*.att"))
		require.NotEmpty(b, paths)
		var streams [][]byte
		for _, path := range paths {
			stream, err := os.ReadFile(path)
			require.NoError(b, err)
			streams = append(streams, stream)
		}
		for _, loop := range []string{"assembly", "go"} {
			b.Run(name+"/"+loop, func(b *testing.B) {
				assembly.Enabled = loop == "assembly"
				if assembly.Enabled && !available {
					b.Skip("this processor or build has no assembly")
				}
				benchmarkDecoding(b, streams)
			})
		}
	}
}

func benchmarkDecoding(b *testing.B, streams [][]byte) {
	b.SetBytes(int64(len(bytes.Join(streams, nil))))
	d := new(decode.Decoder)
	for b.Loop() {
		for _, stream := range streams {
			err := d.Reset(bytes.NewReader(stream), decode.Options{})
			for err == nil {
				_, err = d.Next()
			}
			require.ErrorIs(b, err, io.EOF)
		}
	}
}
