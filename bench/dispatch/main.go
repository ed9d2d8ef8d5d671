// Command dispatch measures what attcapture adds to a kernel launch that it does
// not trace. It needs what .ci/capture-setup installs, and clang-22.
//
//	go run ./bench/dispatch
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

// Each program reports its best round, and the best of so many runs counts.
const runs = 5

func main() {
	dir, err := os.MkdirTemp("", "dispatch")
	if err == nil {
		err = errors.Join(measure(dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(dir string) error {
	kit, err := simgpu.NewKit(dir)
	if err != nil {
		return err
	}
	machine, err := kit.NewMachine(simgpu.Config{})
	if err != nil {
		return err
	}
	defer machine.Close()
	app, errApp := kit.App()
	kernels, errKernels := kit.Kernels("gfx942")
	tables, unbound, errTables := kit.Tables()
	if err := errors.Join(errApp, errKernels, errTables); err != nil {
		return err
	}

	// Every kernel is selected and no launch is in range: the longest untraced path.
	options := capture.DefaultOptions()
	options.Folder = filepath.Join(dir, "out")
	options.Iterations = []capture.Range{{First: math.MaxUint64, Last: math.MaxUint64}}
	options.BufferBytes = 1 << 20
	onTables := options
	onTables.Aqlprofile = unbound

	launches := []string{app, "init", "load", kernels, "queue", "4096", "time", simgpu.Fill, "10"}
	var times []float64
	for _, c := range []struct {
		name    string
		command []string
		options *capture.Options
	}{
		{"launch on the real runtime, without attcapture", launches, nil},
		{"launch on the real runtime, with attcapture", launches, &options},
		{"the tool's handler alone, 1 kernel", []string{tables, "time", "1"}, &onTables},
		{"the tool's handler alone, 20000 kernels in turn", []string{tables, "time", "20000"}, &onTables},
	} {
		best := math.Inf(1)
		for range runs {
			nanoseconds, err := run(c.command, machine.Environment, c.options)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			best = min(best, nanoseconds)
		}
		times = append(times, best)
		fmt.Printf("%6.1f ns  %s\n", best, c.name)
	}
	fmt.Printf("%6.1f ns  added to a launch, the runtime's interception included\n", times[1]-times[0])
	return nil
}

// run returns the number that a program prints last.
func run(command, environment []string, options *capture.Options) (float64, error) {
	var output bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = environment, &output, os.Stderr
	if options == nil {
		if err := cmd.Run(); err != nil {
			return 0, err
		}
	} else if err := runCaptured(cmd, *options); err != nil {
		return 0, err
	}
	text := strings.TrimSpace(output.String())
	return strconv.ParseFloat(text[strings.LastIndex(text, "\n")+1:], 64)
}

func runCaptured(cmd *exec.Cmd, options capture.Options) error {
	session, err := capture.Start(cmd, options)
	if err != nil {
		return err
	}
	result, err := session.Wait()
	if err == nil && len(result.Kernels) == 0 {
		return errors.New("no launch passed through the tool")
	}
	return err
}
