package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sample is the cost of one run.
type sample struct {
	wall, cpu   float64 // seconds
	peakBytes   int64   // 0 if the system does not tell
	outputBytes int64
	// medianWall is set by best.
	medianWall float64
}

// trial runs something once.
type trial func() (sample, error)

type cores bool

const oneCore, allCores cores = true, false

// execute runs a whole process. Its standard output is discarded unless the caller has set it.
func execute(cmd *exec.Cmd, on cores) (sample, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	forgetPeakMemory()
	began := time.Now()
	err := start(cmd, on)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	return sample{
		wall: time.Since(began).Seconds(), cpu: (state.UserTime() + state.SystemTime()).Seconds(), peakBytes: peakMemory(state),
	}, nil
}

// attdecodeTrial runs attdecode on input. In arguments, the word IN becomes the input
// too, and OUT a scratch path.
//
// The output of a run is removed only just before the next. A virtual machine may hand
// memory that stays free back to its host, and getting it again can take several
// times as long as the export.
func (b *bench) attdecodeTrial(on cores, arguments, input string) trial {
	out := filepath.Join(b.outputs(), filepath.Base(input))
	return func() (sample, error) {
		args := append(strings.Fields(arguments), input)
		if i := slices.Index(args, "IN"); i >= 0 {
			args[i] = input
		}
		i := slices.Index(args, "OUT")
		if i < 0 {
			return execute(exec.Command(b.attdecode, args...), on)
		}
		args[i] = out
		if err := errors.Join(os.RemoveAll(out), os.MkdirAll(b.outputs(), 0o755)); err != nil {
			return sample{}, err
		}
		s, err := execute(exec.Command(b.attdecode, args...), on)
		s.outputBytes = sizeOf(out)
		return s, err
	}
}

// outputs is the folder of the trials' scratch paths.
func (b *bench) outputs() string { return filepath.Join(b.work, "out") }

func sizeOf(path string) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// writeTrial writes that many bytes to a file, and does nothing else.
func (b *bench) writeTrial(size int64) trial {
	path, block := filepath.Join(b.outputs(), fmt.Sprint(size)), bytes.Repeat([]byte{1}, 1<<20)
	return func() (sample, error) {
		if err := errors.Join(os.RemoveAll(path), os.MkdirAll(b.outputs(), 0o755)); err != nil {
			return sample{}, err
		}
		began := time.Now()
		err := writeFile(path, func(w *bufio.Writer) {
			for left := size; left > 0; left -= int64(len(block)) {
				_, _ = w.Write(block[:min(left, int64(len(block)))])
			}
		})
		elapsed := time.Since(began).Seconds()
		return sample{wall: elapsed, cpu: elapsed}, err
	}
}

// best runs the trials in turn, so that a change in the machine's load touches
// all alike. It returns the least time and the most memory of each.
func (b *bench) best(trials ...trial) ([]sample, error) {
	defer os.RemoveAll(b.outputs())
	best, walls := make([]sample, len(trials)), make([][]float64, len(trials))
	for run := range b.runs {
		for i, t := range trials {
			s, err := t()
			if err != nil {
				return nil, err
			}
			walls[i] = append(walls[i], s.wall)
			if run > 0 {
				s.wall, s.cpu, s.peakBytes = min(s.wall, best[i].wall), min(s.cpu, best[i].cpu), max(s.peakBytes, best[i].peakBytes)
			}
			slices.Sort(walls[i])
			s.medianWall = (walls[i][run/2] + walls[i][(run+1)/2]) / 2
			best[i] = s
		}
	}
	return best, nil
}

func (b *bench) seconds(s sample) float64 {
	if b.useCPUTime {
		return s.cpu
	}
	return s.wall
}

func (b *bench) time(s sample) string { return formatSeconds(b.seconds(s)) }

func (b *bench) ratio(slow, fast sample) string { return formatRatio(b.seconds(slow), b.seconds(fast)) }

func formatSeconds(seconds float64) string { return fmt.Sprintf("%.3f s", seconds) }

func formatRatio(slow, fast float64) string { return fmt.Sprintf("%.2f×", slow/fast) }

func (s sample) memory() string {
	if s.peakBytes == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MB", float64(s.peakBytes)/1e6)
}
