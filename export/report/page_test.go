package report_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/record"
)

func saveDemo(t *testing.T, tuned bool) string {
	dir := t.TempDir()
	require.NoError(t, demo.Save(dir, tuned))
	return dir
}

func openTrace(t *testing.T, path string, options att.Options) *att.Trace {
	trace, err := att.Open(t.Context(), []string{path}, options)
	require.NoError(t, err)
	t.Cleanup(func() { trace.Close() })
	return trace
}

// onDemoAnd runs a test on the demo, and on cases of the corpus if it is there.
func onDemoAnd(t *testing.T, cases []string, test func(b *tab, input string)) {
	t.Run("demo", func(t *testing.T) { test(newTab(t), saveDemo(t, false)) })
	for _, name := range cases {
		t.Run(name, func(t *testing.T) {
			input := corpus.Case(t, name)
			test(newTab(t), input)
		})
	}
}

// An execution is an instruction as the decoder gives it.
type execution struct {
	record.Instruction
	se, wave int
	pc       uint64
	text     string
	frames   []addresstable.Frame
}

// topRow returns the instructions of a wave in the timeline's first row, on the first engine that has any.
func topRow(t *testing.T, input string) (found []execution) {
	var place record.Place
	require.NoError(t, openTrace(t, input, att.Options{}).Walk(t.Context(), func(s *att.Stream, b *record.Batch) error {
		for _, w := range b.Waves {
			if len(w.Instructions) == 0 || len(found) > 0 && found[0].se != s.SE {
				continue
			}
			if len(found) == 0 || slices.Compare([]uint8{w.Place.SIMD, w.Place.Slot}, []uint8{place.SIMD, place.Slot}) < 0 {
				found, place = nil, w.Place
			} else if found[0].wave != w.ID {
				continue
			}
			for _, in := range w.Instructions {
				address := b.Code[in.Code].Address
				object := s.Dispatch.Object(address.CodeObject)
				found = append(found, execution{in, s.SE, w.ID, address.PC, object.Text(address.PC), object.Frames(address.PC)})
			}
		}
		return nil
	}))
	return found
}

// longestStall returns the place of an instruction that is easy to click.
func longestStall(executions []execution) (longest int) {
	for i, e := range executions[:len(executions)-1] {
		if e.Stall > executions[longest].Stall {
			longest = i
		}
	}
	return longest
}

// plotPoint returns a place in the timeline's first row, at a share of the time in view.
func (b *tab) plotPoint(share float64) (x, y float64) {
	const gutter = 132
	left, y := b.point(".lanes", 0, 10)
	right, _ := b.point(".lanes", 1, 10)
	return left + gutter + share*(right-left-gutter), y
}

func (b *tab) selectedAddress() string { return b.text(".isa .selected > :nth-child(2)") }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestClickLeadsFromTimelineToInstructionAndSource(t *testing.T) {
	onDemoAnd(t, []string{"gfx950-triton-gemm-a", "gfx1201-wmma"}, func(b *tab, input string) {
		executions := topRow(b.T, input)
		step := longestStall(executions)
		e := executions[step]
		b.open(input).visit("view=timeline&se=%d&from=%d&to=%d", e.se, e.Time, e.End())
		x, y := b.plotPoint(0.5)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
		assert.Equal(b, e.text, b.text(".tooltip strong"))
		assert.Subset(b, b.texts(".tooltip dd"), []string{"cycle " + display.Count(e.Time), display.Plural(e.Stall, "cycle")})

		b.do(chromedp.MouseClickXY(x, y))
		check := func() {
			assert.Equal(b, fmt.Sprintf("%#x", e.pc), b.selectedAddress())
			assert.Equal(b, e.text, oneLine(b.text(".isa .selected .text")))
			if len(e.frames) > 0 {
				source, found := openTrace(b.T, input, att.Options{}).Sources(input).Line(e.frames[0].File, e.frames[0].Line)
				require.True(b, found)
				assert.Equal(b, strconv.Itoa(e.frames[0].Line), b.text(".source .selected > :first-child"))
				assert.Equal(b, oneLine(source), oneLine(b.text(".source .selected .text")))
			}
		}
		check()
		selection := b.selection()
		assert.Equal(b, strconv.Itoa(e.wave), selection.Get("wave"))
		assert.Equal(b, strconv.Itoa(step), selection.Get("step"))

		b.do(chromedp.Reload())
		check()
		b.press(kb.ArrowRight)
		assert.Equal(b, fmt.Sprintf("%#x", executions[step+1].pc), b.selectedAddress())
		b.press(kb.ArrowLeft + "4")
		assert.Equal(b, "Listing", b.text("nav [aria-current]"))
		check()
	})
}

