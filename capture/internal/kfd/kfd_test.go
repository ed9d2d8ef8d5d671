package kfd

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const node = "simd_count 416\r\n\ngfx_target_version 90010\narray_count 12\nsimd_arrays_per_engine 2\n" +
	"unique_id 18446744073709551615\ndomain 1\nlocation_id 49409\ndrm_render_minor 130\n"

func TestParseNode(t *testing.T) {
	gpu, ok := parseNode(node)
	assert.True(t, ok)
	assert.Equal(t, GPU{Name: "gfx90a", PCIAddress: "0001:c1:00.1", Engines: 6, RenderMinor: 130}, gpu)
	_, ok = parseNode("cpu_cores_count 64\nsimd_count 0\n")
	assert.False(t, ok)
}

func FuzzParseNode(f *testing.F) {
	f.Add(node)
	f.Fuzz(func(t *testing.T, text string) {
		gpu, _ := parseNode(text)
		assert.Regexp(t, `^gfx[0-9a-f]{3,}$`, gpu.Name)
		assert.GreaterOrEqual(t, gpu.Engines, 0)
	})
}

func TestWorkingCUs(t *testing.T) {
	caches := func(kind int, slots ...int) (list []map[string]int) {
		for _, slot := range slots {
			list = append(list, map[string]int{"level": 1, "type": kind, "processor_id_low": 1000 + slot})
		}
		return list
	}
	// Two XCDs, each with two engines of three positions, and five working CUs.
	node := parseProperties("simd_id_base 1000\nsimd_count 40\nsimd_per_cu 4\nnum_xcc 2\narray_count 4\nsimd_arrays_per_engine 1\ncu_per_simd_array 3\n")
	shared := caches(10, 0, 2, 4, 6, 8, 10, 12)
	assert.Equal(t, []uint32{0b101, 0b111, 0b111, 0b110}, workingCUs(node, append(caches(9, 0, 2, 3, 4, 5, 6, 7, 8, 10, 11), shared...)))
	assert.Equal(t, []uint32{0b101, 0b111}, workingCUs(node, caches(9, 0, 2, 3, 4, 5)), "an older driver lists one XCD")
	assert.Nil(t, workingCUs(node, caches(9, 0, 2, 4, 6, 8)), "these are not one XCD's")
	assert.Nil(t, workingCUs(node, shared))
	assert.Nil(t, workingCUs(nil, nil))
}
