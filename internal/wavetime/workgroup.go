package wavetime

import (
	"math"
	"slices"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A trace does not name a wave's workgroup. But a workgroup's waves start together,
// share a tag on some GPUs, and cannot pass a barrier before all have started.

const (
	// launchGap is the longest time between two starts of one workgroup's waves.
	// It serves where neither a tag nor the workgroup's size is known.
	launchGap     = 40
	maxGroupWaves = 32
	maxThreads    = 1024
)

// A Workgroup is the instruction-traced waves that are taken to be of one workgroup.
type Workgroup struct {
	// Size is the number of waves expected, or 0 if that is unknown. Of those that have
	// Started, some are still Running.
	Size, Started, Running int
	Begin                  int64

	// latest is the last wave's start, and released the first time that one left a
	// barrier or ended.
	latest, released int64
}

// Formed reports whether no wave that starts at a time or later can be of the workgroup.
func (g *Workgroup) Formed(now int64) bool {
	return g.Started == g.Size || g.Started == maxGroupWaves || g.released <= now
}

// Threads returns those of a launch's workgroup, or 0 for a size that none can have.
func Threads(launch *record.Dispatch) int {
	size := launch.WorkgroupSize
	if slices.Max(size[:]) > maxThreads || size[0]*size[1]*size[2] > maxThreads {
		return 0
	}
	return int(size[0] * size[1] * size[2])
}

// UsesWholeWGP reports whether a launch on a Radeon GPU lets a workgroup use all four
// SIMDs of a workgroup processor, and not just two.
func UsesWholeWGP(launch *record.Dispatch) bool {
	const wgpMode = 1 << 29
	return launch.Rsrc1&wgpMode != 0
}

// tracedWaves returns how many of a workgroup's waves are instruction-traced, or 0.
func tracedWaves(launch *record.Dispatch, arch *gpu.Arch) int {
	if launch.WaveSize == 0 {
		return 0
	}
	waves := (Threads(launch) + launch.WaveSize - 1) / launch.WaveSize
	simds := gpu.SIMDsPerCU / 2
	switch {
	case arch.TracesWholeCU:
		return waves
	case UsesWholeWGP(launch) || arch.NoCUMode:
		simds = gpu.SIMDsPerCU
	}
	return (waves + simds - 1) / simds
}

func (w *Wave) followWorkgroup(part *record.Wave, list *StepList) {
	if w.Workgroup == nil {
		w.Workgroup = w.Kernel.join(part)
	}
	g := w.Workgroup
	for i := w.pastBarrier(list); !w.leftBarrier && i < len(list.Steps); i++ {
		if st := &list.Steps[i]; st.LeavesBarrier() {
			w.leftBarrier, g.released = true, min(g.released, st.Issued)
		}
	}
	if part.Last {
		g.Running, g.released = g.Running-1, min(g.released, w.Cursor)
	}
}

// pastBarrier returns the position of the first step after the wave's first barrier, or the list's length.
func (w *Wave) pastBarrier(list *StepList) int {
	if w.atBarrier {
		return 0
	}
	for _, i := range list.leads {
		if w.Kernel.IsBarrier(&list.Steps[i]) {
			w.atBarrier = true
			return int(i) + 1
		}
	}
	return len(list.Steps)
}

// IsBarrier reports whether a step is that of an instruction at which a workgroup's waves meet.
func (k *Kernel) IsBarrier(st *Step) bool {
	return st.Class == Barrier && !st.Extra && k.Sites[st.Site].Inst.Traits.Has(isa.Barrier)
}

// join returns the workgroup of a wave that starts.
func (k *Kernel) join(part *record.Wave) *Workgroup {
	g := k.forming[part.Workgroup]
	if g == nil || g.Formed(part.Begin) || g.Size == 0 && part.Workgroup < 0 && part.Begin-g.latest > launchGap {
		g = &Workgroup{Size: k.groupWaves, Begin: part.Begin, released: math.MaxInt64}
		if k.forming == nil {
			k.forming = map[int]*Workgroup{}
		}
		k.forming[part.Workgroup] = g
	}
	g.Started, g.Running, g.latest = g.Started+1, g.Running+1, part.Begin
	return g
}
