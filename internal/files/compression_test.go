package files

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are what xz and bzip2 make of the text.
const (
	packedText = "waves and more waves and more waves\n"
	xzHex      = "fd377a585a000004e6d6b446020021010c0000008f98419ce0002300175d003b984b32ecd16daa53e7cb24a79e8af2f499f3591e00000000589ce1011c48671900013324ca34eee81fb6f37d010000000004595a"
	bzip2Hex   = "425a6831314159265359fa4d1708000011d1800010400026039980200021250f5066a10340d0a4cd8c8bc591328b21e5a4c9f177245385090fa4d17080"
)

func unhex(t testing.TB, text string) []byte {
	content, err := hex.DecodeString(text)
	require.NoError(t, err)
	return content
}

func unpack(packed []byte) (string, error) {
	c := compressionOf(packed)
	if c == nil {
		return "", errors.New("not compressed")
	}
	r, err := c.open(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(io.LimitReader(r, 1<<20))
	return string(content), err
}

func TestXZAndBzip2(t *testing.T) {
	for _, packed := range [][]byte{unhex(t, xzHex), unhex(t, bzip2Hex)} {
		text, err := unpack(slices.Concat(packed, packed))
		require.NoError(t, err)
		assert.Equal(t, strings.Repeat(packedText, 2), text)
		for n := range packed {
			text, err := unpack(packed[:n])
			assert.True(t, err != nil || text == packedText, "the first %d bytes pass for a whole file", n)
		}
	}
	assert.Equal(t, "x.att", At("x.att.XZ").Name)
	assert.Equal(t, "x.att", At("x.att.bz2").Name)
}

func TestTooLargeAnXZDictionaryIsRefused(t *testing.T) {
	const headerAt = 12
	sound := unhex(t, xzHex)
	greedy := slices.Clone(sound)
	header := greedy[headerAt:][:4*(int(greedy[headerAt])+1)]
	body := header[:len(header)-4]
	body[len(bytes.TrimRight(body, "\x00"))-1] = 40
	binary.LittleEndian.PutUint32(header[len(body):], crc32.ChecksumIEEE(body))

	text, err := unpack(slices.Concat(sound, greedy))
	require.ErrorIs(t, err, errDictionary)
	assert.Equal(t, packedText, text)
}

func FuzzCompression(f *testing.F) {
	f.Add(unhex(f, xzHex))
	f.Add(unhex(f, bzip2Hex))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if text, err := unpack(packed); err == nil {
			again, _ := unpack(packed)
			require.Equal(t, text, again)
		}
	})
}
