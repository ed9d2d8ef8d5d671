package perfetto

import (
	"fmt"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/clock"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// A device is one GPU of one process. Its engines share the constant-rate clock.
type device struct {
	process string
	agent   uint64
}

func deviceOf(s *att.Stream) device { return device{s.Dispatch.Process, s.Dispatch.Agent} }

// A deviceClock is what the streams of one device share.
type deviceClock struct {
	clock.Unwrapper
	clock.Group
}

func (p *plan) clockOf(s *streamPlan) *deviceClock {
	key := deviceOf(s.stream)
	if p.clocks[key] == nil {
		p.clocks[key] = new(deviceClock)
	}
	return p.clocks[key]
}

func (p *plan) addSamples(s *streamPlan, b *record.Batch) {
	shared, bits := p.clockOf(s), gpu.ArchOf(b.Info.Generation).RealtimeBits
	for _, sample := range b.Realtime {
		sample.Ticks = shared.Unwrap(sample.Ticks, bits)
		s.clock.Add(sample, p.samplesKept)
	}
	s.clock.Hz = b.Info.RealtimeHz
}

// setClocks chooses the unit of time, and aligns the streams.
func (p *plan) setClocks(inCycles bool) []att.Diagnostic {
	var active, lacking, assumed int
	var earliestOrigin int64
	for _, s := range p.streams {
		if !s.active {
			continue
		}
		p.clockOf(s).Add(&s.clock, s.earliest)
		if active == 0 || s.origin < earliestOrigin {
			earliestOrigin = s.origin
		}
		active++
	}
	for _, c := range p.clocks {
		lacking += c.Lacking()
	}
	if inCycles || lacking > 0 || active == 0 {
		p.inCycles, p.opening = true, earliestOrigin
		if inCycles {
			return nil
		}
		return p.note(lacking, fmt.Sprintf("%d of %d streams lack realtime samples, "+
			"so the timeline shows one cycle as one nanosecond, and its engines are not aligned", lacking, active))
	}
	for _, c := range p.clocks {
		assumed += c.Align()
	}
	return p.note(assumed, "the trace does not give the rate of its realtime clock; the timeline takes it to be 100 MHz")
}

// note returns a diagnostic about the timeline's times, unless count is 0.
func (p *plan) note(count int, message string) []att.Diagnostic {
	if count == 0 {
		return nil
	}
	return []att.Diagnostic{{
		Path:       p.trace.Dispatches()[0].Process,
		Diagnostic: record.Diagnostic{Severity: record.Note, Kind: record.TimeUnit, Count: int64(count), Message: message},
	}}
}
