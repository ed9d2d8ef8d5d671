package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// saveProcesses saves the demo once for each of two processes, whose kernels thus have one name.
func saveProcesses(t *testing.T, firstTuned, secondTuned bool) string {
	dir := t.TempDir()
	for name, tuned := range map[string]bool{"first": firstTuned, "second": secondTuned} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o777))
		require.NoError(t, demo.Save(filepath.Join(dir, name), tuned))
	}
	return dir
}

// saveFullUnits saves 16 synthetic engines with a wave in every slot. The last slot's is the slowest, and most so on SE 13.
func saveFullUnits(t *testing.T) string {
	dir := t.TempDir()
	for se := range 16 {
		stream := encode.New(9)
		stream.Launch(0, encode.Launch{Address: 0x1000, Workgroup: [3]uint32{64, 1, 1}})
		for i := range int64(40) {
			wave := stream.Start(100+8*i, record.Place{SIMD: uint8(i / 10), Slot: uint8(i % 10)})
			wave.Issue(500+8*i, record.CategoryVALU)
			wave.End(1000 + 16*i + map[bool]int64{true: 800}[se == 13 && i == 39])
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("1_1_shader_engine_%d_1.att", se)), stream.Bytes(), 0o666))
	}
	return dir
}

// seesSelectedWave reports whether the pointer finds the selected wave in the middle of the timeline.
func (b *tab) seesSelectedWave() bool {
	b.Helper()
	return evaluate[bool](b, `((canvas, name) => {
		const box = canvas.getBoundingClientRect();
		for (let clientY = box.top; clientY < box.bottom; clientY += 4) {
			canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: (box.left + 132 + box.right) / 2, clientY }));
			if (document.querySelector(".tooltip:not([hidden])")?.textContent.includes(name)) return true;
		}
		return false;
	})(document.querySelector(".lanes"), %q)`, "wave "+b.selection().Get("wave")+" (")
}

func TestSelectedWaveComesIntoView(t *testing.T) {
	check := func(b *tab) {
		var deepest float64
		b.press("2")
		for row := range b.texts("#slow-waves tbody tr") {
			b.click(fmt.Sprintf("#slow-waves tbody tr:nth-child(%d) .link", row+1))
			assert.True(b, b.seesSelectedWave(), "a slow wave's link")
			deepest = max(deepest, b.scrollTop(".plot"))
			b.back()
		}
		assert.Positive(b, deepest, "some were below the fold")

		b.click("#slow-waves tbody .link")
		slowest := b.selection()
		b.pick("Wave", len(b.texts("select[name=Wave] option"))-1)
		assert.True(b, b.seesSelectedWave(), "the list")
		b.back()
		assert.Equal(b, slowest.Get("wave"), b.selection().Get("wave"))
		assert.True(b, b.seesSelectedWave(), "Back")
		b.do(chromedp.Navigate(b.url))
		b.visit("view=timeline&wave=%s", slowest.Get("wave"))
		assert.True(b, b.seesSelectedWave(), "a URL")
	}
	t.Run("synthetic", func(t *testing.T) { atBothSizes(t, []string{saveFullUnits(t)}, check) })
	t.Run("gfx950-four-dispatches", func(t *testing.T) { atBothSizes(t, []string{corpus.Case(t, "gfx950-four-dispatches")}, check) })
}

func TestShowOnTheTimelineShowsAnExecution(t *testing.T) {
	atBothSizes(t, []string{saveDemo(t, false)}, func(b *tab) {
		b.press("3wwwwwwaaaa4hh")
		address := b.selectedAddress()
		b.click(".inspector p .link:last-child")
		assert.Contains(b, b.text("#selection"), " at "+address)
		assert.NotEmpty(b, b.selection().Get("step"))
		assert.True(b, b.seesSelectedWave())
		assert.True(b, b.sees(".isa .selected") && b.sees(".source .selected"))
	})
}

func TestViewsShareTheKernelAndTheSearch(t *testing.T) {
	atBothSizes(t, []string{"--diff", saveProcesses(t, false, true), saveProcesses(t, false, true)}, func(b *tab) {
		lives := map[string]bool{}
		for kernel := range 2 {
			b.press("1")
			b.pick("Kernel", kernel)
			name, life := b.picked("Kernel"), b.text("#wave-life .values")
			b.press("2")
			assert.Equal(b, name, b.picked("Kernel"))
			assert.Contains(b, life, "→ "+b.text("#wave-life b"))
			b.pick("Trace", 0)
			assert.Equal(b, name, b.picked("Kernel"), "the same process's kernel of the other trace")

			b.press("5")
			b.pick("Kernel", 1-kernel)
			b.press("1")
			assert.NotEqual(b, life, b.text("#wave-life .values"))
			lives[life] = true
		}
		assert.Len(b, lives, 2)

		// The two kernels have different numbers of loads.
		b.visit("view=listing&kernel=0&search=global_load")
		count := b.text(".listing output")
		b.pick("Kernel", 1)
		assert.Regexp(b, `^\d+ matches$`, b.text(".listing output"))
		assert.NotEqual(b, count, b.text(".listing output"))
		assert.NotEmpty(b, b.texts(".isa .match"))
	})
}

