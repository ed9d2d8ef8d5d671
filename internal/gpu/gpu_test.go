package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func TestEveryInstructionSetHasAWholeRow(t *testing.T) {
	for target := isa.GFX908; target.Generation() != 0; target++ {
		chip := OfTarget(target)
		require.Equal(t, target, chip.Target)
		assert.Same(t, chip.Arch, ArchNamed(target.String()), target)
		assert.Equal(t, target.Generation(), chip.Generation, target)
		assert.Contains(t, archs, chip.Arch, target)
		assert.Contains(t, TargetsOf(chip.Generation), target)
		assert.Same(t, chip.Arch, ArchFor(chip.Generation, target), target)
		assert.NotContains(t, []int{
			chip.WavesPerSIMD, chip.VGPRs, chip.VGPRBlock, chip.VGPRGranule, chip.LDSBytes, chip.LDSBlock, chip.LDSGranule, chip.Barriers,
		}, 0, target)
		assert.LessOrEqual(t, chip.WavesPerSIMD, record.MaxSlotsPerSIMD, target)
		assert.NotZero(t, chip.TraceUnit.BufferLimit, target)
	}
}

func TestNoRowHidesAnother(t *testing.T) {
	for i := range chips {
		for _, name := range chips[i].Names {
			assert.Same(t, &chips[i], Named(name), name)
		}
	}
	for _, arch := range archs {
		for _, version := range arch.HeaderVersions {
			assert.Same(t, arch, ArchOfHeader(version), version)
		}
	}
}

func TestChipsOfOneInstructionSetDiffer(t *testing.T) {
	for name, vgprs := range map[string]int{"gfx1100": 768, "gfx1102": 512, "gfx1150": 512, "gfx1151": 768, "gfx11-generic": 0} {
		assert.Equal(t, vgprs, Named(name).VGPRs, name)
	}
}

func TestUnknownGPUs(t *testing.T) {
	assert.Nil(t, Named("gfx906"))
	for _, arch := range []*Arch{ArchOf(0), ArchOf(8), ArchOfHeader(0), OfTarget(0).Arch} {
		assert.False(t, arch.Known())
		assert.Zero(t, *arch)
	}
	for name, generation := range map[string]int{"gfx906": 9, "gfx1010": 10, "gfx1250": 12, "gfx1300": 12, "gfx803": 0, "cpu": 0, "": 0} {
		assert.Equal(t, generation, ArchNamed(name).Generation, name)
	}
}

func TestAnArchFallsBackOnItsCommonestChip(t *testing.T) {
	for given, want := range map[isa.Target]isa.Target{0: isa.GFX942, isa.GFX1200: isa.GFX942, isa.GFX950: isa.GFX950} {
		assert.Equal(t, want, ArchOf(9).Chip(given).Target, given)
	}
}

func TestReservedVGPRs(t *testing.T) {
	const tenGranules = 0xfc0 | 9
	assert.Equal(t, 40, Named("gfx908").ReservedVGPRs(tenGranules, 64))
	assert.Equal(t, 80, Named("gfx942").ReservedVGPRs(tenGranules, 64))
	assert.Equal(t, 40, Named("gfx1201").ReservedVGPRs(tenGranules, 64))
	assert.Equal(t, 80, Named("gfx1201").ReservedVGPRs(tenGranules, 32))
}
