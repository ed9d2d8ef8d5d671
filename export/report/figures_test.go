package report_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

// An object is a part of what --json prints, read without the types that wrote it.
type object map[string]any

func (o object) at(key string) object { return o[key].(map[string]any) }

func (o object) list(key string) (objects []object) {
	for _, element := range o[key].([]any) {
		objects = append(objects, element.(map[string]any))
	}
	return objects
}

// ofFirstKernel keeps the entries about the kernel that the page opens with.
func (o object) ofFirstKernel(key string) []object {
	return slices.DeleteFunc(o.list(key), func(entry object) bool { return entry.number("kernel_id") != 0 })
}

func (o object) number(key string) float64 { return o[key].(float64) }
func (o object) count(key string) string   { return display.Count(int64(math.Round(o.number(key)))) }
func (o object) percent(key string) string { return display.Percent(o.number(key), 1) }
func (o object) address(key string) string { return fmt.Sprintf("%#x", uint64(o.number(key))) }

func find(t assert.TestingT, objects []object, match func(object) bool) object {
	at := slices.IndexFunc(objects, match)
	assert.GreaterOrEqual(t, at, 0)
	return objects[max(at, 0)]
}

func TestFiguresEqualThoseOfJSON(t *testing.T) {
	onDemoAnd(t, []string{"gfx950-triton-gemm-a", "gfx1201-handwritten-a"}, func(b *tab, input string) {
		b.open(input)
		checkSummary(b, jsonOf[object](b.T, input))
		checkExplanation(b, jsonOf[object](b.T, "explain", input).list("kernels")[0])
		checkLoops(b, jsonOf[object](b.T, "loops", input))
		hotspots := jsonOf[object](b.T, "hotspots", input)
		checkOverviewCosts(b, hotspots)
		b.press("2")
		checkOccupancy(b, jsonOf[object](b.T, "occupancy", input), jsonOf[object](b.T, "waves", input))
		checkListing(b, hotspots, jsonOf[object](b.T, "waits", input))
	})
}

func checkSummary(b *tab, summary object) {
	kernel := summary.list("dispatches")[0].list("kernels")[0]
	assert.Equal(b, kernel["name"], b.text("h1"))
	assert.Contains(b, b.text("#kernel-cycles"), kernel.count("cycles")+" cycles")
	assert.Equal(b, kernel.count("waves"), b.text("#waves b"))
	assert.Equal(b, fmt.Sprintf("%.2f", kernel["mean_waves_per_simd"]), b.text("#occupancy b"))
	assert.Contains(b, b.text("#kernels .caption"), summary.count("instructions")+" instructions")
}

// figure writes a number as the commands do.
func (o object) figure(key string) string {
	if x := o.number(key); x < 100 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0")
	}
	return o.count(key)
}

func checkExplanation(b *tab, kernel object) {
	assert.Equal(b, "Bound by "+kernel["bound_reason"].(string), b.text("#bound"))
	if kernel["time_us"] != nil {
		shown, err := strconv.ParseFloat(b.text("#kernel-cycles b"), 64)
		require.NoError(b, err)
		assert.InEpsilon(b, kernel["time_us"], shown, 0.005)
	}
	findings := [][]string{}
	for _, f := range kernel.list("findings") {
		findings = append(findings, []string{fmt.Sprintf("%.0f%%", 100*f.number("at_most")), f["title"].(string), f["change"].(string), f["evidence"].(string)})
	}
	assert.Equal(b, slices.Concat(findings...), b.texts("#findings :is(.share b, h3, .change, .evidence)"))

	meters := b.table("#throughput .meter")
	require.Len(b, meters, len(kernel.list("throughput")))
	for i, rate := range kernel.list("throughput") {
		assert.Equal(b, rate.percent("share_of_peak"), meters[i][2])
		assert.Contains(b, meters[i][3], rate.figure("per_cu_cycle")+" of "+rate.figure("peak_per_cu_cycle"))
	}
	var budget []string
	for _, use := range kernel.list("budget") {
		if use.number("share") >= 0.0005 {
			budget = append(budget, use.percent("share"))
		}
	}
	assert.Equal(b, budget, b.texts("#budget .meter b"))

	path := kernel.at("critical_path")
	assert.Contains(b, b.text("#path .caption"), path.count("cycles")+" cycles in "+path.count("workgroups"))
	for i, class := range path.list("classes") {
		assert.Contains(b, b.texts("#path .key")[i], " "+display.Percent(class.number("cycles"), path.number("cycles")))
	}
	rows := b.table("#path tbody tr")
	require.NotEmpty(b, rows)
	for i, row := range rows {
		site := path.list("sites")[i]
		assert.Equal(b, []string{site.address("pc"), display.Percent(site.number("cycles"), path.number("cycles"))}, []string{row[0], row[4]})
	}
	for i, loop := range kernel.list("loops") {
		cells := b.table("#loops tbody tr")[i]
		assert.True(b, strings.HasPrefix(cells[6], loop.figure("floor_cycles")), cells[6])
		assert.Equal(b, loop.percent("share"), cells[8])
	}
}

