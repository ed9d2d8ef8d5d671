package files

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDecodeText(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "a": "a", "a\xffb": "a\xffb", "\ufeffab": "ab", "\xff\xfea\x00b\x00": "ab", "\xfe\xff\x00a\x00b": "ab",
		"\xff\xfea\x00b": "a\ufffd",
	} {
		assert.Equal(t, want, string(DecodeText([]byte(content))), "%q", content)
	}
}
