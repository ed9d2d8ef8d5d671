package parquetfile

import (
	"sync"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/klauspost/compress/zstd"
)

// The library makes a new compressor for every page, which takes longer than the page.
// Its codecs can be replaced only for the whole program, so other levels stay its own.
func init() {
	if codec, err := compress.GetCodec(compress.Codecs.Zstd); err == nil {
		compress.RegisterCodec(compress.Codecs.Zstd, reusingCodec{codec})
	}
}

const zstdLevel = 1

type reusingCodec struct{ compress.Codec }

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(zstdLevel)),
		zstd.WithWindowSize(256<<10), zstd.WithEncoderConcurrency(4), zstd.WithEncoderCRC(false)) // fails only for bad options
	return encoder
})

func (c reusingCodec) EncodeLevel(dst, src []byte, level int) []byte {
	if level != zstdLevel {
		return c.Codec.EncodeLevel(dst, src, level)
	}
	return compressor().EncodeAll(src, dst[:0])
}