func TestConflictsAndRegistersEqualThoseOfJSON(t *testing.T) {
	onDemoAnd(t, []string{"gfx950-triton-gemm-a"}, func(b *tab, input string) {
		registers := jsonOf[object](b.T, "registers", input)
		kernel := registers.list("kernels")[0]
		b.open(input).press("4")
		assert.Contains(b, b.text("#peak"), kernel.count("peak_vector")+" vector registers are live at "+kernel.at("peak").address("pc"))

		b.click("#worst-conflict .link")
		worst := slices.MaxFunc(jsonOf[object](b.T, "memory", input).ofFirstKernel("lds"), func(x, y object) int {
			return cmp.Compare(x.number("cycles")-x.number("ideal_cycles"), y.number("cycles")-y.number("ideal_cycles"))
		})
		assert.Equal(b, worst.address("pc"), b.selectedAddress())
		assert.Contains(b, b.text(".isa .selected .conflict"), fmt.Sprintf("%g×", worst.number("passes")/worst.number("ideal_passes")))
		assert.Contains(b, b.text("#conflict"), worst.figure("passes")+" passes, ideally "+worst.count("ideal_passes"))
		drawn := map[float64]bool{}
		for _, lane := range worst.list("example") {
			if word := math.Floor(lane.number("address") / 4); !drawn[word] {
				drawn[word] = true
				assert.Contains(b, b.texts(fmt.Sprintf(".banks [data-bank=%q] i", lane.count("bank"))), lane.count("lane"))
			}
		}
		assert.Len(b, b.texts(".banks i"), len(drawn))
		assert.NotEmpty(b, b.texts(".banks .late"))

		for _, row := range b.table(".isa .rows .row") {
			live := instructionAt(b, registers, row[1])
			assert.Equal(b, fmt.Sprint(live.number("vgprs")+live.number("agprs")), row[7])
		}
	})
}

func checkLoops(b *tab, result object) {
	loops, rows := result.ofFirstKernel("loops"), b.table("#loops tbody tr")
	require.Len(b, rows, len(loops))
	for i, loop := range loops {
		assert.Equal(b, loop.address("start_pc")+"–"+loop.address("end_pc"), rows[i][0])
		assert.Equal(b, []string{loop.count("iterations"), loop.at("iteration_cycles").count("mean")}, rows[i][3:5])
	}
	assert.Equal(b, result.ofFirstKernel("matrix")[0].percent("simd_utilization"), b.text("#matrix-busy b"))
}

func instructionAt(b *tab, hotspots object, address string) object {
	return find(b, hotspots.ofFirstKernel("instructions"), func(o object) bool { return o.address("pc") == address })
}