func TestRulerPanAndZoom(t *testing.T) {
	input := saveDemo(t, false)
	executions := topRow(t, input)
	e := executions[longestStall(executions)]
	b := newTab(t).open(input)
	b.visit("view=timeline&se=%d&from=%d&to=%d", e.se, e.Time-e.Duration/2, e.End()+e.Duration/2)
	number := func(key string) float64 {
		value, err := strconv.ParseFloat(b.selection().Get(key), 64)
		require.NoError(t, err, key)
		return value
	}
	drag := func(from, to float64, options ...chromedp.MouseOption) {
		x0, y := b.plotPoint(from)
		x1, _ := b.plotPoint(to)
		options = append(options, chromedp.ButtonLeft)
		b.do(chromedp.MouseEvent(chromedp.MousePressed, x0, y, options...), chromedp.MouseEvent(chromedp.MouseMoved, x1, y, options...),
			chromedp.MouseEvent(chromedp.MouseReleased, x1, y, options...))
	}
	drag(0.25, 0.75, chromedp.ButtonModifiers(kb.ModifierShift))
	assert.InDelta(t, e.Time, number("start"), 4)
	assert.InDelta(t, e.End(), number("stop"), 4)

	drag(0.5, 0.25)
	assert.InDelta(t, e.Time, number("from"), float64(e.Duration)/100)
	b.press("s")
	assert.InDelta(t, 3*e.Duration, number("to")-number("from"), 2)
}

// The demo's longest stall is a wait. Close up it is pale; from afar it fills its columns.
func TestTimelinePaintsTheKind(t *testing.T) {
	input := saveDemo(t, false)
	executions := topRow(t, input)
	e := executions[longestStall(executions)]
	b := newTab(t).open(input)
	pixel := func(halfWidth int64) []int {
		b.visit("view=timeline&se=%d&from=%d&to=%d", e.se, e.Time+e.Stall/2-halfWidth, e.Time+e.Stall/2+halfWidth)
		return evaluate[[]int](b, `((canvas) => {
			const copy = new OffscreenCanvas(1, 1).getContext("2d");
			copy.drawImage(canvas, -(132 + (canvas.width - 132) / 2 | 0), -4);
			return [...copy.getImageData(0, 0, 1, 1).data];
		})(document.querySelector(".lanes"))`)
	}
	wait := []int{0xcc, 0x79, 0xa7, 0xff}
	assert.Equal(t, wait, pixel(5000))
	near := pixel(100)
	assert.NotEqual(t, wait, near)
	assert.Greater(t, near[0], near[1]+20, "still of the wait's hue")
}

func TestListingSelectsOnTheTimeline(t *testing.T) {
	input := saveDemo(t, false)
	executions := topRow(t, input)
	e := executions[longestStall(executions)]
	address := fmt.Sprintf("%#x", e.pc)
	b := newTab(t).open(input)
	b.press("4/" + address + kb.Escape)
	assert.Equal(t, address, b.selectedAddress())
	assert.Equal(t, "1 of 1", b.text(".listing output"))

	b.click(".source .selected")
	assert.Empty(t, b.texts(".isa .selected"))
	assert.Contains(t, b.texts(".isa .related > :nth-child(2)"), address)

	b.click(fmt.Sprintf(".isa [data-pc=%q]", address))
	b.press("3n")
	assert.Contains(t, b.text("#selection"), strings.Fields(e.text)[0]+" at "+address)
	assert.Contains(t, b.texts(".footer .key"), "Selected code")
	first := b.selection().Get("step")
	b.press("n")
	assert.NotEqual(t, first, b.selection().Get("step"))
	assert.Equal(t, address, b.selectedAddress())
}

