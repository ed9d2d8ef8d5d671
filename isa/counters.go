package isa

import (
	"cmp"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// Counter is one of a wave's counts of unfinished operations.
type Counter uint8

// The counters. gfx12 replaced the first three with the last six.
const (
	CounterVM     Counter = iota // vector memory; on gfx10 and gfx11 only what returns data
	CounterVS                    // gfx10, gfx11: vector memory that returns no data
	CounterLGKM                  // LDS, GDS, scalar memory and messages
	CounterExp                   // exports, GDS, and LDS parameter loads
	CounterLoad                  // vector memory that returns data
	CounterStore                 // vector memory that returns no data
	CounterSample                // image sampling
	CounterBVH                   // ray intersection
	CounterDS                    // LDS
	CounterKM                    // scalar memory and messages
	NumCounters                  // the number of counters
)

// gfx1250 has no image or export counters. Its three new ones have their places in
// [Counts] and [Waits], and [Counter.Name] tells them apart.
const (
	CounterTensor = CounterSample // tensor transfers
	CounterAsync  = CounterBVH    // asynchronous copies between memory and LDS
	CounterX      = CounterExp    // addresses yet to be translated; [Inst.Counts] leaves it out
)

// Name returns the name used in a target's assembly.
func (c Counter) Name(t Target) string {
	if t == GFX1250 {
		switch c {
		case CounterTensor:
			return "tensorcnt"
		case CounterAsync:
			return "asynccnt"
		case CounterX:
			return "xcnt"
		}
	}
	return c.String()
}

var counterNames = [NumCounters]string{
	"vmcnt", "vscnt", "lgkmcnt", "expcnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt",
}

// String returns the name used in assembly, such as "vmcnt". For gfx1250, use [Counter.Name].
func (c Counter) String() string {
	if c >= NumCounters {
		return "unknown"
	}
	return counterNames[c]
}

// Count is what an instruction adds to one counter until it completes.
type Count struct {
	N uint8 // 0, 1 or 2
	// Unordered says that it may complete before older operations on this
	// counter, or after younger ones. Only a wait for zero then proves anything.
	Unordered bool
}

// Counts holds a [Count] for each [Counter].
type Counts [NumCounters]Count

// Wait is what an instruction demands of one counter.
type Wait struct {
	Active bool  // whether it waits on this counter at all
	N      uint8 // the wave goes on once the counter is at most N
}

// Waits holds a [Wait] for each [Counter].
type Waits [NumCounters]Wait

// A role is the way an opcode uses the counters.
type role uint8

const (
	roleUncounted role = iota + 1
	roleLoad
	roleStore
	roleAtomic // a load if it returns the old value, or else a store
	roleSample
	roleBVH
	roleLDS // or GDS, by a bit
	roleGDS
	roleExport
	roleScalar
	roleScalarTwice // moves more than one word, or is a message with a reply
	roleAsyncLoad
	roleAsyncStore
	roleTensor
	roleWaitPacked
	roleWaitLoadDS
	roleWaitStoreDS
	roleWaitIdle

	// Waits on one counter, in the order of the counters.
	roleWaitVM
	roleWaitVS
	roleWaitLGKM
	roleWaitExp
	roleWaitLoad
	roleWaitStore
	roleWaitSample
	roleWaitBVH
	roleWaitDS
	roleWaitKM

	roleWaitTensor = roleWaitVM + role(CounterTensor)
	roleWaitAsync  = roleWaitVM + role(CounterAsync)
	roleWaitX      = roleWaitVM + role(CounterX)
)

func (in *Inst) role() role { return cmp.Or(meanings[in.slot.meaning].role, formats[in.format].role) }

// Counts returns what the instruction adds to each counter. It is the zero
// value for an instruction that adds nothing.
func (in Inst) Counts() (counts Counts) {
	add := func(c Counter, n uint8, unordered bool) { counts[in.merged(c)] = Count{n, unordered} }
	switch r := in.role(); r {
	case roleLoad, roleStore, roleAtomic:
		counter, flat := CounterLoad, in.format == encoding.FLAT
		if r == roleStore || r == roleAtomic && in.words.Get(in.returnBit()) == 0 {
			counter = CounterStore
		}
		add(counter, 1, flat)
		if flat { // the address may turn out to be in LDS
			add(CounterDS, 1, true)
		}
	case roleSample:
		add(CounterSample, 1, false)
	case roleBVH:
		add(CounterBVH, 1, false)
	case roleLDS, roleGDS:
		gds := r == roleGDS || in.words.Get(in.gdsBit()) != 0
		add(CounterDS, 1, gds)
		if gds {
			add(CounterExp, 1, false)
		}
	case roleAsyncLoad, roleAsyncStore: // each kind is in order, but not with the other
		add(CounterAsync, 1, r == roleAsyncStore)
	case roleTensor:
		add(CounterTensor, 1, false)
	case roleExport:
		add(CounterExp, 1, false)
	case roleScalar:
		add(CounterKM, 1, true)
	case roleScalarTwice:
		add(CounterKM, 2, true)
	}
	return counts
}

// merged returns the counter that does the job of one of gfx12's on this target.
func (in *Inst) merged(c Counter) Counter {
	switch generation := in.generation(); {
	case generation >= 12 || c == CounterExp:
		return c
	case c == CounterDS || c == CounterKM:
		return CounterLGKM
	case c == CounterStore && generation >= 10:
		return CounterVS
	}
	return CounterVM
}

// returnBit is the bit that makes an atomic return the old value. gfx9 has
// one too, but counts both kinds alike.
func (in *Inst) returnBit() encoding.Bits {
	switch generation := in.generation(); {
	case generation == 12:
		return encoding.Bits{Low: 52, Width: 1}
	case generation == 11 || in.format == encoding.MUBUF:
		return encoding.Bits{Low: 14, Width: 1}
	case in.format == encoding.MIMG:
		return encoding.Bits{Low: 13, Width: 1}
	}
	return encoding.Bits{Low: 16, Width: 1}
}

// gdsBit is empty for the targets that have no global data share.
func (in *Inst) gdsBit() encoding.Bits {
	switch in.mode.Target {
	case GFX908:
		return encoding.Bits{Low: 16, Width: 1}
	case GFX1030, GFX1100, GFX1150, GFX1170:
		return encoding.Bits{Low: 17, Width: 1}
	}
	return encoding.Bits{}
}

// Waits returns what the instruction waits for. It is the zero value for an
// instruction that waits on no counter. A threshold that the counter cannot
// exceed is no wait.
//
// An instruction with the [WaitRegister] trait may name a register, whose value
// the hardware adds to the threshold given here. Compilers name none.
func (in Inst) Waits() (waits Waits) {
	operand := in.words[0] & 0xffff
	wait := func(c Counter, n uint32) {
		if limit := in.counterLimit(c); n&limit != limit {
			waits[c] = Wait{true, uint8(n & limit)}
		}
	}
	switch r := in.role(); {
	case r == roleWaitPacked && in.generation() < 12:
		for _, f := range packedWait(in.generation()) {
			wait(f.counter, f.get(operand))
		}
	case r == roleWaitLoadDS:
		wait(CounterLoad, operand>>8)
		wait(CounterDS, operand)
	case r == roleWaitStoreDS:
		wait(CounterStore, operand>>8)
		wait(CounterDS, operand)
	case r == roleWaitIdle || r == roleWaitPacked: // gfx12 ignores the operand of s_waitcnt
		for c := CounterExp; c < NumCounters; c++ {
			wait(in.merged(c), 0)
		}
	case r >= roleWaitVM:
		wait(Counter(r-roleWaitVM), operand)
	case in.format == encoding.VINTERP:
		wait(CounterExp, operand>>8)
	}
	return waits
}

// counterLimit is the largest value of a counter, and so also its mask.
func (in *Inst) counterLimit(c Counter) uint32 {
	switch {
	case (c == CounterExp || c == CounterBVH) && in.mode.Target != GFX1250:
		return 7
	case c == CounterLGKM && in.generation() == 9:
		return 15
	case c == CounterKM:
		return 31
	}
	return 63
}

// A waitField is one counter's part of the operand of s_waitcnt.
type waitField struct {
	counter   Counter
	low, high encoding.Bits
}

func (f waitField) get(operand uint32) uint32 {
	w := encoding.Words{operand}
	return w.Get(f.low) | w.Get(f.high)<<f.low.Width
}

func packedWait(generation int) [3]waitField {
	bits := func(low, width uint8) encoding.Bits { return encoding.Bits{Low: low, Width: width} }
	if generation >= 11 {
		return [...]waitField{
			{counter: CounterVM, low: bits(10, 6)}, {counter: CounterExp, low: bits(0, 3)}, {counter: CounterLGKM, low: bits(4, 6)},
		}
	}
	lgkm := bits(8, 6)
	if generation == 9 {
		lgkm.Width = 4
	}
	return [...]waitField{{CounterVM, bits(0, 4), bits(14, 2)}, {counter: CounterExp, low: bits(4, 3)}, {counter: CounterLGKM, low: lgkm}}
}
