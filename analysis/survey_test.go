package analysis_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/record"
)

// exported returns some columns of a table of the capture's export, row by row, with small integers.
func (c *capture) exported(t *testing.T, table string, columns ...string) (rows [][]any) {
	t.Helper()
	dir := t.TempDir()
	_, err := arrow.Write(t.Context(), open(t, c.save(t, t.TempDir(), "t", 1), att.Options{}), dir, arrow.Options{})
	require.NoError(t, err)
	content, err := arrowfile.Read(filepath.Join(dir, table+".arrow"))
	require.NoError(t, err)
	rows = make([][]any, content.Rows)
	for _, name := range columns {
		for i, value := range content.Columns[name] {
			if n, is := value.(int64); is {
				value = int(n)
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

func TestCodeSaysWhatItDoes(t *testing.T) {
	c := newCapture(9, 64, globalLoad, dsRead, waitVM(0), mfma32Cycles, branch(-6), branch(1), waitLGKM(0), sEnd)
	w := c.start(1000, record.Place{}).run(flat)
	w.loop(2, func(trip int) { w.run(lds).wait(400 - 396*int64(trip)).run(valu) }).run(jump).end()
	assert.Equal(t, [][]any{
		{"vector_memory", false, nil, nil, nil, nil, nil, 64 * 4},
		{"lds", false, 2, 1, nil, nil, nil, 64 * 4},
		{"vector_memory", true, 2, 1, nil, nil, nil, nil},
		{"matrix", false, 2, 1, 32, 2 * 32 * 32 * 8, "f16", nil},
		{"alu", false, 2, 1, nil, nil, nil, nil},
		{"alu", false, nil, nil, nil, nil, nil, nil},
		{"unknown", true, nil, nil, nil, nil, nil, nil},
		{"other", false, nil, nil, nil, nil, nil, nil},
	}, c.exported(t, "code", "class", "wait", "loop", "loop_depth", "matrix_cycles", "flops", "data_type", "bytes"))
}

func TestIterationsOfNestedLoops(t *testing.T) {
	c := newCapture(9, 64, sMov, sMov, vMov, branch(-2), sMov, branch(-5), vMov, sEnd)
	// The first wave runs each body once, and so shows no loop by itself.
	for slot, trips := range []int{1, 2} {
		w := c.start(1000+1000*int64(slot), record.Place{Slot: uint8(slot)}).run(salu)
		w.loop(trips, func(int) { w.run(salu).loop(trips, func(int) { w.run(valu) }).run(salu) }).run(valu).end()
	}
	assert.Equal(t, [][]any{
		{0, 3, 2, 1, 1, 1008, 8, 2}, {0, 2, 1, 1, 1, 1004, 20, 5},
		{1, 3, 2, 1, 1, 2008, 8, 2}, {1, 3, 2, 2, 2, 2016, 8, 2}, {1, 2, 1, 1, 1, 2004, 28, 7},
		{1, 3, 2, 3, 1, 2036, 8, 2}, {1, 3, 2, 4, 2, 2044, 8, 2}, {1, 2, 1, 2, 2, 2032, 28, 7},
	}, c.exported(t, "iterations", "wave", "loop", "loop_depth", "iteration", "trip", "begin", "duration", "instructions"))
}

func TestAnIterationHoldsItsCalls(t *testing.T) {
	c := newCapture(9, 64, sCall, branch(-2), sEnd, vMov, branch(-2), sReturn)
	w := c.start(1000, record.Place{})
	w.loop(2, func(int) {
		w.JumpTo(w.now, loadAddress+entry+12)
		w.idle(4).loop(2, func(int) { w.run(valu) }).JumpTo(w.now, loadAddress+entry+4)
		w.idle(4)
	}).end()
	assert.Equal(t, [][]any{{4, 1, 8, 2}, {4, 2, 8, 2}, {1, 1, 28, 7}, {4, 1, 8, 2}, {4, 2, 8, 2}, {1, 2, 28, 7}},
		c.exported(t, "iterations", "loop", "trip", "duration", "instructions"))
}

func TestNoIterationSpansAGap(t *testing.T) {
	for from := 1; from < 60; from += 3 {
		c, ran := nestedLoops()
		c.start(1000, record.Place{}).run(ran...).end()
		w := c.start(5000, record.Place{}).run(ran[:from]...).idle(3000)
		c.LosePackets(w.now - 4)
		w.run(ran[from+from%13:]...).end()
		rows, counted := c.exported(t, "iterations", "loop_depth", "complete", "duration", "begin", "trip"), 0
		for _, row := range rows {
			if row[1] == true {
				assert.Equal(t, map[any]int{1: 6*16 + 12, 2: 16}[row[0]], row[2], "gap at %d", from)
			}
			assert.Equal(t, row[3].(int) > 8000, row[4] == nil, "gap at %d: %v", from, row)
		}
		for _, loop := range analyse(t, c.save(t, t.TempDir(), "t", 1)).Loops.Loops {
			counted += int(loop.Iterations)
		}
		assert.Len(t, rows, counted)
	}
}
