package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/attkit/attkit/capture"
)

// trace runs the program and reports on it.
func (a *app) trace(args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, a.stdout, a.stderr
	if a.json {
		cmd.Stdout = a.stderr
	}
	alerts := &alerter{app: a}
	a.options.OnProblem = alerts.alert

	a.options.Review = a.review

	signals, touched := catchSignals(a.trigger.signal), a.trigger.touched()
	session, err := capture.Start(cmd, a.options)
	if err != nil {
		a.fail(startStatus(err), err)
		return
	}
	ended := make(chan struct{})
	stopForwarding := forwardSignals(signals, cmd.Process, a.trigger.signal, a.armTrigger(session, touched, ended))
	result, err := session.Wait()
	close(ended)
	stopForwarding()
	alerts.stop()
	if cmd.ProcessState == nil {
		a.fail(exitFailure, err)
		return
	}
	a.status, a.signal = exitStatus(cmd.ProcessState)

	if !cmd.ProcessState.Success() {
		fmt.Fprintf(a.stderr, "attcapture: the program ended with %v\n", cmd.ProcessState)
	}
	if a.options.CountOnly {
		a.printKernels(result.Kernels)
		a.printWarnings(result.Problems)
	} else {
		a.printSummary(result)
	}
}

// startStatus follows the shell's convention.
func startStatus(err error) int {
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return exitNotFound
	case errors.As(err, new(capture.Problem)):
		return exitFailure
	}
	return exitNotExecutable
}

// alerter prints problems while the program runs. It holds each back for a
// moment, since the summary of a short run would repeat it at once.
type alerter struct {
	app     *app
	mutex   sync.Mutex
	stopped bool
}

func (l *alerter) alert(problem capture.Problem) {
	time.AfterFunc(time.Second, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if !l.stopped {
			l.app.printProblem("warning", problem)
		}
	})
}

func (l *alerter) stop() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stopped = true
}
