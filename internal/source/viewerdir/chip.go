package viewerdir

import (
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// identifyGPU takes the chip from our extension, or else from the side files if the
// listing agrees with them, or else from the listing alone.
func (c *Code) identifyGPU(d *directory, rows []codeRow) {
	if d.Extension != nil {
		c.GPU = d.Extension.GPU
	}
	arch := gpu.ArchOf(d.generation)
	if _, err := isa.ParseTarget(c.GPU.Chip); err != nil {
		c.targets = fittingTargets(gpu.TargetsOf(d.generation), rows)
		described := slices.DeleteFunc(slices.Clone(d.side().gpus), func(g source.GPU) bool {
			target, _ := isa.ParseTarget(g.Chip) // no listing fits the zero target
			return !slices.Contains(c.targets, target)
		})
		for _, err := range d.side().unread {
			c.findings = append(c.findings, record.Diagnosticf(record.Note, record.Unreadable, "%v; it may tell the GPU and the kernels' LDS, so copy it again", err))
		}
		common, alike := source.CommonFacts(described)
		switch {
		case c.GPU.Chip != "":
		case alike:
			c.GPU = GPU(common)
		case len(described) > 0 && !slices.ContainsFunc(described, func(g source.GPU) bool { return g.Chip != described[0].Chip }):
			c.GPU.Chip = described[0].Chip
		case len(c.targets) == 1 && (!arch.HasWGP || c.targets[0] == isa.GFX1250): // on RDNA several chips share an instruction set
			c.GPU.Chip = c.targets[0].String()
		default:
			// Nearly all gfx1250 code has mnemonics of its own, so code that fits others too is theirs.
			c.targets = slices.DeleteFunc(c.targets, func(target isa.Target) bool { return target == isa.GFX1250 })
		}
	}
	if target, err := isa.ParseTarget(c.GPU.Chip); err == nil {
		c.targets = []isa.Target{target}
	}
	c.GPU.Generation, c.GPU.Target = d.generation, c.targets[0]
	if len(c.targets) > 1 && len(c.code) > 1 {
		c.findings = append(c.findings, record.Diagnosticf(record.Note, record.ViewerDirectory,
			"the directory does not name its GPU, and its code fits %v; it is read as %v; to settle it, put the run's *_agent_info.csv beside the directory",
			c.targets, c.targets[0]))
	}
}

// fittingTargets keeps the instruction sets that have the most of a listing's mnemonics.
func fittingTargets(targets []isa.Target, rows []codeRow) []isa.Target {
	const maxMnemonics = 4096 // each is a search of every target's tables
	votes, seen := map[isa.Target]int{}, map[string]bool{}
	for _, row := range rows {
		if mnemonic, _, _ := strings.Cut(row.text, " "); !seen[mnemonic] && len(seen) < maxMnemonics {
			seen[mnemonic] = true
			for _, target := range isa.TargetsOf(mnemonic) {
				votes[target]++
			}
		}
	}
	most := 0
	for _, target := range targets {
		most = max(most, votes[target])
	}
	return slices.DeleteFunc(targets, func(target isa.Target) bool { return votes[target] < most })
}
