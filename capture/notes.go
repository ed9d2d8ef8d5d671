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
			"use ROCm 7; if it is newer, update attcapture"})
	case wire.NoteReinitialized:
		p.fail(Problem{
			"the program shut HSA down and started it again, which aqlprofile does not survive, so nothing after that is traced",
			"call hsa_init once more at the start, so that the runtime stays up",
		})
	case wire.NoteAqlprofileUnloadable:
		p.fail(Problem{"aqlprofile cannot be loaded: " + text, aqlprofileRemedy})
	case wire.NoteAqlprofileUnreachable:
		p.fail(Problem{
			"the runtime cannot find " + aqlprofileName + ", without which aqlprofile would abort the program",
			"keep LD_LIBRARY_PATH as attcapture sets it, or link that name to " + p.aqlprofile + " in " + filepath.Dir(p.system.Runtime),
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
	case wire.NoteStuck:
		if value < uint64(len(p.kernels)) {
			p.session.alert(Problem{
				fmt.Sprintf("%s has kept %s for more than %v", shorten(kernelName(p.kernels[value].symbol)), where, p.options.Watchdog),
				"if it waits for another kernel, that one may be held back: " +
					"leave it out with --exclude, and avoid --serialize-all; if it is just slow, raise --watchdog",
			})
		}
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
