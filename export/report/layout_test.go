package report_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/corpus"
)

// cutOff lists the texts that reach past what clips them, or out of their column of the listing.
// The list of kernels may shorten a name, which the views repeat.
const cutOff = `(() => {
	const found = [];
	const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) {
		const range = new Range();
		range.selectNode(texts.currentNode);
		const box = range.getBoundingClientRect();
		if (box.width === 0 || texts.currentNode.parentElement.closest(".tooltip")) continue;
		let scrolls = false;
		for (let e = texts.currentNode.parentElement; e; e = e.parentElement) {
			const { overflowX, overflowY } = getComputedStyle(e);
			if (overflowX === "visible" && !e.matches("html, .row > span")) continue;
			const frame = e.getBoundingClientRect();
			scrolls ||= /auto|scroll/.test(overflowY) || e.matches(".row > *");
			if (box.left < frame.left - 1 || box.right > frame.right + 1 || (!scrolls && box.bottom > frame.bottom + 1)) found.push(texts.currentNode.data);
		}
	}
	const pen = new OffscreenCanvas(1, 1).getContext("2d");
	for (const list of document.querySelectorAll("select:not([name=Kernel])")) {
		pen.font = getComputedStyle(list).font;
		if (pen.measureText(list.selectedOptions[0].text).width + 16 > list.clientWidth) found.push(list.selectedOptions[0].text);
	}
	return found;
})()`

// saveCutDemo saves the demo with a stream that ends early.
func saveCutDemo(t *testing.T) string {
	input := saveDemo(t, false)
	streams, err := filepath.Glob(filepath.Join(input, "*.att"))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(streams[0], 100_003))
	return input
}

func TestNoTextIsCutOff(t *testing.T) {
	check := func(b *tab) {
		for _, view := range b.texts("nav button") {
			b.click("nav [name=" + view + " i]")
			assert.Empty(b, evaluate[[]string](b, cutOff), view)
			if view == "Timeline" || view == "Listing" {
				b.press("hn")
				assert.Empty(b, evaluate[[]string](b, cutOff), view+" with a selection")
			}
		}
	}
	t.Run("demo", func(t *testing.T) {
		atBothSizes(t, []string{"--diff", saveDemo(t, true), saveProcesses(t, false, true), saveCutDemo(t)}, check)
	})
	for _, name := range []string{"gfx950-four-dispatches", "gfx950-counters-32se", "gfx9-rocprofv2-small-waves", "gfx1201-wmma"} {
		t.Run(name, func(t *testing.T) { atBothSizes(t, []string{corpus.Case(t, name)}, check) })
	}
	t.Run("gfx950-triton-gemm", func(t *testing.T) {
		atBothSizes(t, []string{"--diff", corpus.Case(t, "gfx950-triton-gemm-a"), corpus.Case(t, "gfx950-triton-gemm-b")}, check)
	})
}
