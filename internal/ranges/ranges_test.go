package ranges

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseList(t *testing.T) {
	for text, want := range map[string][]Range{
		"3": {{3, 3}}, "1, 4-6": {{1, 1}, {4, 6}}, "0-": {{0, Open}}, "-255": {{0, 255}},
		"": nil, "-": nil, "1,": nil, "6-4": nil, "1-2-3": nil, "+1": nil, "0x1": nil, "256": nil, "256-": nil,
	} {
		got, err := ParseList(text, 8)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == nil, err != nil, text)
	}
}

func TestFormat(t *testing.T) {
	assert.Empty(t, Format(nil))
	assert.Equal(t, "0-3, 8", Format([]int{8, 3, 0, 1, 2, 3}))
	even := []int{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}
	assert.Equal(t, "0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22", Format(even))
	assert.Equal(t, Format(even)+" and more", Format(append(even, 24)))
}