func TestReloadKeepsTheSettings(t *testing.T) {
	atBothSizes(t, []string{saveDemo(t, false)}, func(b *tab) {
		theme := func() string { return evaluate[string](b, `document.documentElement.dataset.theme`) }
		before := theme()
		b.press("t3c")
		b.click("input[name=Pipes]")
		b.reload()
		assert.NotEqual(b, before, theme())
		assert.Equal(b, []string{"Critical path"}, b.texts(".timeline label:has(> input:checked)"))
	})
	t.Run("gfx950-counters-32se", func(t *testing.T) {
		atBothSizes(t, []string{corpus.Case(t, "gfx950-counters-32se")}, func(b *tab) {
			b.press("2")
			b.click("#over-time .foldable > button")
			charts, before := b.texts("#over-time .chart"), b.picked("Shader engine")
			b.pick("Shader engine", 3)
			after, counters, place := b.picked("Shader engine"), b.text("#counters"), b.scrollTop("main")
			require.NotEqual(b, before, after)
			require.Positive(b, place)
			b.reload()
			assert.Equal(b, after, b.picked("Shader engine"))
			assert.Equal(b, counters, b.text("#counters"))
			assert.Equal(b, charts, b.texts("#over-time .chart"))
			assert.Equal(b, place, b.scrollTop("main"))
		})
	})
}

func TestBackUndoesEachJump(t *testing.T) {
	atBothSizes(t, []string{saveProcesses(t, false, true)}, func(b *tab) {
		kernel := b.picked("Kernel")
		b.click("#kernels tbody .link")
		require.NotEqual(b, kernel, b.picked("Kernel"))
		b.back()
		assert.Equal(b, kernel, b.picked("Kernel"))
		assert.True(b, b.sees("#kernels tbody .link"), "as far down as it was")

		b.click("#hotspots tbody .link")
		wait := b.selectedAddress()
		evaluate[bool](b, `(document.querySelector(".isa .scroller").scrollTop += 36) > 0`)
		place := b.scrollTop(".isa .scroller")
		b.click(".inspector .table .link")
		load := b.selectedAddress()
		require.NotEqual(b, wait, load)
		b.press("/s_endpgm" + kb.Escape)
		b.back()
		assert.Equal(b, load, b.selectedAddress())
		b.back()
		assert.Equal(b, wait, b.selectedAddress())
		assert.Equal(b, place, b.scrollTop(".isa .scroller"))
		b.back()
		assert.True(b, b.sees("#hotspots tbody .link"))
	})
}

func TestKeysAfterAList(t *testing.T) {
	atBothSizes(t, []string{saveDemo(t, false)}, func(b *tab) {
		b.press("3")
		for _, list := range []string{"Engine", "Wave"} {
			b.pick(list, 1)
			b.press(kb.ArrowRight + "ww")
			before := b.selection()
			b.press("smtt")
			after := b.selection()
			assert.Equal(b, []string{before.Get("se"), before.Get("wave")}, []string{after.Get("se"), after.Get("wave")}, list)
			assert.NotEqual(b, before.Get("to"), after.Get("to"), "S zooms")
			assert.NotEmpty(b, after.Get("start"), "M measures")
		}
	})
}

func TestKeysStayInTheSelectedWave(t *testing.T) {
	input := saveDemo(t, false)
	executions := topRow(t, input)
	last, stall := len(executions)-1, executions[longestStall(executions)]
	atBothSizes(t, []string{input}, func(b *tab) {
		for _, key := range []string{"n", "p", kb.ArrowRight, kb.ArrowLeft} {
			b.visit("view=timeline&wave=21&pc=%#x&from=0&to=900000", stall.pc)
			b.press(key)
			assert.Contains(b, b.text("#selection"), "wave 21 (")
			assert.NotEmpty(b, b.selection().Get("step"), key)
		}
		for step, keys := range map[int]string{0: "p" + kb.ArrowLeft, last: "n" + kb.ArrowRight} {
			b.visit("view=timeline&wave=%d&step=%d&pc=%#x", stall.wave, step, executions[step].pc)
			b.press(keys)
			assert.Equal(b, []string{strconv.Itoa(stall.wave), strconv.Itoa(step)}, []string{b.selection().Get("wave"), b.selection().Get("step")})
			assert.Contains(b, b.text("#selection"), "instruction of this wave")
		}
	})
}

