package wavetime

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/asmtest"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// randomWave returns a synthetic batch with one wave that wanders through random code.
func randomWave(t *testing.T, random *rand.Rand) *record.Batch {
	texts := []string{
		"v_add_f32_e32 v0, v1, v2", "v_add_f32_e32 v0, v1, v2", "s_add_u32 s0, s1, s2", "global_load_dword", "ds_read_b32", "ds_read_b32",
		"s_waitcnt vmcnt(1)", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(1)", "s_barrier", "s_load_dword", "flat_load_dword",
	}
	b := &record.Batch{Kernels: make([]record.Address, 1), Code: make([]record.Code, 1), Info: record.StreamInfo{Generation: 9}, Last: true}
	for range 60 {
		inst, err := isa.Parse(texts[random.IntN(len(texts))], 4, isa.Mode{Target: isa.GFX942})
		require.NoError(t, err)
		b.Code = append(b.Code, record.Code{Inst: inst})
	}
	w, code := record.Wave{First: true, Last: true, Complete: true}, 0
	for range 2000 {
		stall := random.Int64N(3) * random.Int64N(9)
		w.End += random.Int64N(12)
		code = code%(len(b.Code)-1) + 1
		inst := record.Instruction{Time: w.End, Stall: stall, Duration: stall + random.Int64N(8), Code: record.CodeID(code), Category: record.CategoryVALU}
		switch random.IntN(60) {
		case 0:
			inst.Category, code = record.CategoryJump, random.IntN(len(b.Code))
		case 1:
			inst.Category = record.CategoryJump
		case 2:
			inst.Code, inst.Category = 0, record.Category(random.IntN(int(record.CategoryBVH)))
		case 3:
			code = random.IntN(len(b.Code))
		}
		w.Instructions = append(w.Instructions, inst)
	}
	w.End -= random.Int64N(80)
	b.Waves = append(b.Waves, w)
	return b
}

// oneByOne divides the wave of a batch with none of the shortcuts.
func oneByOne(b *record.Batch) (list StepList, k *Kernel) {
	s, part := &Stream{batch: b, Kernels: make([]*Kernel, 1)}, &b.Waves[0]
	s.program.Update(b)
	w := s.newWave(part)
	list.Steps = make([]Step, len(part.Instructions)+1)
	for i := range part.Instructions {
		inst := &part.Instructions[i]
		w.lay(&list.Steps[i], inst, s.siteOf(w.Kernel, inst), part.End)
		if wait := w.replay.Step(&s.program, int64(i), inst); wait != nil {
			w.Kernel.charge(&list, &list.Steps[i], wait, inst, int64(i))
		}
	}
	w.Executed = int64(len(part.Instructions))
	w.finish(&list.Steps[len(part.Instructions)], part.End, true)
	return list, w.Kernel
}

// withoutCaches clears what only speeds up a site.
func withoutCaches(sites []Site) []Site {
	for _, s := range sites {
		if s.Wait != nil {
			s.Wait.latest = nil
			for i := range s.Wait.Causes {
				s.Wait.Causes[i].code, s.Wait.Causes[i].class = 0, 0
			}
		}
	}
	return sites
}

func TestRunsAndUsualWaitsGiveWhatSingleStepsDo(t *testing.T) {
	check := func() {
		for seed := range uint64(40) {
			b := randomWave(t, rand.New(rand.NewPCG(seed, 1)))
			want, wantKernel := oneByOne(b)
			var s Stream
			s.Add(b, func(_ *Wave, _ *record.Wave, list *StepList) {
				require.Equal(t, want.Steps, list.Steps[1:], seed)
				require.Equal(t, want.Splits, list.Splits, seed)
				var pieced []Step
				for p := range list.Pieces() {
					require.False(t, slices.ContainsFunc(p.Plain, func(st Step) bool { return st.Class == Barrier || st.Class == NumClasses }), seed)
					require.Equal(t, p.Lead.Class == NumClasses, p.Split != nil, seed)
					pieced = append(append(pieced, *p.Lead), p.Plain...)
				}
				require.Equal(t, list.Steps, pieced, seed)
			})
			require.Equal(t, withoutCaches(wantKernel.Sites), withoutCaches(s.Kernels[0].Sites), seed)
		}
	}
	check()
	asmtest.Without(check)
}
