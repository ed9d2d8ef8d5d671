// Noskip reads the output of "go test -json", prints it much as "go test" would,
// and fails if a test failed or skipped for a reason that is not allowed.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	var allowed []*regexp.Regexp
	flag.Func("allow", "allow skips whose reason matches `regexp` (repeatable)", func(text string) error {
		pattern, err := regexp.Compile(text)
		allowed = append(allowed, pattern)
		return err
	})
	flag.Parse()
	if err := check(os.Stdin, os.Stdout, allowed); err != nil {
		log.Fatal(err)
	}
}

// An event is a line of go test -json.
type event struct{ Action, Package, Test, Output string }

// A tally follows one run.
type tally struct {
	out     io.Writer
	allowed []*regexp.Regexp
	// running has what each unfinished test has printed, by package and name.
	running map[[2]string][]string
	// skipped counts the allowed skips by reason.
	skipped                   map[string]int
	passed, failed, forbidden int
}

func check(in io.Reader, out io.Writer, allowed []*regexp.Regexp) error {
	t := tally{out: out, allowed: allowed, running: map[[2]string][]string{}, skipped: map[string]int{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Output: lines.Text() + "\n"}
		}
		t.add(e)
	}
	for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
		fmt.Fprintf(out, "skipped %d: %s\n", t.skipped[reason], reason)
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case t.failed > 0:
		return fmt.Errorf("failed tests and packages: %d", t.failed)
	case t.forbidden > 0:
		return fmt.Errorf("tests that skipped, but should have run: %d", t.forbidden)
	case t.passed == 0:
		return errors.New("no test ran")
	}
	return nil
}

func (t *tally) add(e event) {
	if e.Action == "fail" {
		t.failed++
	}
	if e.Test == "" {
		t.addForPackage(e)
		return
	}
	key := [2]string{e.Package, e.Test}
	switch e.Action {
	case "pass":
		t.passed++
	case "fail":
		fmt.Fprint(t.out, strings.Join(t.running[key], ""))
	case "skip":
		t.addSkip(e, reasonIn(t.running[key]))
	default:
		t.running[key] = append(t.running[key], e.Output)
		return
	}
	delete(t.running, key)
}

func (t *tally) addForPackage(e event) {
	if e.Output != "PASS\n" {
		fmt.Fprint(t.out, e.Output)
	}
	if e.Action != "fail" {
		return
	}
	// A crash or a timeout is reported as the output of a test that never ends.
	for key, printed := range t.running {
		if key[0] == e.Package {
			fmt.Fprint(t.out, strings.Join(printed, ""))
		}
	}
}

func (t *tally) addSkip(e event, reason string) {
	if slices.ContainsFunc(t.allowed, func(pattern *regexp.Regexp) bool { return pattern.MatchString(reason) }) {
		t.skipped[reason]++
		return
	}
	t.forbidden++
	fmt.Fprintf(t.out, "--- SKIP: %s %s: %s\n", e.Package, e.Test, reason)
}

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// reasonIn returns the last message that a test logged, which is that of Skip.
func reasonIn(printed []string) string {
	for _, line := range slices.Backward(printed) {
		if match := logLine.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return "no reason given"
}
