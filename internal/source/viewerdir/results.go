package viewerdir

import (
	"bytes"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
)

// results is what rocprofv3's <prefix>_results.json says of GPUs and kernels.
type results struct {
	name string
	// gpus is keyed by the agent's handle.
	gpus    map[uint64]source.GPU
	kernels map[kernelSymbol]kernelCounts
	// err is set for a file of rocprofv3's that cannot be read as far as needed.
	err error
}

type kernelSymbol struct {
	object uint64
	symbol string
}

// kernelCounts leaves out the file's VGPR counts, which are half the truth on gfx950.
type kernelCounts struct{ sgprs, ldsBytes int }

// readResults keeps what comes before any damage, since a directory is whole without it.
func readResults(file *files.File) (r results) {
	const tool = "rocprofiler-sdk-tool"
	if !bytes.Contains(files.DecodeText(file.Head(512)), []byte(tool)) {
		return r // other programs name their files so too
	}
	r = results{name: file.Name, gpus: map[uint64]source.GPU{}, kernels: map[kernelSymbol]kernelCounts{}}
	s := newScanner(file, 0)
	defer s.close()
	defer func() { r.err = s.explain() }()
	if !s.seek(tool) || !s.enter('[') || !s.more() {
		return r
	}
	pending := map[string]func(*scanner){"agents": r.readAgent, "kernel_symbols": r.readKernel}
	for key := range s.members() {
		if read := pending[key]; read != nil {
			for n, inside := 0, s.enter('['); inside && n < maxKernels && s.more(); n++ {
				read(s)
			}
		}
		// API traces can make the rest gigabytes long.
		if delete(pending, key); len(pending) == 0 {
			break
		}
	}
	return r
}

func (r *results) readAgent(s *scanner) {
	var a struct {
		ID           struct{ Handle uint64 }
		Type         int
		Name         string
		Product      string `json:"product_name"`
		ComputeUnits uint16 `json:"cu_count"`
		Engines      uint16 `json:"num_shader_banks"`
		SIMDs        uint16 `json:"simd_per_cu"`
		Waves        uint16 `json:"max_waves_per_simd"`
		LDSKiB       uint16 `json:"lds_size_in_kb"`
		XCDs         uint16 `json:"num_xcc"`
		MHz          uint16 `json:"max_engine_clk_fcompute"`
	}
	const typeGPU = 2
	if s.decode(&a); s.err == nil && a.Type == typeGPU {
		r.gpus[a.ID.Handle] = source.GPU{
			Chip: a.Name, Product: a.Product, ComputeUnits: int(a.ComputeUnits), ShaderEngines: int(a.Engines), SIMDsPerCU: int(a.SIMDs),
			WavesPerSIMD: int(a.Waves), LDSBytes: int(a.LDSKiB) << 10, XCDs: int(a.XCDs), MaxClockMHz: int(a.MHz),
		}
	}
}

func (r *results) readKernel(s *scanner) {
	var k struct {
		Object   uint64 `json:"code_object_id"`
		Symbol   string `json:"kernel_name"`
		SGPRs    uint16 `json:"sgpr_count"`
		LDSBytes uint32 `json:"group_segment_size"`
	}
	if s.decode(&k); s.err == nil {
		r.kernels[kernelSymbol{k.Object, strings.TrimSuffix(k.Symbol, ".kd")}] = kernelCounts{int(k.SGPRs), int(k.LDSBytes)}
	}
}
