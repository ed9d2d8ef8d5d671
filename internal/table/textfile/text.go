package textfile

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/attkit/attkit/internal/display"
)

// quads has the four digits of each number below 10,000, first digit lowest.
var quads = func() (table [10000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

// AppendInt is strconv.AppendInt in base 10, but stores eight digits at once.
// Numbers are nearly all of a text export.
func AppendInt(b []byte, n int64) []byte {
	const eightDigits, zeros = 100_000_000, 0x3030303030303030
	switch {
	case uint64(n) < 10:
		return append(b, '0'+byte(n))
	case n < 0:
		return strconv.AppendInt(b, n, 10)
	}
	high, low := n/eightDigits, uint32(n%eightDigits)
	digits, skipped := uint64(quads[low/10000])|uint64(quads[low%10000])<<32, 0
	if high > 0 {
		b = AppendInt(b, high)
	} else {
		skipped = bits.TrailingZeros64(digits) / 8
	}
	b = binary.LittleEndian.AppendUint64(b, (digits|zeros)>>(8*skipped&63))
	return b[:len(b)-skipped]
}

// AppendRow appends a JSON array of numbers.
func AppendRow(b []byte, values ...int64) []byte {
	b = append(slices.Grow(b, 128), '[')
	for _, value := range values {
		b = append(AppendInt(b, value), ',')
	}
	b[len(b)-1] = ']'
	return b
}

// AppendJSONString quotes text. Unlike the JSON libraries it escapes every
// character that a terminal might act on.
func AppendJSONString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case unicode.IsGraphic(r):
			b = append(b, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}

// AppendCSVString quotes text. An apostrophe goes before what a spreadsheet would
// run as a formula, and control characters become escapes such as \x1b.
func AppendCSVString(b []byte, text string) []byte {
	b, text = append(b, '"'), display.Safe(text)
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		b = append(b, '\'')
	}
	return append(append(b, strings.ReplaceAll(text, `"`, `""`)...), '"')
}
