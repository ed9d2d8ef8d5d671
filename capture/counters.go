package capture

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/isa"
)

const maxCounters = 8

// activityCounters are in the order in which AMD's viewer expects them.
var activityCounters = []string{
	"SQ_BUSY_CU_CYCLES", "SQ_VALU_MFMA_BUSY_CYCLES", "SQ_ACTIVE_INST_VALU", "SQ_ACTIVE_INST_LDS",
	"SQ_ACTIVE_INST_VMEM", "SQ_ACTIVE_INST_FLAT", "SQ_ACTIVE_INST_SCA", "SQ_ACTIVE_INST_MISC",
}

// CounterNames returns the names that [Options.Counters] may hold, sorted. Not
// every GPU has them all.
func CounterNames() []string { return slices.Sorted(maps.Keys(counterEvents)) }

// parseCounter leaves Event at 0 for a name, whose number depends on the GPU.
func parseCounter(text string) (manifest.Counter, error) {
	name, maskText, hasMask := strings.Cut(strings.ToUpper(text), ":")
	counter := manifest.Counter{Name: name, SIMDMask: 0xf}
	if hasMask {
		mask, err := strconv.ParseUint(strings.TrimPrefix(maskText, "0X"), 16, 4)
		if err != nil || mask == 0 {
			return counter, fmt.Errorf("counter %q: the SIMD mask must be from 0x1 to 0xf", text)
		}
		counter.SIMDMask = int(mask)
	}
	if event, err := strconv.ParseUint(name, 10, 9); err == nil && event > 0 {
		counter.Name, counter.Event = fmt.Sprintf("SQ_EVENT_%d", event), int(event)
	} else if _, known := counterEvents[name]; !known {
		return counter, fmt.Errorf("counter %q is unknown: give a name from `attcapture counters`, or an event number from 1 to 511", text)
	}
	return counter, nil
}

// countersFor returns the counters that the options ask of a GPU.
func (o *Options) countersFor(chip string) ([]manifest.Counter, error) {
	names := o.Counters
	if o.Activity {
		names = activityCounters
	}
	target, _ := isa.ParseTarget(chip) // an unknown GPU has no column
	column := slices.Index(counterTargets[:], target)
	var counters []manifest.Counter
	for _, name := range names {
		counter, err := parseCounter(name)
		if err != nil {
			return nil, err
		}
		if counter.Event == 0 && column >= 0 {
			counter.Event = counterEvents[counter.Name][column]
		}
		if counter.Event != 0 {
			counters = append(counters, counter)
		} else if !o.Activity || column < 0 {
			return nil, Problem{
				fmt.Sprintf("%s has no known counter %s", chip, counter.Name), "leave it out, or give --counters an event number",
			}
		}
	}
	return counters, nil
}
