package files

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns the content of a file that people edit as UTF-8, without the
// byte-order mark that an editor may have added. Content with no mark stays as it is.
func DecodeText(content []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // what is invalid is replaced, not refused
	return text
}

// TextReader does the same to content of any length.
func TextReader(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop))
}

const maxTextBytes = 16 << 20

// Text returns the content of a small text file, as [DecodeText] does.
func (f *File) Text() (string, error) {
	content, err := f.ReadAll(maxTextBytes)
	return string(DecodeText(content)), err
}
