package simgpu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Targets are the GPUs that can be simulated.
var Targets = []string{"gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1151", "gfx1200"}

type chip struct {
	generation, version, device, family          int
	simds, engines, arraysPerEngine, cusPerArray int
	xcds                                         int
}

var chips = map[string]chip{
	"gfx90a":  {9, 90010, 29711, 141, 416, 8, 1, 14, 1},
	"gfx942":  {9, 90402, 29857, 141, 1216, 32, 1, 10, 8},
	"gfx1030": {10, 100300, 29631, 143, 160, 4, 2, 10, 1},
	"gfx1100": {11, 110000, 29772, 145, 192, 6, 2, 8, 1},
	"gfx1151": {11, 110501, 5510, 150, 80, 2, 2, 10, 1},
	"gfx1200": {12, 120000, 30096, 152, 64, 2, 2, 8, 1},
}

// Install writes the files that a machine with such GPUs would have under root,
// and returns the variable that makes attcapture look there.
func Install(root string, config Config) (variable string, err error) {
	config.setDefaults()
	c, known := chips[config.Target]
	if !known {
		return "", fmt.Errorf("%s cannot be simulated", config.Target)
	}
	const topology = "sys/devices/virtual/kfd/kfd/topology/"
	files := map[string]string{
		"dev/kfd":                      "",
		"tmp/.keep":                    "",
		topology + "generation_id":     "1",
		topology + "system_properties": properties("platform_oem", 0, "platform_id", 0, "platform_rev", 0),
	}
	node := func(index, gpuID, heap int, own string, peers ...int) {
		dir := fmt.Sprintf("%snodes/%d/", topology, index)
		files[dir+"gpu_id"] = fmt.Sprintln(gpuID)
		files[dir+"properties"] = own + properties("mem_banks_count", 1, "caches_count", 0, "io_links_count", len(peers))
		files[dir+"mem_banks/0/properties"] = properties("heap_type", heap, "size_in_bytes", 16<<30, "flags", 0, "width", 64, "mem_clk_max", 1000)
		for i, peer := range peers {
			files[fmt.Sprintf("%sio_links/%d/properties", dir, i)] = properties("type", 2, "node_from", index, "node_to", peer, "weight", 20, "flags", 1)
		}
	}

	heap := 2 // the CPU cannot read the GPU's memory
	if config.LargeBAR {
		heap = 1
	}
	var gpuNodes []int
	for i := range config.GPUs {
		if config.FusedOff != nil {
			c.simds = c.simdsPerCU() * c.listCaches(files, fmt.Sprintf("%snodes/%d/caches/", topology, i+1), config.FusedOff)
		}
		node(i+1, 1000+i, heap, c.properties(i), 0)
		gpuNodes = append(gpuNodes, i+1)
		files[fmt.Sprintf("dev/dri/renderD%d", 128+i)] = ""
		files[fmt.Sprintf("sys/class/drm/renderD%d/device/power_dpm_force_performance_level", 128+i)] = config.PowerLevel + "\n"
	}
	node(0, 0, 0, properties("cpu_cores_count", 1, "simd_count", 0, "cpu_core_id_base", 0, "max_engine_clk_ccompute", 3000), gpuNodes...)

	for name, content := range files {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return "ATTCAPTURE_SYSROOT=" + root, err
}

const firstProcessor = 0x80001000

func (c chip) simdsPerCU() int { return map[bool]int{true: 4, false: 2}[c.generation == 9] }

// listCaches adds the level-1 caches of the working CUs, and returns the number of
// those. Each has a vector cache, and every second one an instruction cache.
func (c chip) listCaches(files map[string]string, dir string, fusedOff func(engine, cu int) bool) (working int) {
	for slot := range c.engines * c.arraysPerEngine * c.cusPerArray {
		if fusedOff(slot/c.cusPerArray/c.arraysPerEngine, slot%c.cusPerArray) {
			continue
		}
		for i, kind := range []int{9, 10}[:2-slot%2] {
			files[fmt.Sprintf("%s%d/properties", dir, 2*slot+i)] = properties(
				"processor_id_low", firstProcessor+slot, "level", 1, "size", 32, "type", kind, "sibling_map", "1,0,0,0")
		}
		working++
	}
	return working
}

func (c chip) properties(index int) string {
	waveSize, wavesPerSIMD := 32, 16
	if c.generation == 9 {
		waveSize, wavesPerSIMD = 64, 8
	}
	return properties(
		"cpu_cores_count", 0, "gfx_target_version", c.version, "vendor_id", 0x1002, "device_id", c.device,
		"simd_count", c.simds, "array_count", c.engines*c.arraysPerEngine, "simd_arrays_per_engine", c.arraysPerEngine,
		"cu_per_simd_array", c.cusPerArray, "simd_per_cu", c.simdsPerCU(), "num_xcc", c.xcds, "wave_front_size", waveSize,
		"max_waves_per_simd", wavesPerSIMD, "lds_size_in_kb", 64, "max_slots_scratch_cu", 32, "simd_id_base", firstProcessor,
		"domain", 0, "location_id", (3+index)<<8, "drm_render_minor", 128+index, "unique_id", 77+index,
		"num_sdma_engines", 2, "num_sdma_queues_per_engine", 6, "num_cp_queues", 8, "max_engine_clk_fcompute", 2100,
		"local_mem_size", 0, "fw_version", 600, "sdma_fw_version", 20, "capability", 8832,
	)
}

func properties(pairs ...any) string {
	var text strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintln(&text, pairs[i], pairs[i+1])
	}
	return text.String()
}
