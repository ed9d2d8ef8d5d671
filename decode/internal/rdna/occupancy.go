package rdna

import (
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// A location holds the kernel running in a wave slot, plus 1, or 0 if it is free.
type location record.KernelID

func (d *Decoder) locationAt(p record.Place) *location { return &d.locations[p.Index()] }

// tracedSlot returns the slot at a place, or nil if that is on another SIMD.
func (d *Decoder) tracedSlot(p record.Place) *slot {
	if info := &d.Batch.Info; p.SA != info.TracedSA || p.CU != info.TracedCU || 1<<p.SIMD != info.TracedSIMDs {
		return nil
	}
	return &d.slots[p.Slot&31]
}

// startWave takes a START token, whose count tells a launch from a context switch.
func (d *Decoder) startWave(spec *token.Spec, word uint64, time int64) {
	event := record.Occupancy{
		Time: time, Place: d.start.of(word), Start: true, Workgroup: -1,
		Queue: record.Queue{Engine: uint8(d.startEngine.Of(word)), Pipe: uint8(d.startPipe.Of(word))},
	}
	if spec.Kind == token.StartLong && d.Batch.Info.Generation == 12 && !spec.Field("extended").In(word) {
		event.Workgroup = int8(spec.Field("workgroup").Of(word))
	}
	count := d.startCount.Of(word)
	if count < 66 || count > 89 {
		d.launch(event, d.isGraphics(word))
		return
	}
	d.ExcuseSlot(event.Place)
	switch {
	case count == 66 || count == 67 || count == 70 || count == 71:
		d.save(event.Place, time)
	case count <= 75:
		d.restore(event)
	}
}

func (d *Decoder) occupy(event record.Occupancy) {
	d.Batch.Occupancy = append(d.Batch.Occupancy, event)
	*d.locationAt(event.Place) = location(event.Kernel + 1)
}

// isGraphics reports whether a START is that of a graphics shader. Only gfx11's encoding is known.
func (d *Decoder) isGraphics(word uint64) bool {
	return d.Batch.Info.Generation == 11 && !d.startEngine.In(word) && d.startQueue.Of(word) != token.Gfx11ComputeStage
}

func (d *Decoder) launch(event record.Occupancy, graphics bool) {
	if d.afterLoss && *d.locationAt(event.Place) != 0 {
		d.EndResidence(event.Time-1, event.Place, 0)
	}
	if graphics {
		d.Faults.GraphicsWaves++ // the compute registers say nothing of its code
	} else {
		event.Kernel = d.Kernel(event.Queue)
	}
	d.occupy(event)
	if s := d.tracedSlot(event.Place); s != nil {
		s.open(d.OpenWave(event.Time, event.Place, event.Kernel, int(event.Workgroup)))
		s.wave.Graphics = graphics
	}
}

func (d *Decoder) save(place record.Place, time int64) {
	if l := *d.locationAt(place); l != 0 {
		d.EndForSave(time, place, record.KernelID(l-1))
		if d.savedKernels == nil {
			d.savedKernels = map[record.Place]record.KernelID{}
		}
		d.savedKernels[place] = record.KernelID(l - 1)
	}
	if s := d.tracedSlot(place); s != nil && s.wave != nil {
		s.trap(time)
		s.wave.Record.ContextSaves++
	}
}

func (d *Decoder) restore(event record.Occupancy) {
	event.Kernel, event.ContextSwitch = d.savedKernels[event.Place], true
	delete(d.savedKernels, event.Place)
	d.occupy(event)
	s := d.tracedSlot(event.Place)
	if s == nil {
		return
	}
	if s.wave == nil {
		s.open(d.OpenWave(event.Time, event.Place, 0, -1))
	}
	s.stretch(event.Time)
	s.running = nil
	s.wave.Record.ContextSaves++
}

func (d *Decoder) endWave(word uint64, time int64) {
	place := d.end.of(word)
	if l := d.locationAt(place); *l != 0 {
		d.EndResidence(time, place, record.KernelID(*l-1))
		*l = 0
	} else {
		d.EndOlderWave(time, place)
	}
	if s := d.tracedSlot(place); s != nil && s.wave != nil {
		s.finish(time)
	}
}
