// Package perfetto exports a trace as a timeline in Perfetto's own format, for
// ui.perfetto.dev and Perfetto's trace processor.
//
// Tracks nest by dispatch, shader engine, compute unit, SIMD and slot. Times are
// nanoseconds, with the engines of a GPU aligned, if every stream has realtime
// samples. Otherwise one nanosecond stands for one cycle, and the tracks say so.
package perfetto

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/internal/walk"
)

// formatVersion rises only when a track, category or argument changes its meaning.
const formatVersion = 1

// A Category is a kind of event. Slices have it as their Perfetto category.
type Category string

// The categories.
const (
	Waves        Category = "waves"        // the instruction-traced waves
	OtherWaves   Category = "other-waves"  // the waves of all other slots
	Instructions Category = "instructions" // executed instructions
	States       Category = "states"       // the timelines of waves
	Flows        Category = "flows"        // arrows from loads to their waits; they bring Instructions with them
	Occupancy    Category = "occupancy"    // resident waves over time
	Counters     Category = "counters"     // performance counters
	Markers      Category = "markers"      // regions and points sent with s_ttracedata
	Events       Category = "events"       // kernel launches, lost packets and the like
)

// Categories returns every category.
func Categories() []Category {
	return []Category{Waves, OtherWaves, Instructions, States, Flows, Occupancy, Counters, Markers, Events}
}

// Values for [Options.MaxEvents].
const (
	DefaultMaxEvents = 2_000_000
	NoLimit          = math.MaxInt64
)

// Options adjust an export. The zero value writes as much as Perfetto opens readily.
type Options struct {
	export.Selection
	// Categories are the kinds of event to write. Empty means all, except for
	// OtherWaves if waves are selected.
	Categories []Category
	// MaxEvents bounds the slices and counter values; 0 means DefaultMaxEvents.
	// Beyond it, instructions and states stop early in each stream, and then the
	// rest does. A diagnostic says where.
	MaxEvents int64
	// Cycles shows one cycle as one nanosecond even if real time is known.
	Cycles bool
}

// kinds says which categories are written.
type kinds struct {
	waves, otherWaves, instructions, states, flows, occupancy, counters, markers, events bool
}

func (o Options) kinds() (kinds, error) {
	for _, c := range o.Categories {
		if !slices.Contains(Categories(), c) {
			return kinds{}, fmt.Errorf("unknown category %q; choose among %v", c, Categories())
		}
	}
	has := func(c Category) bool {
		return slices.Contains(o.Categories, c) || len(o.Categories) == 0 && (c != OtherWaves || len(o.Waves) == 0)
	}
	return kinds{
		has(Waves), has(OtherWaves), has(Instructions) || has(Flows), has(States), has(Flows),
		has(Occupancy), has(Counters), has(Markers), has(Events),
	}, nil
}

// Write decodes a trace twice, to plan the clocks and the level of detail and then
// to write. The diagnostics become events on the track "About this trace".
func Write(ctx context.Context, trace *att.Trace, w io.Writer, options Options) ([]att.Diagnostic, error) {
	kinds, err := options.kinds()
	if err != nil {
		return nil, err
	}
	plan := newPlan(trace, kinds, cmp.Or(options.MaxEvents, DefaultMaxEvents))
	diagnostics, err := walk.Walk(ctx, trace, options.Selection, plan.add)
	if err != nil {
		return nil, err
	}
	diagnostics = slices.Concat(diagnostics, plan.setClocks(options.Cycles), plan.setDetail())

	t := &timeline{encoder: newEncoder(w), plan: plan, selection: options.Selection}
	t.describe(trace, diagnostics)
	if _, err := walk.Walk(ctx, trace, options.Selection, t.add); err != nil {
		return nil, err
	}
	return diagnostics, t.flush()
}

// describe writes the time unit and the diagnostics.
func (t *timeline) describe(trace *att.Trace, diagnostics []att.Diagnostic) {
	about, category := t.newTrack(0, "About this trace", 0), t.category("about")
	unit := "Time is in nanoseconds; each GPU starts at 0"
	if t.plan.inCycles {
		unit = "Time is in shader-clock cycles, shown as nanoseconds; each stream has its own zero"
	}
	t.event(instant, about, t.plan.opening, category, t.name(unit)).
		number("format_version", formatVersion).text("gpu", strings.Join(walk.GPUNames(trace.Dispatches()), ", ")).done()
	for i, d := range diagnostics {
		// A track for each keeps them readable, but one cause can show in thousands of streams.
		const ownTracks = 16
		track := about
		if i < ownTracks {
			track = t.newTrack(about, fmt.Sprintf("%s: %s", d.Severity, d.Kind), i)
		}
		e := t.event(instant, track, t.plan.opening, t.category("diagnostics"), t.name(fmt.Sprintf("%s: %s", d.Severity, d.Message))).
			text("severity", d.Severity.String()).text("kind", string(d.Kind)).number("count", d.Count).text("path", d.Path)
		if d.Dispatch != nil {
			e.number("dispatch", int64(d.Dispatch.ID))
		}
		if d.Stream != nil {
			e.number("se", int64(d.Stream.SE))
		}
		e.done()
	}
}
