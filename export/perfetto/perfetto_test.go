package perfetto_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/perfetto"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

func write(t *testing.T, trace *att.Trace, options perfetto.Options) ([]byte, []att.Diagnostic) {
	t.Helper()
	var out bytes.Buffer
	diagnostics, err := perfetto.Write(t.Context(), trace, &out, options)
	require.NoError(t, err)
	return out.Bytes(), diagnostics
}

// paths gives each track its name below the dispatch, as in "SE 0/CU 1".
const paths = `create table paths as with recursive p(id, path) as (
	select id, '' from track where parent_id is null
	union all select t.id, p.path || '/' || t.name from track t join p on t.parent_id = p.id) select id, substr(path, 2) as path from p`

// query returns the rows of each query as lines of text. It also checks that the
// processor found nothing wrong.
func query(t *testing.T, timeline []byte, queries ...string) (results [][]string) {
	t.Helper()
	const faults = "select name from stats where severity != 'info' and value > 0 union all select name from slice where dur < 0"
	all := exporttest.QueryPerfetto(t, timeline, append([]string{paths, faults}, queries...)...)
	require.Empty(t, all[1])
	for _, rows := range all[2:] {
		lines := make([]string, len(rows))
		for i, row := range rows {
			lines[i] = line(row...)
		}
		results = append(results, lines)
	}
	return results
}

func line(cells ...any) string { return strings.TrimSpace(fmt.Sprintln(cells...)) }

func slicesOf(category, more string) string {
	return fmt.Sprintf("select path, name, ts, dur %s from slice join paths on paths.id = track_id where category in ('%s') order by path, ts, depth", more, category)
}

// sameSlices compares every wave, instruction and state with the decoder's records.
func sameSlices(t *testing.T, trace *att.Trace) {
	var want []string
	var starts int
	for _, s := range exporttest.Streams(t, trace) {
		d := s.Source.Dispatch
		for _, w := range s.Waves {
			unit := fmt.Sprint("CU ", w.Place.CU)
			if s.Info.Generation > 9 {
				unit = fmt.Sprintf("SA %d WGP %d", w.Place.SA, w.Place.CU)
			}
			slot := fmt.Sprintf("SE %d/%s/SIMD %d/Slot %d", s.Source.SE, unit, w.Place.SIMD, w.Place.Slot)
			want = append(want, line(slot, d.KernelName(s.Kernels[w.Kernel]), w.Begin, w.End-w.Begin, nil))
			for _, inst := range w.Instructions {
				at := s.Code[inst.Code].Address
				want = append(want, line(slot+"/instructions", d.Object(at.CodeObject).Text(at.PC), inst.Time, inst.Duration, inst.Stall))
			}
			clock := w.Begin
			for _, segment := range w.States {
				want = append(want, line(slot+"/states", segment.State, clock, segment.Duration, nil))
				clock += segment.Duration
			}
		}
		starts += len(slices.DeleteFunc(s.Occupancy, func(e record.Occupancy) bool { return !e.Start }))
	}
	timeline, _ := write(t, trace, perfetto.Options{Cycles: true})
	got := query(t, timeline, slicesOf("waves', 'instructions', 'states", ", extract_arg(arg_set_id, 'debug.stall')"),
		"select count(*) from slice where category in ('waves', 'other-waves')",
		`select count(*) > 0, total(a.name not glob '*load*' and a.name not glob 'ds_*' or b.name not glob 's_wait*' or a.ts > b.ts)
			from flow join slice a on a.id = slice_out join slice b on b.id = slice_in`)
	slices.Sort(want)
	slices.Sort(got[0])
	require.Equal(t, len(want), len(got[0]))
	for i := range want {
		require.Equal(t, want[i], got[0][i])
	}
	assert.Equal(t, []string{line(starts)}, got[1])
	assert.Equal(t, []string{"1 0"}, got[2], "flows lead from loads to waits")
}

func TestSlicesOfRealCaptures(t *testing.T) {
	for _, name := range []string{"gfx950-counters-32se", "gfx1201-lds-sync", "gfx1100-rgp-vmem"} {
		t.Run(name, func(t *testing.T) { sameSlices(t, exporttest.Open(t, att.Options{}, corpus.Case(t, name))) })
	}
}

