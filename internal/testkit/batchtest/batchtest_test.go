package batchtest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/batchtest"
	"github.com/attkit/attkit/record"
)

// after returns a stream at cycle 100 in which wave 0 has ended and wave 1 has not.
func after(t *testing.T) *batchtest.Stream {
	s := new(batchtest.Stream)
	require.NoError(t, s.Add(batch(record.Wave{First: true, Last: true}, record.Wave{ID: 1, First: true})))
	return s
}

func batch(parts ...record.Wave) *record.Batch {
	return &record.Batch{Kernels: make([]record.Address, 1), Code: make([]record.Code, 1), Waves: parts, Time: 100}
}

func TestBrokenPromisesAreFound(t *testing.T) {
	running := func(inst record.Instruction) record.Wave {
		return record.Wave{ID: 1, Instructions: []record.Instruction{inst}}
	}
	for want, b := range map[string]*record.Batch{
		"follows wave 2":     batch(record.Wave{ID: 2, First: true, Begin: 100}, record.Wave{ID: 1}),
		"second first part":  batch(record.Wave{ID: 1, First: true}),
		"no first part":      batch(record.Wave{ID: 2}),
		"follows the last":   batch(record.Wave{ID: 0}),
		"the next ID is 2":   batch(record.Wave{ID: 3, First: true, Begin: 100}),
		"begins at 99":       batch(record.Wave{ID: 2, First: true, Begin: 99}),
		"no kernel 1":        batch(record.Wave{ID: 1, Kernel: 1}),
		"Stall:-1":           batch(running(record.Instruction{Stall: -1})),
		"Duration:-1":        batch(running(record.Instruction{Duration: -1})),
		"Code:1":             batch(running(record.Instruction{Code: 1})),
		"Category:unknown":   batch(running(record.Instruction{Category: record.CategoryBVH + 1})),
		"impossible segment": batch(record.Wave{ID: 1, States: []record.Segment{{}}}),
		"no last part":       {Last: true},
	} {
		assert.ErrorContains(t, after(t).Add(b), want)
	}
}

func TestNothingFollowsTheLastBatch(t *testing.T) {
	s, last := after(t), batch(record.Wave{ID: 1, Last: true})
	last.Last = true
	require.NoError(t, s.Add(last))
	assert.ErrorContains(t, s.Add(batch()), "a batch follows the last")
}
