package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/testkit/corpus"
)

// The kernel's authors hoisted the loads of lines 97 and 98.
func TestLateLoadIsTwoClicksAway(t *testing.T) {
	atBothSizes(t, []string{corpus.Kernel(t, "fp4-1-original")}, func(b *tab) {
		const finding = "#findings li:first-child[data-kind=late_prefetch] .open .link"
		require.True(b, b.sees("#bound") && b.sees(finding) && b.sees("#throughput") && b.sees("#budget .meter"), "on the first screen")
		b.click(finding)
		assert.Regexp(b, `s_waitcnt at 0x2178 \(gemm_afp4wfp4.py:97\), stall \d{3} cycles. Waited for buffer_load_dwordx4 at 0x2334`, b.text("#selection"))
		require.True(b, b.seesSelectedWave() && b.sees("#selection .link"))
		b.click("#selection .link")
		assert.Equal(b, "0x2334", b.selectedAddress())
		assert.Contains(b, b.text(".source .selected .text"), "b = tl.load(b_ptrs")
		assert.True(b, b.sees(".isa .selected") && b.sees(".source .selected"))
	})
}

func TestEveryFindingOpensItsEvidence(t *testing.T) {
	check := func(t *testing.T, input string) {
		b := newTab(t).open(input)
		findings := jsonOf[object](t, "explain", input).list("kernels")[0].list("findings")
		require.NotEmpty(t, findings)
		for i, finding := range findings {
			b.click(fmt.Sprintf("#findings li:nth-child(%d) .open .link", i+1))
			if to := b.selection(); to.Has("card") {
				assert.True(t, b.sees("#"+to.Get("card")+" h2"), finding["kind"])
			} else if assert.True(t, b.sees(".isa .scroller"), finding["kind"]); finding["pc"] != nil {
				assert.Equal(t, finding.address("pc"), b.selectedAddress())
				assert.Equal(t, to.Get("view") == "timeline", to.Has("step"), finding["kind"])
			}
			b.back()
		}
	}
	t.Run("demo", func(t *testing.T) { check(t, saveDemo(t, false)) })
	for _, name := range []string{"attention", "bf16-matrix-bound", "bf16-spills", "mla-decode", "softmax", "topk"} {
		t.Run(name, func(t *testing.T) { check(t, corpus.Kernel(t, name)) })
	}
}

// The second engine's waves are numbered after the first's, whatever else narrows the report.
func TestWaitsAndWavesAreThoseOfTheTimelineCommand(t *testing.T) {
	input := saveDemo(t, false)
	for name, flags := range map[string][]string{"whole": nil, "some waves": {"--wave", "40-55"}, "some cycles": {"--time", "150000-"}} {
		t.Run(name, func(t *testing.T) {
			atBothSizes(t, append(flags, input), func(b *tab) {
				b.press("4h")
				b.visit("view=timeline&se=1&pc=%s", b.selectedAddress())
				status := b.text("#selection")
				cycle := strings.ReplaceAll(regexp.MustCompile(`cycle ([\d,]+):`).FindStringSubmatch(status)[1], ",", "")
				want := jsonOf[analysis.Timeline](b.T, "timeline", "--wave", b.selection().Get("wave"), "--time", cycle+"-", input)
				assert.Equal(b, 1, want.Wave.SE)
				assert.Contains(b, status, fmt.Sprintf("wave %d (SIMD %d, slot %d)", want.WaveID, want.Wave.SIMD, want.Wave.Slot))
				at := slices.IndexFunc(want.Rows, func(r analysis.TimelineRow) bool { return fmt.Sprintf("%#x", r.PC) == b.selectedAddress() })
				wait := want.Rows[at]
				load := wait.WaitedFor[0]
				assert.Contains(b, b.texts("#selection .link")[0], fmt.Sprintf("%s at %#x", strings.Fields(load.Text)[0], load.PC))
				assert.Contains(b, status, "issued at cycle "+display.Count(wait.Time-load.Distance))

				b.press("l")
				assert.Equal(b, fmt.Sprintf("%#x", load.PC), b.selectedAddress())
				b.back()
				assert.Equal(b, status, b.text("#selection"))
			})
		})
	}
}

