package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// maxIterations is how many of a wave's iterations can be chosen from.
const maxIterations = 1 << 18

type span struct{ from, to int64 }

// A candidate is a wave that a timeline may show.
type candidate struct {
	WaveRef
	stream *att.Stream
	kernel *kernel
	// id numbers it in the trace, and local in its stream.
	id    int64
	local int
	// loop is nil if its kernel has none.
	loop       *Loop
	iterations []span
	// inside is set while the last of its iterations goes on, and calls counts those that it is in.
	inside bool
	calls  int
}

func (c *candidate) add(part *record.Wave, code []record.Code) {
	c.Instructions += int64(len(part.Instructions))
	for i := 0; c.loop != nil && i < len(part.Instructions); i++ {
		inst := &part.Instructions[i]
		at := &code[inst.Code]
		header := at.Address == record.Address{CodeObject: c.loop.CodeObject, PC: c.loop.HeaderPC}
		if c.inside {
			_, inBody := slices.BinarySearch(c.loop.Body, at.Address.PC)
			c.iterations[len(c.iterations)-1].to, c.inside = inst.Time, !header && (inBody || c.calls > 0 || inst.Code == 0)
		}
		switch {
		case header && len(c.iterations) < maxIterations:
			c.iterations, c.inside, c.calls = append(c.iterations, span{inst.Time, inst.End()}), true, 0
		case at.Inst.Traits.Has(isa.Call):
			c.calls++
		case at.Inst.Traits.Has(isa.Indirect):
			c.calls = max(0, c.calls-1)
		}
	}
}

// loopOf returns the kernel's loop that holds an address or, without one, its hottest.
func loopOf(loops *Loops, k *kernel, pc *uint64) (chosen *Loop) {
	if hottest := loops.Hottest(k.ID); pc == nil && len(hottest) > 0 {
		return &hottest[0]
	}
	for i := range loops.Loops {
		if l := &loops.Loops[i]; pc != nil && l.KernelID == k.ID && (*pc == l.StartPC || slices.Contains(l.Body, *pc)) {
			chosen = l
		}
	}
	return chosen
}

// chooseWave returns the wave that was asked for, or else the one nearest to the median
// lifetime among those that run the loop, or live in the cycles, that was.
func chooseWave(ctx context.Context, trace *att.Trace, options TimelineOptions, results *Results, kernels []*kernel) (*candidate, error) {
	byKey, loops := map[att.KernelKey]*kernel{}, map[*kernel]*Loop{}
	var main *kernel
	for _, k := range kernels {
		byKey[k.key], loops[k] = k, loopOf(results.Loops, k, options.Loop)
		if k.Instructions > 0 && (options.Loop == nil || loops[k] != nil) && (main == nil || k.AllCycles() > main.AllCycles()) {
			main = k
		}
	}
	if main == nil {
		return nil, fmt.Errorf("no loop that ran holds the address %#x; `attdecode loops` lists them", *options.Loop)
	}
	distance := func(c *candidate) float64 {
		d := math.Abs(float64(c.Lifetime) - results.Waves.Waves[c.kernel.ID].Detailed.Median)
		if len(c.iterations) < max(1, options.Iteration) && c.loop != nil || c.Begin+c.Lifetime <= options.From || c.Begin >= cmp.Or(options.To, math.MaxInt64) {
			d += math.MaxInt32 << 20
		}
		return d
	}
	var best *candidate
	var stream *att.Stream
	var first, waves int64
	live := map[int]*candidate{}
	err := trace.Walk(ctx, func(s *att.Stream, b *record.Batch) error {
		if s != stream {
			stream, first = s, waves
		}
		for i := range b.Waves {
			part := &b.Waves[i]
			id := first + int64(part.ID)
			if waves = max(waves, id+1); part.First {
				if k := byKey[s.Dispatch.KernelKey(b.Kernels[part.Kernel])]; options.Wave == nil && k == main || options.Wave != nil && *options.Wave == id {
					live[part.ID] = &candidate{WaveRef: waveRef(s, part), stream: s, kernel: k, id: id, local: part.ID, loop: loops[k]}
				}
			}
			c := live[part.ID]
			if c == nil {
				continue
			}
			if c.add(part, b.Code); part.Last {
				delete(live, part.ID)
				if c.Lifetime = part.End - part.Begin; c.Instructions > 0 && (best == nil || distance(c) < distance(best)) {
					best = c
				}
			}
		}
		return nil
	})
	if err == nil && best == nil {
		err = fmt.Errorf("the trace has no such wave with instructions; it has %d instruction-traced waves, numbered from 0", waves)
	}
	return best, err
}