func TestMarkupShowsAsText(t *testing.T) {
	const name, markup, comment = "synthetic_tiled_gemm", "</script><img src=x>", ` // <b id="injected">&amp;</b></script><!--`
	files, err := demo.Files(false)
	require.NoError(t, err)
	dir := t.TempDir()
	for file, content := range files {
		if filepath.Ext(file) == ".cl" {
			content = bytes.ReplaceAll(content, []byte("\n"), []byte(comment+"\n"))
		}
		// The two names have one length, so the code object stays sound.
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), bytes.ReplaceAll(content, []byte(name), []byte(markup)), 0o666))
	}
	b := newTab(t).open("--diff", dir, dir)
	for _, key := range "12345" {
		b.press(string(key))
		assert.Contains(t, b.text("body > header")+b.text("main"), markup)
		assert.Empty(t, b.texts("img, #injected"))
	}
	b.press("h")
	assert.Contains(t, oneLine(b.text(".source .selected .text")), comment)
	b.press("2")
	assert.Equal(t, markup, b.text("h1"))
}

func TestDemoSaysThatItIsSynthetic(t *testing.T) {
	b := newTab(t).open("--no-source", saveDemo(t, false))
	b.press("4h")
	assert.Contains(t, b.text(".banner"), "Synthetic trace")
	assert.Contains(t, b.text(".lack"), "is not in this report")
	assert.Empty(t, b.text(".source .selected .text"))

	background := func() string { return evaluate[string](b, `getComputedStyle(document.body).backgroundColor`) }
	before := background()
	b.press("t")
	assert.NotEqual(t, before, background())
}

func TestLostDataShowsInEveryView(t *testing.T) {
	input := saveCutDemo(t)
	_, _, status := attdecode(t, "report", "-o", "-", input)
	assert.Equal(t, 3, status)
	b := newTab(t).open(input)
	assert.Contains(t, b.text("#completeness"), jsonOf[object](t, input).list("diagnostics")[0]["path"])
	for _, key := range "1234" {
		b.press(string(key))
		assert.Contains(t, b.text(".banner.error"), "Trace data was lost, cut off or damaged")
	}
}

func TestPageSaysWhichWavesWereKept(t *testing.T) {
	b := newTab(t).open("--detail-size", "0.04", saveDemo(t, false))
	assert.Regexp(t, `The timeline has [\d,]+ of 99,344 instructions`, b.text("#contents"))
	b.press("3")
	assert.Contains(t, b.texts(".footer .key"), "Not kept")
	assert.Regexp(t, "^slowest, ", b.texts("select[name=Wave] option")[1])

	b.press("2")
	lifetime := b.table("#slow-waves tbody tr")[0][1]
	b.click("#slow-waves tbody .link")
	b.selection()
	assert.Contains(t, b.text("#selection"), lifetime+" cycles")
}

func TestStaleLinksShowSomething(t *testing.T) {
	b := newTab(t).open(saveDemo(t, false))
	for _, fragment := range []string{
		"view=timeline&se=99&wave=7&step=1&kernel=9&dispatch=9", "view=timeline&wave=1&step=99999999&from=9&to=-9&start=1",
		"view=timeline&from=999999999999&to=999999999999&pc=1", "view=listing&file=-1&line=0&pc=x", "view=constructor&side=%25",
	} {
		b.visit("%s", fragment)
		assert.Empty(t, b.texts("main > .empty"), fragment)
		assert.NotEmpty(t, b.texts(".isa .rows .row, h1"), fragment)
	}
}

func TestEveryViewOfUnusualCaptures(t *testing.T) {
	corpus.Case(t, "")
	b := newTab(t)
	for name, want := range map[string]string{
		"gfx1100-no-detailed-wave":   "so there is no timeline",
		"gfx1100-rgp-branch":         "_amdgpu_cs_main",
		"gfx9-rocprofv2-small-waves": "so there is no listing",
		"gfx942-viewer-only":         "does not say whether trace data was lost",
		"gfx950-counters-32se":       "SQ_VALU_MFMA_BUSY_CYCLES",
		"gfx950-empty-kernel":        "None of this kernel's instructions were traced",
	} {
		b.open(corpus.Case(t, name))
		var shown, prose string
		for _, keys := range []string{"1", "2", "3" + kb.ArrowRight + "f", "4h"} {
			b.press(keys)
			shown += b.text("body > header") + b.text("main")
			// Instructions are left out, since RDNA has a register named null.
			prose += evaluate[string](b, `((copy) => {
				copy.querySelectorAll("script, code, .text").forEach((e) => e.remove());
				return copy.textContent;
			})(document.body.cloneNode(true))`)
		}
		assert.Contains(t, shown, want, name)
		assert.NotRegexp(t, `NaN|undefined|null|Infinity|∞|\[object`, prose, name)
	}
}
