package bind

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// arch returns what the streams' headers say of the GPU.
func (b *matched) arch() *gpu.Arch { return gpu.ArchFor(b.gpu.Generation, b.gpu.Target) }

// identifyGPU names the chip by the manifest or results file, else by the code that ran, else by the
// names of the code objects or the header, and adds what the profiler wrote down about such a GPU.
func (b *matched) identifyGPU() {
	d, generation, arch := b.dispatch, b.gpu.Generation, b.arch()
	chip := cmp.Or(d.GPU.Chip, b.gpu.Chip)
	if chip == "" {
		chips := slices.DeleteFunc(slices.Clone(d.Program.Chips), func(name string) bool {
			target, err := isa.ParseTarget(name)
			return err != nil || !arch.Runs(target)
		})
		if len(chips) == 1 {
			chip = chips[0]
		}
	}
	if chip == "" {
		chip = b.chipInHeader()
	}
	b.gpu = d.GPU
	// Agent numbers are random, so a description is this GPU's only if no other could be.
	candidates := slices.DeleteFunc(slices.Clone(d.Program.GPUs), func(g source.GPU) bool { return chip != "" && g.Chip != chip })
	if common, alike := source.CommonFacts(candidates); alike && d.GPU.ComputeUnits == 0 {
		b.gpu = common
	}
	b.gpu.Generation, b.gpu.Chip = generation, cmp.Or(chip, b.gpu.Chip)
	if b.gpu.Chip == "" && arch.Target != 0 {
		b.gpu.Chip = arch.String()
	}
	b.gpu.Target, _ = isa.ParseTarget(b.gpu.Chip) // an unknown chip has no target

	usesLDS := func(k streamStart) bool { return k.launch != nil && k.launch.LDSBytes > 0 }
	if b.gpu.Target == 0 && arch.LDSGranuleVaries() && slices.ContainsFunc(b.starts(), usesLDS) {
		b.diagnostics = append(b.diagnostics, record.Diagnosticf(record.Note, record.UnknownGPU,
			"nothing names the GPU, so LDS sizes are read as on MI200 and MI300; on MI350 they are 2.5 times as large; "+
				"supply a code object to settle it"))
	}
}

// chipInHeader returns the chip that the streams name, unless the machine is known to lack it.
func (b *matched) chipInHeader() string {
	for _, s := range b.dispatch.Streams {
		if target := token.TargetOf(s.Header()); target != 0 {
			gpus := b.dispatch.Program.GPUs
			if len(gpus) == 0 || slices.ContainsFunc(gpus, func(g source.GPU) bool { return g.Chip == target.String() }) {
				return target.String()
			}
		}
	}
	return ""
}
