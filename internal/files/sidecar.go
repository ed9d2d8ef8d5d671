package files

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTextBytes = 16 << 20

// Text returns a small text file's content, whatever byte-order mark it has.
func (f *File) Text() (string, error) {
	content, err := f.ReadAll(maxTextBytes)
	if err != nil {
		return "", err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(content), err
}