func TestPageDownNeedsNoClick(t *testing.T) {
	scrolls := func(b *tab, view, scroller, key string) {
		b.press(view)
		before := b.scrollTop(scroller)
		b.press(key)
		assert.NotEqual(b, before, b.scrollTop(scroller), scroller)
	}
	atBothSizes(t, []string{saveDemo(t, false)}, func(b *tab) {
		scrolls(b, "", "main", kb.PageDown)
		b.click("nav [name=listing]")
		scrolls(b, "", ".isa .scroller", kb.PageDown)
		scrolls(b, "", ".isa .scroller", kb.Home)
	})
	atBothSizes(t, []string{saveFullUnits(t)}, func(b *tab) { scrolls(b, "3", ".plot", kb.PageDown) })
}

func TestSearchFindsSourceAndBareAddresses(t *testing.T) {
	input := saveDemo(t, false)
	address := fmt.Sprintf("%x", topRow(t, input)[9].pc)
	source, err := os.ReadFile(filepath.Join(input, "tiled_gemm.cl"))
	require.NoError(t, err)
	comment := strings.SplitN(string(source), "\n", 2)[0]
	require.True(t, strings.HasPrefix(comment, "//"))
	atBothSizes(t, []string{input}, func(b *tab) {
		b.press("4/00" + strings.ToUpper(address) + kb.Escape)
		assert.Equal(b, "0x"+address, b.selectedAddress())
		for _, query := range []string{comment[3:20], "gemm.cl:1"} {
			b.press("h/" + query + kb.Escape)
			assert.Equal(b, oneLine(comment), oneLine(b.text(".source .selected.match .text")), query)
			assert.True(b, b.sees(".source .selected"))
		}
	})
}

func TestListingCanBeCopied(t *testing.T) {
	input := saveDemo(t, false)
	executions := topRow(t, input)
	atBothSizes(t, []string{input}, func(b *tab) {
		text := func(i int) string { return fmt.Sprintf(".isa [data-pc=\"%#x\"] .text", executions[i].pc) }
		b.visit("view=listing&pc=%#x", executions[0].pc)
		x0, y0 := b.point(text(1), 0.02, 9)
		x1, y1 := b.point(text(3), 0.95, 9)
		b.do(chromedp.MouseEvent(chromedp.MousePressed, x0, y0, chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent(chromedp.MouseMoved, x1, y1, chromedp.ButtonLeft), chromedp.MouseEvent(chromedp.MouseReleased, x1, y1, chromedp.ButtonLeft))
		scrollTo := func(y int) {
			evaluate[bool](b, `(document.querySelector(".isa .scroller").scrollTop = %d) >= 0`, y)
			b.do()
		}
		scrollTo(2000)
		var want string
		for _, e := range executions[1:4] {
			want += fmt.Sprintf("%#x  %s\n", e.pc, e.text)
		}
		assert.Equal(b, want, evaluate[string](b, `((clipboardData) => {
			document.dispatchEvent(new ClipboardEvent("copy", { clipboardData }));
			return clipboardData.getData("text/plain");
		})(new DataTransfer())`), "even after they were scrolled out of view")

		scrollTo(0)
		x, y := b.point(text(5), 0.05, 9)
		b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
		assert.Equal(b, strings.Fields(executions[5].text)[0], evaluate[string](b, `getSelection().toString().trim()`))
	})
}

func TestFileCutShortSaysSo(t *testing.T) {
	input := saveDemo(t, false)
	page := result(t, "report", "-o", "-", input)
	atBothSizes(t, []string{input}, func(b *tab) {
		assert.Empty(b, b.texts("#opening"))
		b.expected = "Applying inline style violates" // half a style sheet has another digest
		for _, length := range []int{2000, len(page) / 3, len(page) - 1000} {
			path := filepath.Join(b.TempDir(), "cut.html")
			require.NoError(b, os.WriteFile(path, page[:length], 0o666))
			require.NoError(b, chromedp.Do(b.ctx, chromedp.Navigate(fileURL(path))))
			assert.Contains(b, evaluate[string](b, `document.body.innerText`), "this file was cut short", length)
			assert.True(b, b.sees("#opening"))
		}
	})
}
