package viewerdir_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/internal/testkit/resultstest"
)

// withBarrier returns the costs of a wave that runs the given rows, from cycle 108 to
// 100,108, between two moves. That is long enough to span several batches.
func withBarrier(t *testing.T, generation int, rows string) []analysis.Instruction {
	files := listed(1, "v_mov_b32 v0, 0", "s_barrier", "v_mov_b32 v1, 0", "s_endpgm")
	for name, text := range files {
		files[name] = strings.NewReplacer("900", "100120", `"gfxip": 9`, fmt.Sprint(`"gfxip": `, generation)).Replace(text)
	}
	files[ownName+"w.json"] = `{"wave": {"cu": 0, "timeline": [[3, 100020]], "instructions": [[104,6,0,4,1],` + rows + `,[100108,6,0,4,3],[100112,11,0,8,4]]}}`
	results, err := analysis.Run(t.Context(), exporttest.Open(t, att.Options{}, exporttest.Save(t, files)), analysis.Options{Parts: analysis.PartHotspots})
	require.NoError(t, err)
	require.Len(t, results.Hotspots.Instructions, 4)
	return results.Hotspots.Instructions
}

func TestBarriersOfBothDecodersReadAlike(t *testing.T) {
	want := withBarrier(t, 9, "[108,9,100000,100000,2]")
	assert.Equal(t, want, withBarrier(t, 9, "[108,11,0,4,2],[112,9,99996,99996,2]"))
	assert.Equal(t, want, withBarrier(t, 9, "[108,11,0,4,2],[70000,9,30108,30108,2]"))

	for _, row := range []string{"[108,9,0,1,2]", "[108,11,0,100000,2]"} {
		costs := withBarrier(t, 11, row)
		barrier := costs[slices.IndexFunc(costs, func(i analysis.Instruction) bool { return i.Mnemonic == "s_barrier" })]
		assert.Equal(t, analysis.ClassBarrier, barrier.Class, row)
		assert.EqualValues(t, 100_000, barrier.Cycles, row)
	}
}

func TestALaunchTightensTheBound(t *testing.T) {
	run := resultstest.Run{Agent: 7, Chip: "gfx942", Base: 1 << 40, Symbol: "k", Dispatch: 3, Threads: 256, LDSBytes: 32 << 10}
	files := listed(1, "v_mov_b32 v0, 0", "s_endpgm")
	files[ownName+"code.json"] = strings.ReplaceAll(files[ownName+"code.json"], `"", 4,`, `"", 1,`)
	for symbol, want := range map[string]float64{"k": 2, "another": 8} {
		run.Symbol = symbol
		dir := exporttest.Save(t, with(files, map[string]string{"host/42_results.db": string(run.Database(t))}))
		assert.Equal(t, resultstest.Product, exporttest.Open(t, att.Options{}, dir).Dispatches()[0].GPU().Product)
		_, k := summaryOf(t, dir)
		assert.Equal(t, want, k.Limit.Waves, symbol)
	}
}
