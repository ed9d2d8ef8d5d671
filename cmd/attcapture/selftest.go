package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/cmd/attcapture/internal/selftest"
	"github.com/attkit/attkit/internal/buildinfo"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/staging"
)

const sendRemedy = "send us the file that this command writes"

func (a *app) selfTestCommand() *cobra.Command {
	var output string
	cmd := command("selftest", "Trace a small built-in kernel, check the result, and write one file to send", func(ctx context.Context) {
		output = cmp.Or(output, time.Now().Format("attcapture-selftest-20060102-150405.zip"))
		if err := a.selfTest(ctx, output); err != nil {
			a.fail(exitFailure, err)
		}
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` (default attcapture-selftest-DATE-TIME.zip)")
	cmd.Flags().IntSliceVar(&a.options.GPUs, "gpu", nil, "test only the GPUs with these `INDEXES` (default all)")
	return cmd
}

func (a *app) selfTest(ctx context.Context, output string) error {
	dir, err := os.MkdirTemp("", "attcapture-selftest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	sent := filepath.Join(dir, "sent")
	var log, report bytes.Buffer
	var logTo io.Writer = &log
	if a.verbose {
		logTo = io.MultiWriter(&log, a.stderr)
	}
	options := a.options
	options.Log, options.Review = slog.New(slog.NewTextHandler(logTo, nil)), a.review
	alerts := &alerter{app: a}
	options.OnProblem = alerts.alert
	options.Folder, options.BufferBytes = filepath.Join(sent, "trace"), 64<<20

	checks := capture.Diagnose(ctx, options)
	if !anyFailed(checks) {
		checks = append(checks, traceTestKernel(ctx, options, dir)...)
	}
	alerts.stop()
	a.printChecks(checks)

	fmt.Fprintf(&report, "attcapture %s\n\n", buildinfo.Version())
	printCheckTable(&report, checks)
	err = errors.Join(os.MkdirAll(sent, 0o700),
		os.WriteFile(filepath.Join(sent, "report.txt"), report.Bytes(), 0o644), os.WriteFile(filepath.Join(sent, "log.txt"), log.Bytes(), 0o644))
	if err != nil {
		return err
	}
	err = staging.WriteFile(output, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		return errors.Join(archive.AddFS(os.DirFS(sent)), archive.Close())
	})
	if err == nil {
		fmt.Fprintf(a.stderr, "attcapture: whatever the result, please send us %s; it has this host's name and its ROCm settings\n", display.Safe(output))
	}
	return err
}

// traceTestKernel returns a check for each problem, and one for each GPU's trace.
func traceTestKernel(ctx context.Context, options capture.Options, dir string) (checks []capture.Check) {
	add := func(status capture.CheckStatus, problem capture.Problem) {
		checks = append(checks, capture.Check{Name: "capture", Status: status, Detail: problem.Cause, Remedy: problem.Remedy})
	}
	var result *capture.Result
	kernels, err := selftest.WriteKernels(dir)
	if err == nil {
		result, err = capture.TraceTestKernel(ctx, options, kernels...)
	}
	if err != nil {
		problem := capture.Problem{Cause: err.Error(), Remedy: sendRemedy}
		errors.As(err, &problem)
		add(capture.Failed, problem)
		return checks
	}
	status := capture.Warned
	if len(result.Traces) == 0 {
		status = capture.Failed
	}
	for _, problem := range result.Problems {
		add(status, problem)
	}
	last := map[int]capture.Trace{} // an earlier one missed the target
	for _, trace := range result.Traces {
		last[trace.GPUIndex] = trace
	}
	for _, index := range slices.Sorted(maps.Keys(last)) {
		checks = append(checks, checkPath(ctx, last[index])...)
	}
	return checks
}

func checkPath(ctx context.Context, trace capture.Trace) []capture.Check {
	var streams []string
	for _, stream := range trace.Streams {
		streams = append(streams, stream.Path)
	}
	outcome, err := selftest.Check(ctx, streams)
	check := capture.Check{Name: fmt.Sprint("GPU ", trace.GPUIndex), Status: capture.Failed, Remedy: sendRemedy}
	switch {
	case err != nil:
		check.Detail = "the trace cannot be decoded: " + err.Error()
	case outcome.Wrong > 0:
		check.Detail = fmt.Sprintf("%d of %s left the known path; of the first, %s",
			outcome.Wrong, display.Plural(outcome.Right+outcome.Wrong, "wave"), outcome.FirstWrong)
	case outcome.Right == 0:
		check.Detail = "the trace holds no whole wave"
	default:
		check.Status, check.Remedy = capture.Passed, ""
		check.Detail = fmt.Sprintf("%s took the known path of %d instructions", display.Plural(outcome.Right, "wave"), len(selftest.Path()))
	}
	checks := []capture.Check{check}
	for _, trouble := range outcome.Trouble {
		checks = append(checks, capture.Check{Name: check.Name, Status: capture.Warned, Detail: trouble, Remedy: sendRemedy})
	}
	return checks
}