func checkOverviewCosts(b *tab, hotspots object) {
	var want, got [][]string
	for _, class := range hotspots.ofFirstKernel("classes") {
		// The time of waves without instructions is in no share.
		if class["class"] == "unknown" {
			for _, key := range []string{"cycles", "exposed"} {
				class[key] = class.number(key) - hotspots.list("kernels")[0].number("empty_cycles")
			}
		}
		if class.number("cycles") > 0 {
			want = append(want, []string{display.Percent(class.number("cycles"), hotspots.list("kernels")[0].number("wave_time")), class.count("cycles"), class.count("exposed")})
		}
	}
	for _, row := range b.table("#classes tbody tr") {
		got = append(got, row[2:])
	}
	assert.ElementsMatch(b, want, got)

	rows := b.table("#hotspots tbody tr")
	require.NotEmpty(b, rows)
	for _, row := range rows {
		o := instructionAt(b, hotspots, row[0])
		assert.Equal(b, []any{o["text"], o.count("exposed"), o.count("cycles"), o.count("stall"), o.count("hits")}, []any{row[1], row[4], row[5], row[7], row[8]})
	}
}

func checkOccupancy(b *tab, occupancy, waves object) {
	kernel := occupancy.list("kernels")[0]
	assert.Equal(b, kernel.percent("tail_share"), b.text("#tail b"))
	assert.Equal(b, kernel.percent("ramp_share"), b.text("#ramp b"))
	if kernel["limit"] != nil {
		assert.Equal(b, fmt.Sprint(kernel.at("limit")["waves_per_simd"]), b.text("#limit b"))
	}
	lifetimes := waves.ofFirstKernel("waves")[0]
	assert.Contains(b, b.text("#lifetimes .caption"), "median "+lifetimes.at("all").count("median")+" cycles")
	assert.Equal(b, lifetimes.list("slowest")[0].count("lifetime"), b.table("#slow-waves tbody tr")[0][1])
}

func checkListing(b *tab, hotspots, waits object) {
	wait := waits.ofFirstKernel("waits")[0]
	b.visit("view=listing&pc=%s", wait.address("pc"))
	rows := b.table(".isa .rows .row:not(.unrun)")
	require.NotEmpty(b, rows)
	for _, row := range rows {
		o := instructionAt(b, hotspots, row[1])
		assert.Equal(b, []string{o.count("cycles"), o.count("exposed"), o.count("stall"), o.count("hits")}, row[3:7])
	}
	causes := b.table(".inspector .table tbody tr")
	require.Len(b, causes, len(wait.list("causes")))
	for i, cause := range wait.list("causes") {
		assert.Contains(b, causes[i][0], cause.address("pc"))
		assert.Contains(b, []string{cause.count("stall"), "≈ " + cause.count("stall")}, causes[i][1])
	}
	assert.Len(b, b.texts(fmt.Sprintf(".arrow[data-wait=%q] text", wait.address("pc"))), len(causes))
}

func TestComparisonEqualsThatOfJSON(t *testing.T) {
	check := func(t *testing.T, before, after string) {
		b := newTab(t).open("--diff", before, after)
		kernel := jsonOf[object](t, "diff", before, after).list("kernels")[0]
		life := kernel.at("mean_wave")
		assert.Equal(t, life.count("before")+" → "+life.count("after"), b.text("#wave-life .values"))
		class := kernel.list("classes")[0]
		assert.Equal(t, []string{class.count("before"), class.count("after")}, b.table("#classes tbody tr")[0][2:4])
		change := kernel.list("instructions")[0]
		assert.Equal(t, []string{change.count("before"), change.count("after")}, b.table("#changes tbody tr")[0][5:7])

		address := b.texts("#changes tbody td:first-child .link")[0]
		b.click("#changes tbody td:first-child .link")
		assert.Equal(t, address, b.selectedAddress())
		b.press("2")
		assert.Equal(t, life.count("before"), b.text("#wave-life b"))
		b.visit("view=overview&trace=1")
		assert.Equal(t, life.count("after"), b.text("#wave-life b"))
	}
	t.Run("demo", func(t *testing.T) { check(t, saveDemo(t, false), saveDemo(t, true)) })
	t.Run("gfx950-triton-gemm", func(t *testing.T) {
		check(t, corpus.Case(t, "gfx950-triton-gemm-a"), corpus.Case(t, "gfx950-triton-gemm-b"))
	})
}
