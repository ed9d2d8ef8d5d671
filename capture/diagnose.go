package capture

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Check is one finding of [Diagnose].
type Check struct {
	Name   string      `json:"name"`
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail"`
	Remedy string      `json:"remedy"` // empty if the check passed
}

// CheckStatus is the outcome of a [Check].
type CheckStatus string

// The outcomes of a check.
const (
	Passed CheckStatus = "ok"
	Warned CheckStatus = "warning" // tracing may work
	Failed CheckStatus = "failed"  // tracing cannot work
)

func passed(name, detail string) Check    { return Check{name, Passed, detail, ""} }
func warned(name string, p Problem) Check { return Check{name, Warned, p.Cause, p.Remedy} }
func failed(name string, p Problem) Check { return Check{name, Failed, p.Cause, p.Remedy} }

func (c Check) problem() Problem { return Problem{c.Detail, c.Remedy} }

func firstFailure(checks []Check) error {
	for _, check := range checks {
		if check.Status == Failed {
			return check.problem()
		}
	}
	return nil
}

// Inspect starts the installed HSA runtime in another process and returns what
// it sees. Of the options it heeds CompileTool and Log.
func Inspect(ctx context.Context, options Options) (*System, error) {
	options.CountOnly = true
	p, err := probe(ctx, options)
	if err != nil {
		return nil, err
	}
	if p.troubled {
		return nil, p.session.problems[len(p.session.problems)-1]
	}
	return &p.system, nil
}

// Diagnose checks the driver, access to its devices, the runtime, aqlprofile
// and the power state. It leaves out the checks that an earlier failure makes
// pointless. Of the options it heeds Aqlprofile, CompileTool, LeaveClock and Log.
func Diagnose(ctx context.Context, options Options) []Check {
	m := newMachine(os.Environ())
	gpus, checks := m.checkAccess()
	checks = append(checks, m.checkEnvironment()...)
	if firstFailure(checks) != nil {
		return checks
	}
	clocks := clocks{machine: m, leave: options.LeaveClock}
	for _, gpu := range gpus {
		if check, _ := clocks.steady(gpu); check.Name != "" {
			checks = append(checks, check)
		}
	}
	clocks.release()

	trial := DefaultOptions()
	trial.Aqlprofile, trial.CompileTool, trial.Log = options.Aqlprofile, options.CompileTool, options.Log
	trial.BufferBytes, trial.LeaveClock = 1<<20, options.LeaveClock
	p, err := probe(ctx, trial)
	if err != nil {
		return append(checks, failed("runtime", asProblem(err)))
	}
	return append(checks, p.checkLibraries(checks)...)
}

// TraceTestKernel traces a kernel on each selected GPU, without any program of the
// caller's. It loads the first of the code objects that the GPU takes, and launches
// its kernel "selftest", which has no arguments, with 4096 workgroups of 256
// work-items. The paths must hold no colon.
func TraceTestKernel(ctx context.Context, options Options, codeObjects ...string) (*Result, error) {
	if _, err := prepareFolder(options.Folder); err != nil {
		return nil, err
	}
	p, err := probe(ctx, options, selfTestVariable+"="+strings.Join(codeObjects, ":"))
	if err != nil {
		return nil, err
	}
	return p.session.result(), nil
}

// checkLibraries checks what a probe found, without repeating the earlier checks.
func (p *process) checkLibraries(earlier []Check) (checks []Check) {
	if p.system.HSAVersion != "" {
		checks = append(checks, passed("runtime", fmt.Sprintf("%s, HSA %s, AMD extensions %s",
			describeLibrary(p.system.Runtime), p.system.HSAVersion, p.system.ExtensionVersion)))
		if p.system.gpuCount() == 0 {
			return append(checks, failed("tracing", Problem{
				"the runtime lists no GPU", "check ROCR_VISIBLE_DEVICES, and that this ROCm release supports the GPU",
			}))
		}
		if p.aqlprofileErr != nil {
			return append(checks, failed("aqlprofile", asProblem(p.aqlprofileErr)))
		}
		checks = append(checks, passed("aqlprofile", describeLibrary(p.aqlprofile)))
	}
	trouble := failed
	for _, agent := range p.system.Agents {
		if g := p.gpus[agent.handle]; g != nil && g.ready {
			checks = append(checks, passed("tracing", "aqlprofile accepts "+g.String()))
			trouble = warned // about some other GPU
		}
	}
	for _, problem := range p.session.problems {
		if !slices.ContainsFunc(earlier, func(c Check) bool { return c.problem() == problem }) {
			checks = append(checks, trouble("tracing", problem))
		}
	}
	return checks
}

// probe preloads the tool library into a shell, where it starts the runtime,
// prepares each GPU and exits. A program without cgo cannot load libraries itself.
func probe(ctx context.Context, options Options, variables ...string) (*process, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "echo /bin/sh does not load shared libraries >&2; exit 1")
	cmd.Stderr = &complaint
	s, err := newSession(cmd, options)
	if err != nil {
		return nil, err
	}
	runtimePath := s.machine.findRuntime(ctx)
	err = s.start(func(w *workspace) []string {
		return append(variables, probeVariable+"="+runtimePath, s.machine.prepend("LD_PRELOAD", w.library, ":"))
	})
	if err != nil {
		return nil, err
	}
	if err := s.wait(); err != nil || len(s.processes) == 0 {
		reason := strings.TrimSpace(complaint.String())
		if err != nil {
			reason = cmp.Or(reason, err.Error())
		}
		if len(s.processes) > 0 && s.processes[0].system.gpuCount() > 0 {
			return nil, Problem{fmt.Sprintf("the process that ran the HSA runtime %s failed: %s", runtimePath, reason), reportRemedy}
		}
		return nil, Problem{
			fmt.Sprintf("the HSA runtime %s did not start: %s", runtimePath, cmp.Or(reason, "it did not load the tool library")),
			"install ROCm 7 or newer, set ROCM_PATH to where it is, or activate the Python environment that has its wheels",
		}
	}
	return s.processes[0], nil
}
