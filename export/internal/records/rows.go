package records

import (
	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/export/internal/iterations"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func addPlace(row *table.Builder, p record.Place) *table.Builder {
	return row.Int(int64(p.SA)).Int(int64(p.CU)).Int(int64(p.SIMD)).Int(int64(p.Slot))
}

func (e *exporter) addKernelID(row *table.Builder, local record.KernelID) *table.Builder {
	return row.IntIf(local != 0, int64(e.ids.Kernel(local)))
}

func (e *exporter) addNanoseconds(row *table.Builder, time int64) *table.Builder {
	if e.clock == nil {
		return row.Null()
	}
	return row.Int(e.clock.At(time))
}

// addEngineRecords adds the records whose rows begin with dispatch, engine and
// time, and end with the stream and the time in nanoseconds.
func (e *exporter) addEngineRecords(s *att.Stream, b *record.Batch) {
	stream, now := int64(e.streamIDs[s]), int64(0)
	begin := func(which int, time int64) *table.Builder {
		now = time
		return e.tables[which].Int(int64(s.Dispatch.ID)).Int(int64(s.SE)).Int(time)
	}
	end := func(row *table.Builder) { e.addNanoseconds(row.Int(stream), now).End() }
	for _, o := range b.Occupancy {
		row := addPlace(begin(occupancy, o.Time), o.Place).Bool(o.Start)
		end(e.addKernelID(row, o.Kernel).Bool(o.Inferred).IntIf(o.Workgroup >= 0, int64(o.Workgroup)))
	}
	for _, d := range b.Dispatches {
		row := e.addKernelID(begin(dispatches, d.Time), d.Kernel)
		for _, size := range d.WorkgroupSize {
			row.Int(int64(size))
		}
		end(row.Int(int64(d.WaveSize)).Int(int64(d.VGPRs)).Int(int64(d.SGPRs)).Int(int64(d.LDSBytes)).Bool(d.Scratch))
	}
	for _, c := range b.Counters {
		row := begin(counters, c.Time).Int(int64(c.CU)).Int(int64(c.Bank))
		for _, value := range c.Values {
			row.Int(int64(value))
		}
		end(row)
	}
	for _, d := range b.ShaderData {
		end(addPlace(begin(shaderData, d.Time), d.Place).Int(int64(d.Flags)).Int(int64(d.Value)))
	}
	e.addRealtime(s, b.Realtime)
	e.addOtherSIMD(s, b.OtherSIMD)
	for _, event := range b.Events {
		end(begin(events, event.Time).Int(int64(event.Kind)))
	}
}

func (e *exporter) addWave(id int64, s *att.Stream, w *record.Wave) {
	row := addPlace(e.tables[waves].Int(id).Int(int64(s.Dispatch.ID)).Int(int64(s.SE)), w.Place).Int(w.Begin).Int(w.End)
	e.addKernelID(row, w.Kernel).Bool(w.Complete).IntIf(w.Workgroup >= 0, int64(w.Workgroup)).
		Int(int64(w.ContextSaves)).Int(int64(w.Mismatches)).Int(int64(e.streamIDs[s]))
	e.addNanoseconds(e.addNanoseconds(row, w.Begin), w.End).End()
}

func (e *exporter) addIteration(wave int64, d *att.Dispatch, it *iterations.Iteration) {
	row := e.tables[loopIterations].Int(wave).Int(int64(e.ids.CodeAt(walk.Locate(d, it.Header)))).Int(int64(it.Depth)).
		Int(it.Number).IntIf(it.Trip != 0, it.Trip).Int(it.Begin).Int(it.End - it.Begin).Int(it.Instructions).Bool(it.Complete)
	if e.clock == nil {
		row.Null().Null().End()
		return
	}
	begin := e.clock.At(it.Begin)
	row.Int(begin).Int(e.clock.At(it.End) - begin).End()
}

