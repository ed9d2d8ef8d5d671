package replay

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/isa"
)

// lines is code in which every address has the next line of text.
type lines []string

func (l lines) Text(pc uint64) string { return l[pc/4] }

func (l lines) Inst(pc uint64) (isa.Inst, bool) {
	if pc/4 >= uint64(len(l)) {
		return isa.Inst{}, false
	}
	inst := isa.Inst{Size: 4, Class: isa.ClassSALU}
	if strings.HasPrefix(l.Text(pc), "v_") {
		inst.Class = isa.ClassVALU
	}
	return inst, true
}

// runAnyText requires that no result is left over for a register that the instruction does not write.
func runAnyText(t *testing.T, target isa.Target, waveSize int, text lines) {
	p, _ := NewProgram(text, target, waveSize)
	p.UsesIDsBeyondX(0)
	var m *machine
	for i := range text {
		if i%8 == 0 { // before too much is unknown
			m = newMachine(&p.facts, waveSize, &oneWave, 0, false)
			m.visit = func(*Access) {}
			for r := range register(256) {
				m.registers[firstVGPR+r], m.registers[r] = m.registers[firstVGPR], constant(uint32(r))
			}
		}
		m.step(p.at(uint64(4*i)), false)
		require.False(t, slices.ContainsFunc(m.results[:], func(v *value) bool { return v != nil }), text[i])
	}
}

func TestRandomInstructionsWholeAndCut(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	for _, target := range []isa.Target{isa.GFX908, isa.GFX950, isa.GFX1030, isa.GFX1100, isa.GFX1200} {
		for _, waveSize := range []int{32, 64} {
			var text lines
			for len(text) < 4000 {
				code := binary.LittleEndian.AppendUint64(nil, random.Uint64()|1<<31*uint64(truth(random.IntN(8) > 0)))
				inst, err := isa.Decode(append(code, code...), isa.Mode{Target: target, Wave64: waveSize == 64})
				if line := inst.String(); err == nil && !strings.Contains(line, "/*") {
					text = append(text, line, line[:random.IntN(len(line))])
				}
			}
			runAnyText(t, target, max(waveSize, 64*int(truth(target.Generation() == 9))), text)
		}
	}
}

func FuzzListing(f *testing.F) {
	f.Add("v_add_co_u32 v2, vcc, s4, v2\nv_addc_co_u32 v3, vcc, v4, v3, vcc\nglobal_load_dword v9, v[2:3], off offset:8")
	f.Add("s_and_saveexec_b64 s[2:3], vcc\nv_writelane_b32 v1, s2, 3\nds_read2_b32 v[0:1], v1 offset0:1\nscratch_store_dword off, v1, off")
	f.Add("v_cmpx_lt_u32 exec, v0, s1\nbuffer_load_dword v2, s[8:11], 0 offen lds\nv_bitop3_b32 v1, v0, s1, 7 bitop3:0x6c\ns_cselect_b64 s[0:1], -1, 0")
	f.Fuzz(func(t *testing.T, text string) {
		runAnyText(t, isa.GFX950, 64, strings.Split(text, "\n"))
		runAnyText(t, isa.GFX1200, 32, strings.Split(text, "\n"))
	})
}
