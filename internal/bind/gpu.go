package bind

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// identifyGPU names the chip by the manifest, else by the code that ran, else by the
// names of the code objects, and adds what the profiler wrote down about such a GPU.
func (b *matched) identifyGPU() {
	d, generation := b.dispatch, b.gpu.Generation
	chip := cmp.Or(d.GPU.Chip, b.gpu.Chip)
	if chip == "" {
		chips := slices.DeleteFunc(slices.Clone(d.Program.Chips), func(name string) bool {
			target, err := isa.ParseTarget(name)
			return err != nil || target.Generation() != generation
		})
		if len(chips) == 1 {
			chip = chips[0]
		}
	}
	b.gpu = d.GPU
	// Agent numbers are random, so a description is this GPU's only if no other could be.
	candidates := slices.DeleteFunc(slices.Clone(d.Program.GPUs), func(g source.GPU) bool { return chip != "" && g.Chip != chip })
	if common, alike := source.CommonFacts(candidates); alike {
		b.gpu = common
	}
	b.gpu.Generation, b.gpu.Chip = generation, cmp.Or(chip, b.gpu.Chip)
	b.gpu.Target, _ = isa.ParseTarget(b.gpu.Chip) // an unknown chip has no target

	usesLDS := func(k streamStart) bool { return k.launch != nil && k.launch.LDSBytes > 0 }
	if b.gpu.Target == 0 && gpu.ArchOf(generation).LDSGranuleVaries() && slices.ContainsFunc(b.starts(), usesLDS) {
		b.diagnostics = append(b.diagnostics, record.Diagnosticf(record.Note, record.UnknownGPU,
			"nothing names the GPU, so LDS sizes are read as on MI200 and MI300; on MI350 they are 2.5 times as large; "+
				"supply a code object to settle it"))
	}
}
