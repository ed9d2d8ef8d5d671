package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"

	"github.com/attkit/attkit/capture/internal/wire"
	"github.com/attkit/attkit/internal/manifest"
)

// aqlprofile's results for a trace that it still delivers.
const (
	statusFull  = 0x1008
	statusFault = 0x1016
)

// recording is a trace in progress.
type recording struct {
	lock  *os.File
	trace manifest.Trace
	slots []uint64 // of the kernels in trace.Dispatches
}

func (p *process) addDispatch(g *gpuAgent, words []uint64) error {
	slot := words[2]
	if slot >= uint64(len(p.kernels)) {
		return errors.New("dispatch of an unknown kernel")
	}
	k, r := p.kernels[slot], g.recording
	dispatch := manifest.Dispatch{
		ID: words[1], Kernel: kernelName(k.symbol), Symbol: k.symbol, CodeObject: k.object, Iteration: words[3],
		LDSBytes: uint32(words[10]), ScratchBytes: uint32(words[11]),
	}
	for i := range 3 {
		dispatch.Grid[i], dispatch.Workgroup[i] = uint32(words[4+i]), uint32(words[7+i])
	}
	r.slots = append(r.slots, slot)
	r.trace.Dispatches = append(r.trace.Dispatches, dispatch)
	r.trace.Dispatch = r.trace.Dispatches[0].ID
	r.trace.CodeObjects = append(r.trace.CodeObjects, words[12:]...)
	p.log.Info("dispatch", "gpu", g.GPUIndex, "id", dispatch.ID, "kernel", dispatch.Kernel,
		"grid", dispatch.Grid, "markers", len(words[12:]))
	if slot != 0 && !slices.Contains(r.trace.CodeObjects, k.object) {
		p.session.report(Problem{
			"aqlprofile made no marker for the code of " + shorten(dispatch.Kernel) + ", so AMD's tools cannot resolve it", reportRemedy,
		})
	}
	return nil
}

// meter counts the bytes that pass, and those of them that are zero.
type meter struct{ bytes, zeros uint64 }

func (m *meter) Write(data []byte) (int, error) {
	m.bytes += uint64(len(data))
	m.zeros += uint64(bytes.Count(data, []byte{0}))
	return len(data), nil
}

func (p *process) addStream(g *gpuAgent, engine uint64, data io.Reader) error {
	trace := &g.recording.trace
	if g.plan.engineMask>>engine&1 == 0 || len(trace.Dispatches) == 0 {
		return errors.New("unexpected stream")
	}
	var size meter
	name, err := p.output.addStream(trace, int(engine), io.TeeReader(data, &size))
	if err != nil {
		return p.saved(err)
	}
	trace.Streams = append(trace.Streams, manifest.Stream{
		Engine: int(engine), File: name, Bytes: size.bytes, Capacity: g.plan.capacity, Status: g.plan.statusOf(size),
	})
	return nil
}

// statusOf infers a stream's status from its size, which from gfx10 on is the only sign of
// a full buffer.
func (p *plan) statusOf(size meter) manifest.Status {
	switch {
	case size.bytes <= p.headerBytes():
		return manifest.Empty
	case size.bytes-p.headerBytes()+page < p.capacity:
		return manifest.OK
	case size.bytes-size.zeros < size.bytes/100:
		// On gfx11 the write pointer of an engine that never started reads as a full buffer.
		return manifest.Empty
	}
	return manifest.Full
}

// applyStatus marks the streams that the engines' status registers speak of.
// aqlprofile has only one result for them all.
func (p *plan) applyStatus(streams []manifest.Stream, result uint64, control []byte) {
	const trailer = 256
	recordSize := (len(control) - trailer) / max(1, p.engines)
	known := (recordSize == 16 || recordSize == 32) && len(control) == recordSize*p.engines+trailer
	faultBit, fullBit := p.arch.TraceUnit.FaultBit, p.arch.TraceUnit.FullBit
	for i := range streams {
		if !known {
			break
		}
		if register := binary.LittleEndian.Uint32(control[streams[i].Engine*recordSize:]); register&faultBit != 0 {
			streams[i].Status = manifest.Fault
		} else if register&fullBit != 0 {
			streams[i].Status = manifest.Full
		}
	}

	// If no engine accounts for the result, any might be the one.
	blame := map[uint64]manifest.Status{statusFault: manifest.Fault, statusFull: manifest.Full}[result]
	accounted := slices.ContainsFunc(streams, func(s manifest.Stream) bool {
		return s.Status == blame || blame == manifest.Full && s.Bytes >= s.Capacity
	})
	for i := range streams {
		if blame != "" && !accounted && (blame == manifest.Fault || streams[i].Status == manifest.OK) {
			streams[i].Status = blame
		}
	}
}

func (p *process) endTrace(g *gpuAgent, outcome, result uint64, control []byte) {
	r := g.recording
	g.recording = nil
	defer r.lock.Close()
	trace := r.trace
	p.log.Info("trace ended", "gpu", g.GPUIndex, "dispatch", trace.Dispatch, "outcome", outcome,
		"status", hex(result), "control", fmt.Sprintf("%x", control))
	if len(trace.Dispatches) == 0 {
		return
	}
	name := shorten(trace.Dispatches[0].Kernel)
	switch engines := bits.OnesCount32(g.plan.engineMask); {
	case outcome == wire.Abandoned:
		p.fail(Problem{
			fmt.Sprintf("the trace of %s is lost or incomplete: its process or queue ended first", name),
			"make the program wait for the kernel, or raise --watchdog if it runs long",
		})
	case len(trace.Streams) < engines && !p.troubled || result != 0 && result != statusFull && result != statusFault:
		p.fail(Problem{fmt.Sprintf("%d of %d streams of %s were saved (aqlprofile's status is %#x)",
			len(trace.Streams), engines, name, result), reportRemedy})
	case outcome == wire.CutShort:
		p.session.report(Problem{
			fmt.Sprintf("the trace that begins with %s ends after %s, as no more followed on its queue in time",
				name, plural(len(trace.Dispatches), "kernel")),
			"lower --consecutive-kernels",
		})
	}
	if len(trace.Streams) == 0 {
		return
	}
	g.plan.applyStatus(trace.Streams, result, control)
	for _, stream := range trace.Streams {
		p.log.Info("stream", "file", stream.File, "bytes", stream.Bytes, "status", stream.Status)
	}
	for i, slot := range r.slots {
		k, iteration := &p.kernels[slot], trace.Dispatches[i].Iteration
		k.traced++
		if k.selected &&
			slices.ContainsFunc(p.options.Iterations, func(r Range) bool { return r.First <= iteration && iteration <= r.Last }) {
			k.wanted++
		}
	}
	_ = p.saved(p.output.addTrace(trace))
}
