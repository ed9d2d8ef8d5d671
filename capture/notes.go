package capture

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/attkit/attkit/capture/internal/wire"
)

const reportRemedy = "run again with --verbose, and send us the log"

// fail reports a problem that costs traces.
func (p *process) fail(problem Problem) {
	p.troubled = true
	p.session.alert(problem)
}

// note reports an event that the tool sent.
func (p *process) note(kind, agent, value uint64, text string) {
	p.log.Info("note", "kind", kind, "agent", hex(agent), "value", hex(value), "text", text)
	g, where := p.gpus[agent], "the GPU"
	if g != nil {
		where = g.String()
	}
	switch kind {
	case wire.NoteReady:
		if g != nil {
			g.ready = true
		}
	case wire.NoteCall:
		if value != 0 {
			p.fail(Problem{fmt.Sprintf("the tool could not %s (HSA status %#x)", text, value), reportRemedy})
		}
	case wire.NoteUnsupportedRuntime:
		p.fail(Problem{"the program's HSA runtime, " + p.system.Runtime + ", has API tables that attcapture does not know",
			"use ROCm 7 or newer; if it is, update attcapture"})
	case wire.NoteReinitialized:
		p.fail(Problem{
			"the program shut HSA down and started it again, which aqlprofile does not survive, so nothing after that is traced",
			"call hsa_init once more at the start, so that the runtime stays up",
		})
	case wire.NoteAqlprofileUnloadable:
		p.fail(Problem{"aqlprofile cannot be loaded: " + text, aqlprofileRemedy(p.system.Runtime)})
	case wire.NoteAqlprofileUnreachable:
		p.fail(Problem{
			"the runtime cannot find " + aqlprofileName + ", without which aqlprofile would abort the program",
			"link that name to " + p.aqlprofile + " in " + filepath.Dir(p.system.Runtime),
		})
	case wire.NoteTwoRuntimes:
		p.fail(Problem{
			fmt.Sprintf("the program uses the HSA runtime %s, but aqlprofile would use %s and abort", p.system.Runtime, text),
			"make the program use the second, or give --aqlprofile a library that was built for the first",
		})
	case wire.NoteAqlprofileRefused:
		p.fail(p.refusal(where, value, text))
	case wire.NoteCooperativeQueue:
		p.session.report(Problem{"kernels on cooperative queues are neither traced nor counted", "launch the kernel in the ordinary way"})
	case wire.NoteUnknownQueue:
		p.fail(Problem{fmt.Sprintf("a queue was requested in an unknown format (version %d), "+
			"so its kernels are neither traced nor counted", value), "update attcapture"})
	default:
		if g != nil && value < uint64(len(p.kernels)) {
			p.noteStall(kind, g, value)
		}
	}
}

// noteStall reports a wait that has outlasted the watchdog.
func (p *process) noteStall(kind uint64, g *gpuAgent, slot uint64) {
	if kind == wire.NoteSlowCopy && g.recording != nil && len(g.recording.slots) > 0 {
		slot = g.recording.slots[0]
	}
	name, limit := shorten(kernelName(p.kernels[slot].symbol)), p.options.Watchdog
	const heldBack = "if it waits for another kernel, that one may be held back: " +
		"leave it out with --exclude, and avoid --serialize-all; if it is just slow, raise --watchdog"
	const hungGPU = "see `sudo dmesg | grep -i amdgpu` for a hung GPU; or " + reportRemedy
	switch kind {
	case wire.NoteStuck:
		p.session.alert(Problem{fmt.Sprintf("%s has kept %s for more than %v", name, g, limit), heldBack})
	case wire.NoteNotBegun:
		p.session.warnNow(Problem{fmt.Sprintf("%s has not begun on %s after %v, as its queue is busy or waiting", name, g, limit), heldBack})
	case wire.NoteLockedOut:
		p.session.warnNow(Problem{
			fmt.Sprintf("%s has waited %v for another process's trace on %s to end", name, limit, g),
			"if the two processes wait for each other, trace only one, with --ranks or --gpu",
		})
	case wire.NoteSlowSetup:
		p.session.warnNow(Problem{fmt.Sprintf("%s has not started or stopped a trace after %v", g, limit), hungGPU})
	case wire.NoteSlowCopy:
		p.session.warnNow(Problem{fmt.Sprintf("the trace of %s has not been copied from %s after %v", name, g, limit), hungGPU})
	}
}

func (p *process) refusal(where string, status uint64, reason string) Problem {
	const invalidArgument, outOfResources = 0x1001, 0x1008
	problem := Problem{
		strings.TrimSuffix(fmt.Sprintf("aqlprofile cannot set up tracing on %s (status %#x): %s",
			where, status, strings.TrimSpace(reason)), ": "),
		"use an aqlprofile that supports this GPU; or " + reportRemedy,
	}
	if status == outOfResources {
		problem.Remedy = "lower --buffer-size, which must fit into the GPU's free memory"
	} else if status == invalidArgument && p.options.BufferBytes >= 4<<30 {
		problem.Remedy = "keep --buffer-size under 4G, which is all that the aqlprofile of ROCm 7.0 takes"
	}
	return problem
}
