package debuginfo

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAbbrevTablesOverlap(t *testing.T) {
	const units = 100
	entry := []byte{1, 0x11, 0, 0x03, 0x21, 0, 0, 0}
	unitsEvery := func(step int) (info []byte) {
		for i := range units {
			info = binary.LittleEndian.AppendUint32(append(info, 8, 0, 0, 0, 5, 0, 1, 8), uint32(i*step))
		}
		return info
	}
	oneTable := append(bytes.Repeat(entry, units), 0)
	assert.True(t, abbrevTablesOverlap(unitsEvery(len(entry)), oneTable))
	assert.False(t, abbrevTablesOverlap(unitsEvery(0), oneTable), "units may share a table")
	assert.False(t, abbrevTablesOverlap(unitsEvery(len(entry)+1), bytes.Repeat(append(entry, 0), units)), "or each have one")
}