// A column of the timeline is lit in one row for each workgroup that runs then.
func TestCriticalPathLightsUp(t *testing.T) {
	atBothSizes(t, []string{"--wave", "0-3", saveDemo(t, false)}, func(b *tab) {
		litRows := func() []int {
			return evaluate[[]int](b, `((canvas) => [0.2, 0.4, 0.6, 0.8].map((share) => {
				const copy = new OffscreenCanvas(1, canvas.height).getContext("2d");
				copy.drawImage(canvas, -(132 + (canvas.width - 132) * share | 0), 0);
				return new Uint32Array(copy.getImageData(0, 0, 1, canvas.height).data.buffer).filter((pixel) => pixel === 0xff003ca8).length / 2;
			}))(document.querySelector(".lanes"))`)
		}
		b.click("#path .legend .link")
		b.click("input[name=Pipes]")
		b.press("wwww")
		assert.Equal(b, []int{1, 1, 1, 1}, litRows())
		b.press("c")
		assert.Equal(b, []int{0, 0, 0, 0}, litRows())
	})
}

func TestSlowestEngineIsNamed(t *testing.T) {
	check := func(t *testing.T, input string) {
		slowest := slices.MaxFunc(jsonOf[object](t, "occupancy", input).list("engines"), func(a, b object) int {
			return int(a.number("end") - a.number("begin") - (b.number("end") - b.number("begin")))
		})
		name := "SE " + slowest.count("se")
		atBothSizes(t, []string{input}, func(b *tab) {
			assert.Contains(b, b.text("#kernel-cycles"), "on "+name+", the slowest of")
			b.press("2")
			assert.True(b, strings.HasSuffix(b.text("#imbalance"), name))
			assert.Contains(b, b.texts("#over-time .chart")[0], name+", the slowest")
		})
	}
	t.Run("synthetic", func(t *testing.T) { check(t, saveFullUnits(t)) })
	t.Run("gfx950-counters-32se", func(t *testing.T) { check(t, corpus.Case(t, "gfx950-counters-32se")) })
}

func TestWarningsNameTheirDispatch(t *testing.T) {
	input := t.TempDir()
	whole, err := os.ReadFile(filepath.Join(saveFullUnits(t), "1_1_shader_engine_0_1.att"))
	require.NoError(t, err)
	for dispatch := 1; dispatch <= 5; dispatch++ {
		require.NoError(t, os.WriteFile(filepath.Join(input, fmt.Sprintf("1_1_shader_engine_0_%d.att", dispatch)), whole, 0o666))
	}
	warnings := slices.DeleteFunc(jsonOf[object](t, input).list("diagnostics"), func(d object) bool { return d["severity"] != "warning" })
	require.Len(t, warnings, 5, "each dispatch lacks its code")
	atBothSizes(t, []string{input}, func(b *tab) {
		assert.Contains(b, b.texts("#completeness small")[1], "dispatch 2")
		b.pick("Dispatch", 4)
		assert.Contains(b, b.text(".banner"), "(dispatch 5")
		assert.Contains(b, b.text(".banner"), warnings[4]["message"])
		b.click(".banner .link")
		assert.True(b, b.sees("#completeness h2"))
	})
}

func TestSuggestedCommandsReadWhatThePageShows(t *testing.T) {
	check := func(t *testing.T, input string, flags ...string) {
		atBothSizes(t, append(flags, input), func(b *tab) {
			b.pick("Kernel", len(b.texts("select[name=Kernel] option"))-1)
			_, selection, found := strings.Cut(b.texts(".command")[0], " --dispatch ")
			require.True(b, found)
			summary := jsonOf[object](b.T, append([]string{"--dispatch"}, strings.Fields(strings.ReplaceAll(selection, "'", ""))...)...)
			require.Len(b, summary.list("dispatches"), 1)
			assert.Contains(b, b.picked("Dispatch"), summary.list("dispatches")[0].list("kernels")[0].count("cycles")+" cycles")
		})
	}
	t.Run("demo", func(t *testing.T) { check(t, saveDemo(t, false), "--se", "1") })
	t.Run("gfx950-four-dispatches", func(t *testing.T) { check(t, corpus.Case(t, "gfx950-four-dispatches")) })
}

