package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/attkit/attkit/capture"
)

// probeTime is far longer than a runtime needs to start on a machine with many GPUs.
const probeTime = time.Minute

func command(name, summary string, run func(context.Context)) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(cmd *cobra.Command, _ []string) {
			ctx, cancel := context.WithTimeout(cmd.Context(), probeTime)
			defer cancel()
			run(ctx)
		},
	}
}

func (a *app) agentsCommand() *cobra.Command {
	return command("agents", "Describe the system, its agents, and their ISAs and memory pools", func(ctx context.Context) {
		system, err := capture.Inspect(ctx, a.options)
		switch {
		case err != nil:
			a.fail(exitFailure, err)
		case a.json:
			a.printJSON(system)
		default:
			a.printSystem(system)
		}
	})
}

func (a *app) printSystem(system *capture.System) {
	var agents, gpus, pools [][]any
	for _, agent := range system.Agents {
		agents = append(agents, []any{agent.Node, agent.Kind, agent.ComputeUnits, agent.MaxClockMHz, agent.Product})
		if agent.Kind == "gpu" {
			gpus = append(gpus, []any{
				agent.GPUIndex, agent.Node, agent.Name, agent.PCIAddress, agent.XCDs, agent.Engines,
				agent.SIMDsPerCU, agent.WavesPerSIMD, agent.WaveSize, strings.Join(agent.ISAs, " "),
			})
		}
		for _, pool := range agent.Pools {
			pools = append(pools, []any{
				agent.Node, pool.Segment, formatBytes(pool.Bytes), formatBytes(pool.Granule), strings.Join(pool.Flags, " "),
			})
		}
	}
	printTable(a.stdout, "", [][]any{{system.HSAVersion, system.ExtensionVersion, system.TimestampHz, system.Runtime}},
		"HSA", "AMD EXTENSIONS", ">TIMESTAMP HZ", "RUNTIME")
	fmt.Fprintln(a.stdout)
	printTable(a.stdout, "", agents, ">NODE", "KIND", ">UNITS", ">MHZ", "PRODUCT")
	fmt.Fprintln(a.stdout)
	printTable(a.stdout, "", gpus, ">GPU", ">NODE", "TARGET", "PCI", ">XCDS", ">ENGINES", ">SIMDS/CU", ">WAVES/SIMD", ">WAVE", "ISA")
	fmt.Fprintln(a.stdout)
	printTable(a.stdout, "", pools, ">NODE", "POOL", ">SIZE", ">GRANULE", "FLAGS")
}

func (a *app) doctorCommand() *cobra.Command {
	return command("doctor", "Check that this machine can record traces", func(ctx context.Context) {
		a.printChecks(capture.Diagnose(ctx, a.options))
	})
}

func anyFailed(checks []capture.Check) bool {
	return slices.ContainsFunc(checks, func(c capture.Check) bool { return c.Status == capture.Failed })
}

// printChecks also sets the exit status.
func (a *app) printChecks(checks []capture.Check) {
	if anyFailed(checks) {
		a.status = exitFailure
	}
	if a.json {
		a.printJSON(checks)
	} else {
		printCheckTable(a.stdout, checks)
	}
}

func printCheckTable(w io.Writer, checks []capture.Check) {
	var rows [][]any
	for _, check := range checks {
		rows = append(rows, []any{check.Status, check.Name, check.Detail})
		if check.Remedy != "" {
			rows = append(rows, []any{"", "", "fix: " + check.Remedy})
		}
	}
	printTable(w, "", rows, "STATUS", "CHECK", "DETAIL")
}

func (a *app) countersCommand() *cobra.Command {
	return command("counters", "List the names that --counters takes", func(context.Context) {
		if a.json {
			a.printJSON(capture.CounterNames())
		} else {
			fmt.Fprintln(a.stdout, strings.Join(capture.CounterNames(), "\n"))
		}
	})
}
