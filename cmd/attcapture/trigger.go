package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/display"
)

const triggerPollTime = 100 * time.Millisecond

// trigger is the signal or the file that begins tracing. The zero value is neither.
type trigger struct{ signal, file string }

func parseTrigger(text string) (trigger, error) {
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	switch {
	case name == "USR1" || name == "USR2":
		return trigger{signal: name}, nil
	case text == "" || strings.HasPrefix(text, "SIG") && text == strings.ToUpper(text):
		return trigger{}, errors.New("want SIGUSR1, SIGUSR2 or the path of a file")
	}
	return trigger{file: text}, nil
}

// command returns what a user can run to set the trigger off.
func (t trigger) command() string {
	if t.signal != "" {
		return fmt.Sprintf("kill -%s %d", t.signal, os.Getpid())
	}
	return "touch " + display.Safe(shellWord(t.file))
}

// touched returns when the file last changed, or the zero time if there is none. The
// file is never removed, so that one can serve the ranks on many hosts.
func (t trigger) touched() time.Time {
	if info, err := os.Stat(t.file); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// watchFile calls fire whenever the file has changed since the given time.
func (t trigger) watchFile(last time.Time, fire func(), stop <-chan struct{}) {
	for ticks := time.Tick(triggerPollTime); ; {
		select {
		case <-stop:
			return
		case <-ticks:
		}
		if now := t.touched(); !now.IsZero() && !now.Equal(last) {
			last = now
			fire()
		}
	}
}

// armTrigger returns the function that sets the trigger off. A file is watched until
// stop is closed, and counts if it is newer than touched.
func (a *app) armTrigger(session *capture.Session, touched time.Time, stop <-chan struct{}) (fire func()) {
	fire = func() {
		session.Trigger()
		fmt.Fprintf(a.stderr, "attcapture: triggered; traces go to %s as their kernels end\n", display.Safe(a.options.Folder))
	}
	if a.options.AwaitTrigger {
		fmt.Fprintf(a.stderr, "attcapture: to begin tracing, run: %s\n", a.trigger.command())
	}
	if a.trigger.file != "" {
		go a.trigger.watchFile(touched, fire, stop)
	}
	return fire
}
