package viewer

import (
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/table/textfile"
	"github.com/attkit/attkit/isa"
)

// The "waitcnt" lists follow AMD's rules, which go by mnemonics and depart from
// the hardware in places (docs/viewer-format.md), so that they equal rocprofv3's.
// That is why this file does not use the shared replay in internal/wavetime.

// maxQueued bounds the operations remembered on a counter that is never waited on.
const maxQueued = 1 << 14

// FLAT instructions are queued apart from the counters' own.
const (
	flatLoads = isa.NumCounters + iota
	flatStores
	numQueues
)

// drainOrder is the order in which s_wait_idle lists what it releases.
var drainOrder = []isa.Counter{
	isa.CounterLoad, isa.CounterStore, isa.CounterSample, isa.CounterDS, isa.CounterKM, isa.CounterExp, isa.CounterBVH,
}

// A waitRule is what one instruction does to the queues.
type waitRule struct {
	// joins are the queues that it is added to, and disorders the counters on
	// which order is no longer known.
	joins, disorders []isa.Counter
	waits            []counterWait
	// drains is for s_wait_idle.
	drains bool
}

type counterWait struct {
	counter isa.Counter
	allowed int
}

// ruleOf returns nil for an instruction that plays no part.
func ruleOf(inst isa.Inst, arch *gpu.Arch) *waitRule {
	load, store, ds, scalar, flatStore := isa.CounterVM, isa.CounterVM, isa.CounterLGKM, isa.CounterLGKM, flatLoads
	order := []isa.Counter{isa.CounterLGKM, isa.CounterVM}
	if arch.StoreCounter {
		store, flatStore, order = isa.CounterVS, flatStores, []isa.Counter{isa.CounterVS, isa.CounterVM, isa.CounterLGKM}
	}
	if arch.SplitCounters {
		load, store, ds, scalar = isa.CounterLoad, isa.CounterStore, isa.CounterDS, isa.CounterKM
		order = []isa.Counter{isa.CounterBVH, isa.CounterExp, isa.CounterSample, scalar, store, load, ds}
	}
	name := inst.Mnemonic()
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
	}
	joins := func(queues ...isa.Counter) *waitRule { return &waitRule{joins: queues} }
	memory, flat := load, flatLoads
	if strings.Contains(name, "store") || arch.SplitCounters && begins("global_wb") {
		memory, flat = store, flatStore
	}
	switch {
	case name == "s_wait_idle" && arch.SplitCounters:
		return &waitRule{drains: true}
	case inst.Traits.Has(isa.WaitCount):
		rule, waits := &waitRule{}, inst.Waits()
		for _, counter := range order {
			if waits[counter].Active {
				rule.waits = append(rule.waits, counterWait{counter, int(waits[counter].N)})
			}
		}
		return rule
	case strings.Contains(name, "_async_"): // this and the next two are gfx1250's
		return joins(isa.CounterAsync)
	case begins("tensor_load", "tensor_store"):
		return joins(isa.CounterTensor)
	case begins("global_prefetch", "flat_prefetch"):
		return nil
	case begins("global_", "buffer_", "tbuffer_", "scratch_", "cluster_"):
		return joins(memory)
	case begins("flat_"):
		return &waitRule{joins: []isa.Counter{flat}, disorders: []isa.Counter{memory, ds}}
	case arch.SplitCounters && strings.Contains(name, "_bvh"):
		return joins(isa.CounterBVH)
	case arch.SplitCounters && begins("ds_param_load", "ds_direct_load"):
		return joins(isa.CounterExp)
	case begins("ds_"):
		return joins(ds)
	case begins("s_load", "s_store"):
		return &waitRule{joins: []isa.Counter{scalar}, disorders: []isa.Counter{scalar}}
	case begins("s_sendmsg_rtn"):
		return joins(scalar, scalar)
	case begins("s_sendmsg"):
		return joins(scalar)
	}
	return nil
}

// waitQueues has the line indices of one wave's outstanding operations.
type waitQueues struct {
	queues    [numQueues][]int64
	unordered [isa.NumCounters]bool
	released  []int64
}

func (q *waitQueues) reset() {
	for i := range q.queues {
		q.queues[i] = q.queues[i][:0]
	}
	clear(q.unordered[:])
}

// step replays the instruction at a line, and adds what a wait releases to out.
func (q *waitQueues) step(rule *waitRule, line int64, out *list) {
	for _, i := range rule.joins {
		if len(q.queues[i]) == maxQueued {
			q.queues[i] = slices.Delete(q.queues[i], 0, maxQueued/2)
		}
		q.queues[i] = append(q.queues[i], line)
	}
	for _, counter := range rule.disorders {
		q.unordered[counter] = true
	}
	for _, wait := range rule.waits {
		q.await(wait)
		q.emit(line, out)
	}
	if rule.drains {
		for _, counter := range drainOrder {
			q.release(counter, 0)
		}
		q.emit(line, out)
	}
}

func (q *waitQueues) await(wait counterWait) {
	counter := wait.counter
	q.unordered[counter] = q.unordered[counter] && wait.allowed > 0
	if q.unordered[counter] {
		return
	}
	switch counter {
	case isa.CounterVM, isa.CounterLoad:
		q.release(flatLoads, 0)
	case isa.CounterVS, isa.CounterStore:
		q.release(flatStores, 0)
	case isa.CounterLGKM, isa.CounterDS:
		q.release(flatLoads, 0)
		if len(q.released) > 0 || len(q.queues[counter]) > wait.allowed {
			q.release(flatStores, 0)
		}
	}
	q.release(counter, wait.allowed)
}

func (q *waitQueues) release(i isa.Counter, allowed int) {
	if n := len(q.queues[i]) - allowed; n > 0 {
		q.released = append(q.released, q.queues[i][:n]...)
		q.queues[i] = slices.Delete(q.queues[i], 0, n)
	}
}

func (q *waitQueues) emit(line int64, out *list) {
	if len(q.released) == 0 {
		return
	}
	b := append(textfile.AppendInt(append(out.next().Buf, '['), line), ",["...)
	for _, released := range q.released {
		b = append(textfile.AppendInt(append(b, '['), released), ",0],"...)
	}
	out.Buf, q.released = append(b[:len(b)-1], "]]"...), q.released[:0]
	out.Spill()
}
