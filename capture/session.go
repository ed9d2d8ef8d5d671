package capture

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/attkit/attkit/capture/internal/kfd"
	"github.com/attkit/attkit/internal/buildinfo"
)

// Session is a running program and the capture of its traces.
type Session struct {
	options   Options
	log       *slog.Logger
	cmd       *exec.Cmd
	machine   *machine
	gpus      []kfd.GPU
	workspace *workspace
	clocks    clocks
	ownFolder bool // the session created the output folder
	accepting sync.WaitGroup
	serving   sync.WaitGroup

	mutex     sync.Mutex
	processes []*process
	problems  []Problem
	notes     []string
	triggers  uint64
}

// Start checks the machine and starts cmd, with the variables added to its
// environment that make it and its descendants load the tool library. Call
// [Session.Wait] in place of cmd.Wait.
//
// If the machine cannot trace as asked, the error is a [Problem].
func Start(cmd *exec.Cmd, options Options) (*Session, error) {
	s, err := newSession(cmd, options)
	if err != nil {
		return nil, err
	}
	if !options.CountOnly {
		if err := s.checkGPUs(); err != nil {
			return nil, err
		}
		s.ownFolder, err = prepareFolder(options.Folder)
		if err != nil {
			return nil, err
		}
	}
	if err := s.start(nil); err != nil {
		s.removeUnusedFolder()
		return nil, err
	}
	return s, nil
}

func newSession(cmd *exec.Cmd, options Options) (*Session, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	s := &Session{options: options, log: options.Log, cmd: cmd, machine: newMachine(cmd.Environ())}
	s.clocks.machine, s.clocks.leave = s.machine, options.LeaveClock
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.log.Info("attcapture", "version", buildinfo.Version(), "command", cmd.Args)
	var checks []Check
	s.gpus, checks = s.machine.checkAccess()
	environment := s.machine.checkEnvironment()
	checks = append(checks, environment...)
	for _, check := range checks {
		s.log.Info("check", "name", check.Name, "status", check.Status, "detail", check.Detail)
	}
	if err := firstFailure(checks); err != nil {
		return nil, err
	}
	for _, check := range environment {
		s.report(check.problem())
	}
	return s, nil
}

// checkGPUs refuses what is sure to fail, sooner than the program would show it.
func (s *Session) checkGPUs() (err error) {
	if path := s.options.Aqlprofile; path != "" {
		if err := checkAqlprofile(path); err != nil {
			return err
		}
	}
	if len(s.options.GPUs) > 0 && slices.Max(s.options.GPUs) >= len(s.gpus) {
		return Problem{
			fmt.Sprintf("there is no GPU %d, as the machine has %s", slices.Max(s.options.GPUs), plural(len(s.gpus), "GPU")),
			"give --gpu an index from `attcapture agents`",
		}
	}
	for _, gpu := range s.gpus {
		_, err = s.options.planFor(gpu.Name, gpu.Engines)
		if err == nil || s.machine.getenv(overrideVariable) != "" {
			return nil
		}
	}
	return err
}

// start runs the program, with the variables that extra returns, if it is not nil.
func (s *Session) start(extra func(*workspace) []string) (err error) {
	s.workspace, err = newWorkspace(s.options.CompileTool)
	if err != nil {
		return err
	}
	s.cmd.Env = slices.Concat(s.machine.environment, s.workspace.environment(s.machine))
	if s.options.SelectedRegions {
		s.cmd.Env = append(s.cmd.Env, s.workspace.roctxEnvironment(s.machine)...)
	}
	if extra != nil {
		s.cmd.Env = append(s.cmd.Env, extra(s.workspace)...)
	}
	for _, entry := range s.cmd.Environ() {
		for _, prefix := range []string{"HSA_", "ROCR_", "ROCM_", "HIP_", "LD_", "ATTCAPTURE_"} {
			if strings.HasPrefix(entry, prefix) {
				s.log.Info("environment", "variable", entry)
			}
		}
	}
	if err := s.cmd.Start(); err != nil {
		s.workspace.remove()
		return err
	}
	s.accepting.Go(s.accept)
	return nil
}

func (s *Session) accept() {
	for {
		conn, err := s.workspace.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, most likely; the process waits meanwhile
			s.alert(Problem{"a process cannot be served: " + err.Error(), "raise the limit on open files with `ulimit -n`"})
			time.Sleep(100 * time.Millisecond)
			continue
		}
		p := newProcess(s, socketPeer{conn})
		s.mutex.Lock()
		s.processes = append(s.processes, p)
		s.mutex.Unlock()
		s.serving.Go(p.serve)
	}
}

// Trigger begins tracing in a session with [Options.AwaitTrigger]. After each call,
// [Options.Iterations] counts every kernel's launches from 1 again.
func (s *Session) Trigger() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.triggers++
	s.log.Info("trigger", "number", s.triggers)
	for _, p := range s.processes {
		if p.counters != nil {
			_ = p.tellTriggers() // it may have ended
		}
	}
}

// Wait waits for the program to end. The error is that of cmd.Wait, and there
// is a result even then. Descendants that are still running go on untraced.
func (s *Session) Wait() (*Result, error) {
	err := s.wait()
	s.removeUnusedFolder()
	return s.result(), err
}

func (s *Session) wait() error {
	err := s.cmd.Wait()
	s.workspace.listener.Close()
	s.accepting.Wait()
	for _, p := range s.processes {
		_ = p.peer.CloseRead() // what was sent can still be read
	}
	s.serving.Wait()
	s.clocks.release()
	s.workspace.remove()
	return err
}

func (s *Session) removeUnusedFolder() {
	if s.ownFolder {
		os.Remove(s.options.Folder) // fails unless it is empty
	}
}

// report adds a problem to the result, and tells whether it is new.
func (s *Session) report(problem Problem) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if slices.Contains(s.problems, problem) {
		return false
	}
	s.log.Warn(problem.Cause)
	s.problems = append(s.problems, problem)
	return true
}

// alert reports a problem that the user may not want to wait until the end for.
func (s *Session) alert(problem Problem) {
	if s.report(problem) && s.options.OnProblem != nil {
		s.options.OnProblem(problem)
	}
}

// warnNow tells of a wait that may yet end well, and so stays out of the result.
func (s *Session) warnNow(problem Problem) {
	s.log.Warn(problem.Cause)
	if s.options.OnProblem != nil {
		s.options.OnProblem(problem)
	}
}

// mention adds a note to the result.
func (s *Session) mention(note string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Contains(s.notes, note) {
		s.log.Info(note)
		s.notes = append(s.notes, note)
	}
}
