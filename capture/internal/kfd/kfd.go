// Package kfd reads what the amdgpu compute driver publishes about its GPUs.
package kfd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Places in the file system.
const (
	Device = "/dev/kfd"
	Nodes  = "/sys/devices/virtual/kfd/kfd/topology/nodes"
)

// GPU is a node of the topology that has SIMDs.
type GPU struct {
	Node        int
	Name        string // such as gfx942
	PCIAddress  string
	Engines     int
	RenderMinor int
}

// RenderNode returns the path of the GPU's device file.
func (g GPU) RenderNode() string { return fmt.Sprintf("/dev/dri/renderD%d", g.RenderMinor) }

// PowerLevelFile returns the path of the GPU's performance level.
func (g GPU) PowerLevelFile() string {
	return fmt.Sprintf("/sys/class/drm/renderD%d/device/power_dpm_force_performance_level", g.RenderMinor)
}

// GPUs lists the GPUs of the machine whose files are under root. Nodes that a
// device cgroup hides cannot be read; they are counted instead.
func GPUs(root string) (gpus []GPU, hidden int, err error) {
	entries, err := os.ReadDir(filepath.Join(root, Nodes))
	if err != nil {
		return nil, 0, err
	}
	for _, entry := range entries {
		node, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		text, err := os.ReadFile(filepath.Join(root, Nodes, entry.Name(), "properties"))
		if err != nil {
			hidden++
		} else if gpu, ok := parseNode(string(text)); ok {
			gpu.Node = node
			gpus = append(gpus, gpu)
		}
	}
	slices.SortFunc(gpus, func(a, b GPU) int { return cmp.Compare(a.Node, b.Node) })
	return gpus, hidden, nil
}

// parseProperties reads lines of a name and a decimal number, and skips all others.
func parseProperties(text string) map[string]int {
	values := map[string]int{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 2 {
			if value, err := strconv.ParseUint(fields[1], 10, 32); err == nil {
				values[fields[0]] = int(value)
			}
		}
	}
	return values
}

func parseNode(text string) (GPU, bool) {
	values := parseProperties(text)
	version := values["gfx_target_version"]
	return GPU{
		Name:        fmt.Sprintf("gfx%d%x%x", version/10000, version/100%100, version%100),
		PCIAddress:  PCIAddress(values["domain"], values["location_id"]),
		Engines:     values["array_count"] / max(1, values["simd_arrays_per_engine"]),
		RenderMinor: values["drm_render_minor"],
	}, values["simd_count"] > 0
}

// PCIAddress formats a domain and a packed bus, device and function.
func PCIAddress(domain, location int) string {
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, location>>8&0xff, location>>3&0x1f, location&7)
}
