package rdna

import (
	"slices"

	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// uncommon takes the tokens that are rare, and so looks their fields up by name.
func (d *Decoder) uncommon(spec *token.Spec, word uint64, time int64) {
	switch spec.Kind {
	case token.Start, token.StartLong:
		d.takeReadyAhead(d.scanner.Nibble, time)
		d.startWave(spec, word, time)
	case token.End:
		d.takeReadyAhead(d.scanner.Nibble, time)
		d.endWave(word, time)
	case token.NewPC:
		d.slots[spec.Field("slot").Of(word)].newPC(d.Translate(spec.Field("words").Of(word) * 4))
	case token.Header:
		d.header(spec, word)
	case token.Event:
		if kind, known := eventKinds[spec.Field("id").Of(word)]; known {
			d.Event(time, kind)
		}
	case token.RegInit:
		const initiator = 2
		if spec.Field("type").Of(word) == initiator {
			queue := record.Queue{Engine: uint8(spec.Field("engine").Of(word)), Pipe: uint8(spec.Field("pipe").Of(word))}
			d.Initiate(time, queue, uint32(spec.Field("value").Of(word)))
		}
	case token.Data, token.DataShort:
		d.shaderData(spec, word, time)
	}
}

func (d *Decoder) header(spec *token.Spec, word uint64) {
	info, traced := &d.Batch.Info, placeFieldsOf(spec)
	place := traced.of(word)
	info.TracedSA, info.TracedCU, info.TracedSIMDs = place.SA, place.CU, 1<<place.SIMD
	d.Walker.SilentBarriers = spec.Field("silent_barriers").In(word)
	double := max(1, int64(1)<<spec.Field("double_rate").Of(word)/2)
	d.ops = opsOf(info.Generation, double, 1<<spec.Field("derate").Of(word))
}

func (d *Decoder) stamp(word uint64, time int64) {
	meaning, fields := d.scanner.stampMeaning(word), &d.scanner.stamp
	if step := int64(fields.value.Of(word)); meaning == longDelta && !d.isPossible(step) {
		d.scanner.Now -= step
		d.ImpossibleStep(d.scanner.Now)
	} else if meaning == longDelta && fields.lost.In(word) {
		d.afterLoss = true
		d.Event(time, record.EventPacketsLost)
	} else if ticks := fields.value.Of(word); meaning == realtimeSample && ticks != 0 {
		d.Batch.Realtime = append(d.Batch.Realtime, record.Realtime{Time: time, Ticks: ticks})
	}
}

// The engine is not silent for 2^busyStepBits cycles, about 0.1 s, while a traced wave runs,
// nor ever for 2^idleStepBits, about 6 minutes.
const busyStepBits, idleStepBits = 28, 40

func (d *Decoder) isPossible(step int64) bool {
	running := func(s slot) bool { return s.running != nil }
	return step < 1<<busyStepBits || step < 1<<idleStepBits && !slices.ContainsFunc(d.slots[:], running)
}

func (d *Decoder) register(word uint64) {
	queue := record.Queue{Engine: uint8(token.RDNARegEngine.Of(word)), Pipe: uint8(token.RDNARegPipe.Of(word))}
	number, value := token.RDNARegNumber.Of(word), uint32(token.RDNARegValue.Of(word))
	compute := token.RDNARegCompute.In(word)
	if number == token.RegUserdata && (!compute || d.Batch.Info.Generation == 10) {
		d.Userdata(queue, value)
	} else if compute {
		d.WriteRegister(queue, number, value)
	}
}

func (d *Decoder) shaderData(spec *token.Spec, word uint64, time int64) {
	if d.Batch.Info.Generation == 11 && spec.Field("void").In(word) {
		return
	}
	data := record.ShaderData{Time: time, Value: uint32(spec.Field("value").Of(word)), Place: d.data.of(word)}
	if spec.Kind == token.DataShort {
		data.Flags |= record.ShaderDataImmediate
	}
	if spec.Field("origin").In(word) {
		data.Flags |= record.ShaderDataFromTrap
	}
	d.Batch.ShaderData = append(d.Batch.ShaderData, data)
}

// The flags of a MISC token.
const (
	miscLostOrSample = 1 << 0
	miscRinse        = 1 << 1
	miscContextSave  = 1 << 3
)

// routineFlags returns the MISC flags that are reported only on request.
func routineFlags(generation int) uint64 {
	if generation == 10 {
		return miscRinse
	}
	return miscRinse | miscLostOrSample
}

var miscEvents = []struct {
	flag uint64
	kind record.EventKind
}{
	{miscLostOrSample, record.EventCounterSample},
	{miscRinse, record.EventCacheRinse},
	{miscContextSave, record.EventContextSave},
	{1 << 4, record.EventTraceStallBegin},
	{1 << 5, record.EventTraceStallEnd},
	{1 << 6, record.EventThrottleBegin},
	{1 << 7, record.EventThrottleEnd},
}

func (d *Decoder) misc(flags uint64, time int64) {
	if d.Batch.Info.Generation == 10 && flags&miscLostOrSample != 0 {
		flags &^= miscLostOrSample
		d.Event(time, record.EventPacketsLost)
	}
	flags &^= d.ignoredFlags
	for _, event := range miscEvents {
		if flags&event.flag != 0 {
			d.Event(time, event.kind)
		}
	}
	if flags&miscContextSave != 0 {
		for i := range d.slots {
			d.slots[i].running = nil
		}
	}
}

var eventKinds = map[uint64]record.EventKind{
	0x04: record.EventCacheFlush, 0x06: record.EventCacheFlush, 0x14: record.EventCacheFlush, 0x16: record.EventCacheFlush,
	0x07: record.EventComputeFlush, 0x28: record.EventBottomOfPipe, 0x36: record.EventTraceFlush,
}
