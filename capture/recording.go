package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"
	"time"

	"github.com/attkit/attkit/capture/internal/wire"
	"github.com/attkit/attkit/internal/manifest"
)

// recording is a trace in progress.
type recording struct {
	lock   *os.File
	plan   *plan
	spare  bool // traced only because an earlier launch missed
	trace  manifest.Trace
	slots  []uint64 // of the kernels in trace.Dispatches
	picked uint64   // how many of those the options picked
	sizes  []meter  // of trace.Streams
}

func (p *process) addDispatch(g *gpuAgent, words []uint64, arguments []byte) error {
	slot := words[2]
	if slot >= uint64(len(p.kernels)) {
		return errors.New("dispatch of an unknown kernel")
	}
	k, r := p.kernels[slot], g.recording
	dispatch := manifest.Dispatch{
		ID: words[1], Kernel: kernelName(k.symbol), Symbol: k.symbol, CodeObject: k.object, Iteration: words[3],
		LDSBytes: uint32(words[11]), ScratchBytes: uint32(words[12]), Arguments: manifest.Bytes(arguments),
	}
	for i := range 3 {
		dispatch.Grid[i], dispatch.Workgroup[i] = uint32(words[5+i]), uint32(words[8+i])
	}
	// The queues of a region report as their kernels end, and the list is in order of launch.
	at, _ := slices.BinarySearchFunc(r.trace.Dispatches, dispatch.ID, func(d manifest.Dispatch, id uint64) int { return cmp.Compare(d.ID, id) })
	r.slots, r.trace.Dispatches = slices.Insert(r.slots, at, slot), slices.Insert(r.trace.Dispatches, at, dispatch)
	r.picked += words[4]
	r.trace.Dispatch = r.trace.Dispatches[0].ID
	announced := words[wire.DispatchWords:]
	if len(announced) > 0 { // each queue of a region announces them all
		r.trace.CodeObjects = slices.Compact(slices.Sorted(slices.Values(append(r.trace.CodeObjects, announced...))))
	}
	p.log.Info("dispatch", "gpu", g.GPUIndex, "id", dispatch.ID, "kernel", dispatch.Kernel,
		"grid", dispatch.Grid, "markers", len(announced))
	if slot != 0 && !slices.Contains(r.trace.CodeObjects, k.object) {
		p.session.report(Problem{
			"aqlprofile made no marker for the code of " + shorten(dispatch.Kernel) + ", so AMD's tools cannot resolve it", reportRemedy,
		})
	}
	return nil
}

func (p *process) addStream(g *gpuAgent, engine uint64, data io.Reader) error {
	r, trace := g.recording, &g.recording.trace
	if r.plan.engineMask>>engine&1 == 0 || len(trace.Dispatches) == 0 {
		return errors.New("unexpected stream")
	}
	var size meter
	name, err := p.output.addStream(trace, int(engine), io.TeeReader(data, &size))
	if err != nil {
		return p.saved(err)
	}
	trace.Streams = append(trace.Streams, manifest.Stream{Engine: int(engine), File: name, Bytes: size.bytes})
	r.sizes = append(r.sizes, size)
	return nil
}

// endTrace returns the reply to End.
func (p *process) endTrace(g *gpuAgent, outcome, result uint64, control []byte) (reply []uint64) {
	r := g.recording
	g.recording = nil
	defer r.lock.Close()
	trace := r.trace
	p.log.Info("trace ended", "gpu", g.GPUIndex, "dispatch", trace.Dispatch, "outcome", outcome,
		"status", hex(result), "control", fmt.Sprintf("%x", control))
	if len(trace.Dispatches) == 0 {
		return nil
	}
	name := shorten(trace.Dispatches[0].Kernel)
	switch engines := bits.OnesCount32(r.plan.engineMask); {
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
		return nil
	}
	r.plan.applyStatus(trace.Streams, r.sizes, result, control)
	for _, stream := range trace.Streams {
		p.log.Info("stream", "file", stream.File, "bytes", stream.Bytes, "status", stream.Status)
	}
	for _, slot := range r.slots {
		p.kernels[slot].traced++
	}
	p.savedPicks += r.picked
	p.saveTrace(trace)

	public := p.publicTrace(trace)
	if p.options.aimsAgain() && outcome == wire.Complete {
		reply, public.Missed = p.review(g, r, public)
	}
	if r.plan != g.plan {
		p.aimed = append(p.aimed, fmt.Sprintf("launch %d of %s, on %s", trace.Dispatches[0].Iteration, name, r.plan.target()))
	}
	p.traces = append(p.traces, public)
	return reply
}

// saveTrace sees to it that the manifest soon lists the trace, since a server may
// run on for days without another.
func (p *process) saveTrace(trace manifest.Trace) {
	_ = p.saved(p.output.addTrace(trace))
	if !p.output.unsaved || p.saveLater != nil {
		return
	}
	p.saveLater = time.AfterFunc(time.Until(p.output.nextSave)+time.Second, func() {
		p.busy.Lock()
		defer p.busy.Unlock()
		if p.saveLater = nil; p.output.unsaved {
			_ = p.saved(p.output.saveManifest())
		}
	})
}
