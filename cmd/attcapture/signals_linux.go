package main

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// catchSignals leaves ignored signals ignored, so that under nohup the program
// inherits them that way. The trigger is a name such as USR1, or empty.
func catchSignals(trigger string) chan os.Signal {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM} {
		if !signal.Ignored(s) || s == unix.SignalNum("SIG"+trigger) {
			signal.Notify(signals, s)
		}
	}
	// A closed pipe must not keep attcapture from saving traces.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return signals
}

// forwardSignals passes on all but the trigger, and what a terminal has sent to the
// program too: many take a second Ctrl-C as an order to quit without cleaning up.
func forwardSignals(signals chan os.Signal, program *os.Process, trigger string, fire func()) (stop func()) {
	go func() {
		for s := range signals {
			if s == unix.SignalNum("SIG"+trigger) {
				fire()
			} else if fromKeyboard := (s == unix.SIGINT || s == unix.SIGQUIT) && isInForeground(program.Pid); !fromKeyboard {
				_ = program.Signal(s) // it may have ended
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

func isInForeground(pid int) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	group, _ := unix.Getpgid(pid)
	return err == nil && int(foreground) == group
}

func exitStatus(state *os.ProcessState) (int, os.Signal) {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), status.Signal()
	}
	return state.ExitCode(), nil
}

// dieOf ends attcapture the way the program ended. Go's own handler would print
// a stack trace for some signals and ignore others, so it is taken out first.
func dieOf(s os.Signal) {
	number := s.(syscall.Signal)
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // keep the program's core dump the only one
	var defaultAction [4]uint64
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), number)
}
