package files

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOriginalName(t *testing.T) {
	for _, name := range []string{
		"s_0_3.att", "s_0_3 (1).att", "s_0_3(2).att", "s_0_3 (1) (1).att", "s_0_3 copy.att", "s_0_3 copy 2.att", "s_0_3 - Copy.att",
		"s_0_3 - Copy (2).att", "s_0_3 (another copy).att", "s_0_3_copy.att", "s_0_3 2.att", "s_0_3-1.att", "s_0_3.att.1", "s_0_3.att (1)",
		"Copy of s_0_3.att", "Copy (2) of s_0_3.att", "Kopie von s_0_3.att", "s_0_3 - Kopie.att", "s_0_3 - 副本.att", "s_0_3 のコピー.att",
		"s_0_3 — копия.att", "s_0_3 (me's conflicted copy 2026-01-02).att",
	} {
		assert.Equal(t, "s_0_3.att", OriginalName(name), name)
	}
	for _, name := range []string{"", "(1).att", "copy.att", "memcopy.att", "gemm-2.hsaco", "run 1.att", "s_0_3_1.att", "s_0_3.att.bak", "copy_v0_se1.att"} {
		assert.Equal(t, name, OriginalName(name))
	}
}
