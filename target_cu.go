package att

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/ranges"
	"github.com/attkit/attkit/record"
)

// missingWaves explains a dispatch that has no instructions.
func missingWaves(d *Dispatch, outcomes []*outcome) []record.Diagnostic {
	var waves, instructions int64
	var engines []int
	var info record.StreamInfo
	var places []string
	for _, o := range outcomes {
		if hasKind(o.diagnostics, record.Damaged, record.EmptyStream, record.PacketsLost) {
			return nil // the instructions may be what is missing
		}
		waves, instructions = waves+o.waves, instructions+o.instructions
		if o.decoded {
			engines, info = append(engines, o.stream.SE), o.info
			places = append(places, placesOf(o)...)
		}
	}
	const shown = 6
	if len(places) > shown {
		places = append(places[:shown], fmt.Sprintf("%d more", len(places)-shown))
	}
	switch {
	case instructions > 0 || len(engines) == 0 || d.input.OccupancyOnly:
		return nil
	case waves > 0:
		return []record.Diagnostic{record.Diagnosticf(record.Warning, record.NoInstructions,
			"the waves on the target CU (%d) have no instructions: the kernel only ends, "+
				"or their engine or SIMD was not instruction-traced (--att-shader-engine-mask, --att-simd-select)", waves)}
	case len(places) == 0:
		return []record.Diagnostic{record.Diagnosticf(record.Warning, record.NoDetailedWave,
			"no wave ran on the traced shader engines (SE %s); trace more of them (--att-shader-engine-mask) or launch more workgroups",
			ranges.Format(engines))}
	}
	return []record.Diagnostic{record.Diagnosticf(record.Warning, record.NoDetailedWave,
		"the kernel missed the target CU (%s), so there are no instructions; its waves ran on %s; "+
			"trace one of those (--att-target-cu, --att-simd-select) or launch more workgroups",
		unitName(info, int(info.TracedSA), []int{int(info.TracedCU)}, info.TracedSIMDs), strings.Join(places, "; "))}
}

// placesOf lists where a stream's waves ran.
func placesOf(o *outcome) (places []string) {
	for sa, masks := range o.ranOn {
		var cus []int
		var simds uint8
		for cu, mask := range masks {
			if mask != 0 {
				cus, simds = append(cus, cu), simds|mask
			}
		}
		if len(cus) > 0 {
			places = append(places, fmt.Sprintf("SE %d %s", o.stream.SE, unitName(o.info, sa, cus, simds)))
		}
	}
	return places
}

func unitName(info record.StreamInfo, sa int, cus []int, simdMask uint8) string {
	if !gpu.ArchOf(info.Generation).HasWGP {
		return "CU " + ranges.Format(cus)
	}
	var simds []int
	for ; simdMask != 0; simdMask &= simdMask - 1 {
		simds = append(simds, bits.TrailingZeros8(simdMask))
	}
	return fmt.Sprintf("SA %d WGP %s SIMD %s", sa, ranges.Format(cus), ranges.Format(simds))
}
