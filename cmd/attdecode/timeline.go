package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/source"
)

func init() { commands = append(commands, newTimeline) }

type timelineCommand struct {
	*analysisCommand
	choice analysis.TimelineOptions
	wave   int64
	loop   string
	window timeRange
}

func newTimeline(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "timeline INPUT...",
		Short: "Show one iteration of one wave, cycle by cycle, beside the SIMD's other waves",
		Long: `Shows the median iteration of the hottest loop of a typical wave, or all of a wave that
has no loop: each instruction with its cycle, its stall and what it waited for.`,
		Args: needsInput,
	}
	t := &timelineCommand{analysisCommand: &analysisCommand{app: a, command: command}}
	command.PreRunE, command.RunE = t.check, a.onTrace(t.run)
	t.addOutputFlag()
	flags := command.Flags()
	flags.IntVar(&t.top, "top", 2000, "list the first `N` instructions, or with 0 up to "+display.Count(analysis.MaxTimelineRows))
	flags.Int64Var(&t.wave, "wave", 0, "show the wave with this `ID`, numbered as in the exports")
	flags.StringVar(&t.loop, "loop", "", "show the innermost loop that holds this `ADDRESS`, as in 0x1900")
	flags.IntVar(&t.choice.Iteration, "iteration", 0, "show the wave's `N`th iteration of the loop, from 1")
	flags.Var(&t.window, "time", "show these cycles of the wave's stream in place of an iteration, as in 20000-22000")
	return command
}

func (t *timelineCommand) check(command *cobra.Command, _ []string) error {
	given := command.Flags().Changed
	switch {
	case t.top < 0:
		return errNegativeTop
	case given("iteration") && t.choice.Iteration < 1:
		return usagef("--iteration counts from 1")
	case given("time") && (given("loop") || given("iteration")):
		return usagef("--time takes the place of --loop and --iteration; give one or the other")
	case given("loop"):
		pc, err := source.ParseAddress(t.loop)
		if err != nil {
			return usagef("--loop %q: write an address in the loop, as in 0x1900", t.loop)
		}
		t.choice.Loop = &pc
	}
	if given("wave") {
		t.choice.Wave = &t.wave
	}
	t.choice.From, t.choice.To, t.choice.Rows = t.window.From, t.window.To, t.top
	return nil
}

func (t *timelineCommand) run(ctx context.Context, trace *att.Trace) error {
	timeline, err := analysis.TimelineOf(ctx, trace, t.choice)
	t.progress.clear()
	if err != nil {
		return err
	}
	t.trace = trace
	return t.deliver(timeline, func() { t.print(timeline) })
}

func (t *timelineCommand) print(r *analysis.Timeline) {
	t.printField("Kernel", "%s", display.Shorten(r.Kernel, 2*screenWidth))
	t.printField("Wave", "%d: %s, %s cycles", r.WaveID, waveName(&r.Wave), display.Count(r.Wave.Lifetime))
	if r.LoopStartPC != nil {
		t.printField("Loop", "%s-%s, iteration %d of %d", hex(*r.LoopStartPC), hex(*r.LoopEndPC), r.Iteration, r.Iterations)
	}
	t.printField("Cycles", "%d-%d: %s cycles%s", r.From, r.To, display.Count(r.To-r.From),
		orElse(r.ClockGHz, func(ghz float64) string { return ", " + microseconds(float64(r.To-r.From)/ghz/1000) }, ""))
	slots := 0
	for _, row := range r.Rows {
		if n := len(row.Others); n > 0 {
			slots = max(slots, row.Others[n-1].Slot+1)
		}
	}
	table := display.NewTable(">cycle", ">gap", ">stall", "others", ">address", "instruction", "source", "waited for")
	for i := range r.Rows {
		row := &r.Rows[i]
		address := ""
		if row.CodeObject != 0 || row.PC != 0 {
			address = hex(row.PC)
		}
		table.Add(fmt.Sprintf("%+d", row.Time-r.From), unlessZero(row.Gap), unlessZero(row.Stall), otherWaves(row.Others, slots), address,
			display.Shorten(row.Readable(), 40), inlinestack.Short(row.Source), waitedFor(row))
	}
	t.printTable(table)
	if r.RowsLeftOut > 0 {
		t.printf("and %s; choose with --top or --time", display.Plural(r.RowsLeftOut, "more instruction"))
	}
	if slots > 0 {
		t.printNote("\"others\" has a letter for each other wave of the SIMD, by slot: M matrix, A other arithmetic, V vector memory, L LDS, S scalar memory. " +
			"Capitals issue, and small letters stall or wait for that; b is a barrier, and a dot anything else.")
	}
}

func unlessZero(cycles int64) string {
	if cycles == 0 {
		return ""
	}
	return display.Count(cycles)
}

var classLetters = map[analysis.Class]string{
	analysis.ClassMatrix: "m", analysis.ClassALU: "a", analysis.ClassVectorMemory: "v", analysis.ClassLDS: "l",
	analysis.ClassScalarMemory: "s", analysis.ClassBarrier: "b",
}

func otherWaves(others []analysis.OtherWave, slots int) string {
	letters := slices.Repeat([]string{" "}, slots)
	for _, w := range others {
		if letters[w.Slot] = cmp.Or(classLetters[w.Class], "."); w.Issuing {
			letters[w.Slot] = strings.ToUpper(letters[w.Slot])
		}
	}
	return strings.TrimRight(strings.Join(letters, ""), " ")
}

func waitedFor(row *analysis.TimelineRow) string {
	// A wait with nothing left to wait for still takes an issue slot.
	const issueSlot = 4
	if len(row.WaitedFor) == 0 || row.Stall <= issueSlot {
		return ""
	}
	op := row.WaitedFor[0]
	mnemonic, _, _ := strings.Cut(op.Text, " ")
	text := fmt.Sprintf("%s at %s, %s cycles before", mnemonic, hex(op.PC), display.Count(op.Distance))
	if len(row.WaitedFor) > 1 {
		text += fmt.Sprintf(", or %d more", len(row.WaitedFor)-1)
	}
	return text
}
