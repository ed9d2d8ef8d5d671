package kfd

import (
	"os"
	"path/filepath"
	"strconv"
)

// WorkingCUs returns, for each shader engine, a bit for every CU of its first shader
// array that is not fused off. Older drivers describe only the first XCD's engines.
// It returns nil if the driver's list of caches does not add up.
func (g GPU) WorkingCUs(root string) []uint32 {
	dir := filepath.Join(root, Nodes, strconv.Itoa(g.Node))
	read := func(dir string) map[string]int {
		text, _ := os.ReadFile(filepath.Join(dir, "properties")) // a missing file fails the count
		return parseProperties(string(text))
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "caches"))
	var caches []map[string]int
	for _, entry := range entries {
		caches = append(caches, read(filepath.Join(dir, "caches", entry.Name())))
	}
	return workingCUs(read(dir), caches)
}

// workingCUs looks for a kind of level-1 cache of which each CU has one. The driver
// numbers those by engine, array and position, and counts fused-off CUs too.
func workingCUs(node map[string]int, caches []map[string]int) []uint32 {
	perArray, arrays, xcds := node["cu_per_simd_array"], node["simd_arrays_per_engine"], max(1, node["num_xcc"])
	if perArray == 0 || perArray > 32 || arrays == 0 || node["array_count"] > 1024 {
		return nil
	}
	engines, total := node["array_count"]/arrays, node["simd_count"]/max(1, node["simd_per_cu"])
	slotsByKind := map[[2]int]map[int]bool{}
	for _, cache := range caches {
		if kind := [2]int{cache["type"], cache["size"]}; cache["level"] == 1 {
			if slotsByKind[kind] == nil {
				slotsByKind[kind] = map[int]bool{}
			}
			slotsByKind[kind][cache["processor_id_low"]-node["simd_id_base"]] = true
		}
	}
	for _, parts := range []int{1, xcds} {
		for _, slots := range slotsByKind {
			units, inRange := make([]uint32, engines/parts), 0
			for slot := range slots {
				if engine := slot / perArray / arrays; slot >= 0 && engine < len(units) {
					inRange++
					if slot/perArray%arrays == 0 {
						units[engine] |= 1 << (slot % perArray)
					}
				}
			}
			if inRange == len(slots) && inRange*parts == total {
				return units
			}
		}
	}
	return nil
}