func TestVerdictIsThatOfDiff(t *testing.T) {
	check := func(t *testing.T, before, after string, coloured bool) {
		kernel := jsonOf[object](t, "diff", before, after).list("kernels")[0]
		atBothSizes(t, []string{"--diff", before, after}, func(b *tab) {
			assert.True(b, b.sees("#verdict"))
			assert.Contains(b, strings.ToLower(b.text("#verdict")), strings.ToLower(fmt.Sprintf("%s: %s", kernel["verdict"], kernel["reason"])))
			for _, warning := range kernel.list("warnings") {
				assert.Contains(b, b.texts("#verdict .caution"), warning["message"])
			}
			assert.Len(b, b.texts("#finding-changes tbody tr"), len(kernel.list("findings")))
			assert.Equal(b, coloured, len(b.texts("table :is(.better, .worse)")) > 0)
			assert.Equal(b, kernel["verdict"] == "faster", len(b.texts(":is(#verdict, .tile) :is(.better, .worse)")) > 0)
		})
	}
	t.Run("demo", func(t *testing.T) { check(t, saveDemo(t, false), saveDemo(t, true), true) })
	t.Run("cut demo", func(t *testing.T) { check(t, saveDemo(t, true), saveCutDemo(t), false) })
	for _, pair := range [][2]string{{"attention", "attention-rerun-1"}, {"fp4-1-original", "fp4-3-larger-tile"}} {
		t.Run(pair[1], func(t *testing.T) { check(t, corpus.Kernel(t, pair[0]), corpus.Kernel(t, pair[1]), false) })
	}
}

func TestComparisonLinksToTheKernelOfTheSameProcess(t *testing.T) {
	atBothSizes(t, []string{"--diff", saveProcesses(t, false, false), saveProcesses(t, true, true)}, func(b *tab) {
		b.pick("Kernel", 1)
		require.Regexp(b, "^second/.*: synthetic_tiled_gemm", b.picked("Kernel"))
		for column, side := range []string{"before", "after"} {
			b.click(fmt.Sprintf("#changes td:nth-child(%d) .link", column+1))
			assert.Contains(b, b.picked("Trace"), side)
			assert.Regexp(b, "^second/", b.picked("Kernel"))
			b.back()
		}
	})
}

func TestVariantsAreRankedAsByCompare(t *testing.T) {
	inputs := []string{saveDemo(t, false), saveCutDemo(t), saveDemo(t, true), saveDemo(t, false)}
	variants := jsonOf[object](t, append([]string{"compare"}, inputs...)...).list("variants")
	atBothSizes(t, append([]string{"--diff"}, inputs...), func(b *tab) {
		rows := b.table("#ranking tbody tr")
		require.Len(b, rows, len(variants))
		for i, v := range variants {
			assert.Equal(b, []any{filepath.Base(v["name"].(string)), v.count("cycles"), v["bound"]}, []any{rows[i][1], rows[i][4], rows[i][8]})
			if v["rank"] == nil {
				assert.Contains(b, b.text("#ranking"), v["reason"])
			} else {
				assert.Contains(b, rows[i][5], fmt.Sprintf("%.2f×", v["relative"]))
			}
		}
		assert.Equal(b, "Same", b.text("#verdict b"))
		b.click("#ranking tbody td:last-child .link")
		assert.Equal(b, "Faster", b.text("#verdict b"))
		b.click("#changes td:first-child .link")
		b.press("1")
		assert.Equal(b, "Faster", b.text("#verdict b"), "a look at the first trace keeps the variant")
	})
}
