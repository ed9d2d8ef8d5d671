package wavetime

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func indices(ops []Op) []int64 {
	found := []int64{}
	for _, op := range ops {
		found = append(found, op.Index)
	}
	slices.Sort(found)
	return found
}

func TestLastWait(t *testing.T) {
	type list = []int64
	for _, c := range []struct {
		target           isa.Target
		code             string // "?" is a load without an address
		causes, released list
	}{
		{isa.GFX942, "global_load_dword; global_store_dword; global_load_dword; s_waitcnt vmcnt(1)", list{1}, list{0, 1}},
		{isa.GFX942, "global_load_dword; s_waitcnt vmcnt(1)", list{}, list{}},
		{isa.GFX942, "s_buffer_load_dword; ds_read_b32; s_waitcnt lgkmcnt(0)", list{0, 1}, list{0, 1}},
		{isa.GFX942, "s_load_dword; ds_read_b32; ds_read_b32; s_waitcnt lgkmcnt(1)", list{0, 2}, list{1}},
		{isa.GFX942, "flat_load_dword; s_waitcnt vmcnt(0) lgkmcnt(0)", list{0}, list{0}},
		{isa.GFX942, "global_load_dword; ?; s_waitcnt vmcnt(0)", list{}, list{}},
		{isa.GFX942, strings.Repeat("global_load_dword; ", 100) + "s_waitcnt vmcnt(62)", list{37}, list{36, 37}},
		{isa.GFX1100, "global_load_b32; global_store_b32; s_waitcnt vmcnt(0)", list{0}, list{0}},
		{isa.GFX1100, "global_store_b32; global_store_b32; s_waitcnt_vscnt null, 0x1", list{0}, list{0}},
		{isa.GFX1200, "global_load_b32; ds_load_b32; ds_load_b32; s_wait_loadcnt_dscnt 0x101", list{1}, list{1}},
	} {
		b := &record.Batch{Code: make([]record.Code, 1), Info: record.StreamInfo{Generation: c.target.Generation()}}
		var p Program
		var wait *Wait
		w := Counters{ListReleased: true}
		for i, text := range strings.Split(c.code, "; ") {
			inst := record.Instruction{Category: record.CategoryVMEM}
			if text != "?" {
				parsed, err := isa.Parse(text, 4, isa.Mode{Target: c.target})
				require.NoError(t, err)
				inst.Code, b.Code = record.CodeID(len(b.Code)), append(b.Code, record.Code{Inst: parsed})
			}
			p.Update(b)
			wait = w.Step(&p, int64(i), &inst)
		}
		require.NotNil(t, wait, c.code)
		assert.Equal(t, c.causes, indices(wait.Causes), c.code)
		assert.Equal(t, c.released, indices(wait.Released), c.code)
		assert.Equal(t, strings.Contains(c.code, "?"), wait.Blind, c.code)
	}
}