func TestRealTimeMarkersAndCounters(t *testing.T) {
	timeline, diagnostics := write(t, exporttest.Open(t, att.Options{}, exporttest.Eventful(t)), perfetto.Options{})
	assert.NotContains(t, exporttest.Kinds(diagnostics), record.TimeUnit)
	got := query(t, timeline,
		slicesOf("waves', 'other-waves", ", extract_arg(arg_set_id, 'debug.wave'), extract_arg(arg_set_id, 'debug.incomplete')"),
		slicesOf("markers", ", depth"),
		"select a.name, a.ts, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in order by 2",
		"select name, ts, value from counter join counter_track t on t.id = track_id where name in ('SE 1 resident waves', 'SE 1 CU 0 counter 2') order by 1, 2",
		"select extract_arg(arg_set_id, 'debug.kind') from slice where category = 'diagnostics' order by id",
		"select name, ts from slice where category in ('events', 'about') order by ts, name")
	// Time 0 is the launch on engine 0, at cycle 500.
	name := display.Safe(exporttest.AwkwardName)
	assert.Equal(t, []string{
		line("SE 0/CU 0/SIMD 0/Slot 0", name, 500, 3000, 0, nil), line("SE 0/CU 0/SIMD 0/Slot 1", name, 5500, 216, 1, 1),
		line("SE 0/CU 2/SIMD 1/Slot 0", name, 1000, 3500, nil, nil), line("SE 1/CU 0/SIMD 0/Slot 0", name, 1000, 3000, 2, nil),
	}, got[0][:4])
	const markers = "SE 0/CU 0/SIMD 0/Slot 0/markers"
	assert.Equal(t, []string{markers + " outer 700 1600 0", markers + " inner 700 600 1", markers + " here 1500 0 1"}, got[1][:3])
	assert.Equal(t, []string{"global_load_dword v0, v[0:1], off 600 s_waitcnt vmcnt(0)", "global_load_dword v0, v[0:1], off 1100 s_waitcnt vmcnt(0)"}, got[2])
	assert.Equal(t, []string{
		"SE 1 CU 0 counter 2 1000 3", "SE 1 resident waves 1000 1", "SE 1 resident waves 1500 2", "SE 1 resident waves 4000 1",
		"SE 1 resident waves 5000 0", "SE 1 resident waves 6000 1",
	}, got[3][:6])
	assert.Equal(t, strings.Fields(strings.Trim(fmt.Sprint(exporttest.Kinds(diagnostics)), "[]")), got[4])
	assert.Equal(t, []string{"Time is in nanoseconds; each GPU starts at 0 0", "launch 0", "launch 500", "packets_lost 7500", "packets_lost 8000"}, got[5])
}

func TestRangeAndCategories(t *testing.T) {
	timeline, _ := write(t, exporttest.Open(t, att.Options{Engines: []int{0}}, exporttest.Eventful(t)), perfetto.Options{
		Selection: export.Selection{Time: export.Range{From: 1900, To: 2200}}, Cycles: true,
		Categories: []perfetto.Category{perfetto.Markers, perfetto.States},
	})
	got := query(t, timeline, "select category, name, ts, dur from slice where category not in ('about', 'diagnostics') order by 1, 3",
		"select count(*) from counter", "select name from track where name glob 'Dispatch*'")
	assert.Equal(t, [][]string{{"markers outer 1900 300", "markers here 2000 0", "states wait 1900 300"}, {"0"}, {"Dispatch 3 (1 ns = 1 cycle)"}}, got)
}

func TestLargeTracesLoseDetailFirst(t *testing.T) {
	const budget = 20_000
	trace := exporttest.Open(t, att.Options{}, exporttest.Demo(t))
	timeline, diagnostics := write(t, trace, perfetto.Options{MaxEvents: budget})
	require.Equal(t, []record.DiagnosticKind{record.LeftOut}, exporttest.Kinds(diagnostics))
	assert.Contains(t, diagnostics[0].Message, "instructions and states stop")
	got := query(t, timeline,
		fmt.Sprintf("select count(*) + (select count(*) from counter) between %d and %d from slice", budget*8/10, budget+10),
		"select count(*) from slice where category in ('waves', 'other-waves')",
		"select count(*) from slice where name glob '*left out from here on'")
	assert.Equal(t, [][]string{{"1"}, {"320"}, {"2"}}, got)

	_, diagnostics = write(t, trace, perfetto.Options{MaxEvents: 100})
	assert.Equal(t, []record.DiagnosticKind{record.LeftOut, record.LeftOut}, exporttest.Kinds(diagnostics))
}

// The shader clock of this capture changes speed several times over.
func TestTimesFollowTheRealtimeSamples(t *testing.T) {
	trace := exporttest.Open(t, att.Options{Dispatches: []int{3}}, corpus.Case(t, "gfx1100-gemm"))
	var ticks [][2]uint64
	for _, s := range exporttest.Streams(t, trace) {
		for _, w := range s.Waves {
			i, _ := slices.BinarySearchFunc(s.Realtime, w.End, func(r record.Realtime, time int64) int { return cmp.Compare(r.Time, time) })
			ticks = append(ticks, [2]uint64{s.Realtime[i-1].Ticks, s.Realtime[min(i, len(s.Realtime)-1)].Ticks})
		}
	}
	timeline, _ := write(t, trace, perfetto.Options{Categories: []perfetto.Category{perfetto.Waves}})
	ends := exporttest.QueryPerfetto(t, timeline, "select ts + dur from slice where category = 'waves' order by extract_arg(arg_set_id, 'debug.wave')")[0]
	require.Len(t, ends, len(ticks))
	// One origin must put every end between the samples around it, give or take 100 ns.
	earliest, latest := int64(0), int64(1<<62)
	for i, end := range ends {
		earliest, latest = max(earliest, 10*int64(ticks[i][0])-end[0].(int64)), min(latest, 10*int64(ticks[i][1])-end[0].(int64))
	}
	assert.LessOrEqual(t, earliest, latest+100)
}

func TestUnknownCategory(t *testing.T) {
	_, err := perfetto.Write(t.Context(), nil, nil, perfetto.Options{Categories: []perfetto.Category{"wave"}})
	assert.ErrorContains(t, err, `unknown category "wave"`)
}