func (e *exporter) addStream(s *att.Stream, last *record.Batch) {
	d, info := s.Dispatch, last.Info
	read := info.Generation != 0
	row := e.tables[streams].Int(int64(e.streamIDs[s])).String(d.Process).Uint(d.Agent).Int(int64(d.ID)).Int(int64(s.SE)).
		String(s.Path).Int(s.Size).IntIf(read, int64(info.Generation)).StringOrNull(d.GPU().Chip).
		IntIf(read, int64(info.TracedSA)).IntIf(read, int64(info.TracedCU)).IntIf(read, int64(info.TracedSIMDs)).IntIf(read, last.Time).
		IntIf(info.RealtimeHz != 0, int64(info.RealtimeHz)).IntIf(info.CounterInterval != 0, info.CounterInterval).
		String(table.FormatVersion)
	if e.addNanoseconds(row, last.Time).StringOrNull(d.Host); d.Rank == nil {
		row.Null().End()
	} else {
		row.Int(int64(*d.Rank)).End()
	}
	for i, name := range d.CounterNames {
		e.tables[counterNames].Int(int64(d.ID)).Int(int64(s.SE)).Int(int64(i)).String(name).Int(int64(e.streamIDs[s])).End()
	}
}

func (e *exporter) addKernel(id int32, d *att.Dispatch, at walk.Location) {
	var function addresstable.Function
	var k addresstable.Kernel
	if at.Object != nil {
		function, _ = at.Object.Function(at.PC)
		k, _ = at.Object.Kernel(at.PC)
	}
	known := k.VGPRs != 0
	e.tables[kernels].Int(int64(id)).Uint(at.CodeObject).Uint(at.PC).String(d.KernelName(at.Address)).
		StringOrNull(function.Symbol).String(at.Process).
		IntIf(known, int64(k.VGPRs)).IntIf(known, int64(k.AGPRs)).IntIf(k.SGPRs != 0, int64(k.SGPRs)).
		IntIf(known, int64(k.LDSBytes)).IntIf(known, int64(k.ScratchBytes)).IntIf(k.WaveSize != 0, int64(k.WaveSize)).End()
}

func (e *exporter) addCode(id int32, at walk.Location, inst isa.Inst) {
	function, _ := at.Object.Function(at.PC)
	frames := at.Object.Frames(at.PC)
	var innermost addresstable.Frame
	if len(frames) > 0 {
		innermost = frames[0]
	}
	row := e.tables[code].Int(int64(id)).Uint(at.CodeObject).Uint(at.PC).String(at.Object.Text(at.PC)).String(inst.Mnemonic()).
		Int(int64(inst.Size)).StringOrNull(function.Name).StringOrNull(innermost.File).IntIf(innermost.Line != 0, int64(innermost.Line)).
		StringOrNull(inlinestack.Format(frames)).String(at.Process)
	facts := e.survey.Facts(at.Process, at.Object, record.Code{Address: at.Address, Inst: inst})
	if row.Int(int64(facts.Class)).Bool(facts.Wait); facts.Loop == nil {
		row.Null().Null()
	} else {
		at.PC = facts.Loop.HeaderPC
		header := e.ids.CodeAt(at)
		row.IntIf(header != 0, int64(header)).Int(int64(facts.Loop.Depth))
	}
	row.IntIf(facts.MatrixCycles != 0, facts.MatrixCycles).IntIf(facts.FLOPs != 0, facts.FLOPs).StringOrNull(facts.DataType).
		IntIf(facts.Bytes != 0, facts.Bytes).IntIf(facts.VectorFLOPs != 0, facts.VectorFLOPs).End()
}

func (e *exporter) addDiagnostics(list []att.Diagnostic) {
	for _, d := range list {
		dispatchID, engine, streamIndex := 0, 0, 0
		if d.Dispatch != nil {
			dispatchID = d.Dispatch.ID
		}
		if d.Stream != nil {
			engine, streamIndex = d.Stream.SE, int(e.streamIDs[d.Stream])
		}
		e.tables[diagnostics].IntIf(d.Dispatch != nil, int64(dispatchID)).IntIf(d.Stream != nil, int64(engine)).Int(int64(d.Severity)).
			String(string(d.Kind)).Int(d.Count).String(d.Message).String(d.Path).IntIf(d.Stream != nil, int64(streamIndex)).End()
	}
}
