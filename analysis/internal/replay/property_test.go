package replay

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/isa"
)

// A wave is a plain interpreter's state, in which every value is known.
type wave struct {
	v    [6][64]uint32
	s    [4]uint32
	scc  bool
	mask [3]uint64 // exec, vcc and s[8:9]
	// probes has the addresses and active lanes of each LDS read.
	probes []probe
	text   []string
	random *rand.Rand
}

type probe struct {
	addresses [64]uint32
	active    uint64
}

func (w *wave) emit(format string, args ...any) {
	w.text = append(w.text, fmt.Sprintf(format, args...))
}

func (w *wave) constant() uint32 {
	n := uint32(w.random.IntN(12))
	return []uint32{n, n, 1 << n, 1<<n - 1, ^uint32(0) << n, 31, w.random.Uint32()}[w.random.IntN(7)]
}

func (w *wave) scalarSource() (string, uint32) {
	if r := w.random.IntN(8); r < len(w.s) {
		return fmt.Sprint("s", r), w.s[r]
	}
	c := w.constant()
	return fmt.Sprintf("%#x", c), c
}

func (w *wave) source() (text string, lanes [64]uint32) {
	if r := w.random.IntN(11); r < len(w.v) {
		return fmt.Sprint("v", r), w.v[r]
	}
	text, word := w.scalarSource()
	for lane := range lanes {
		lanes[lane] = word
	}
	return text, lanes
}

type plainOperation struct {
	format string
	f      func(a, b, c uint32) uint32
}

// Those without a function are not modelled, and give random words.
var plainVector = []plainOperation{
	{"v_mov_b32 %s, %s%.0s%.0s", func(a, _, _ uint32) uint32 { return a }},
	{"v_add_u32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a + b }},
	{"v_sub_u32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a - b }},
	{"v_mul_lo_u32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a * b }},
	{"v_mad_u32_u24 %s, %s, %s, %s", func(a, b, c uint32) uint32 { return (a&0xffffff)*(b&0xffffff) + c }},
	{"v_and_b32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a & b }},
	{"v_or_b32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a | b }},
	{"v_xor_b32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return a ^ b }},
	{"v_lshlrev_b32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return b << (a % 32) }},
	{"v_lshrrev_b32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return b >> (a % 32) }},
	{"v_ashrrev_i32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return uint32(int32(b) >> (a % 32)) }},
	{"v_lshl_or_b32 %s, %s, %s, %s", func(a, b, c uint32) uint32 { return a<<(b%32) | c }},
	{"v_bfe_u32 %s, %s, %s, %s", func(a, b, c uint32) uint32 { return a >> (b % 32) & (1<<(c%32) - 1) }},
	{"v_bfi_b32 %s, %s, %s, %s", func(a, b, c uint32) uint32 { return a&b | c&^a }},
	{"v_bitop3_b32 %s, %s, %s, %s bitop3:0xde", func(a, b, c uint32) uint32 { return a ^ c | b }},
	{"v_min_u32 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return min(a, b) }},
	{"v_add_u16 %s, %s, %s%.0s", func(a, b, _ uint32) uint32 { return (a + b) & 0xffff }},
	{"v_add_u32_sdwa %s, %s, %s%.0s dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1 src1_sel:WORD_0", func(a, b, _ uint32) uint32 { return a>>8&0xff + b&0xffff }},
	{"v_fma_f32 %s, %s, %s, %s", nil},
	{"v_add_u32_e64 %s, %s, %s%.0s clamp", nil},
	{"v_add_u32_dpp %s, %s, %s%.0s row_shr:1 row_mask:0xf bank_mask:0xf", nil},
	{"global_load_dword %s, v[10:11], off%.0s%.0s%.0s", nil},
}

var plainScalar = []plainOperation{
	{"s_mul_i32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a * b }},
	{"s_cselect_b32 %s, %s, %s", func(a, b, scc uint32) uint32 { return a*scc + b*(1-scc) }},
	{"s_and_b32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a & b }},
	{"s_or_b32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a | b }},
	{"s_andn2_b32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a &^ b }},
	{"s_lshl_b32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a << (b % 32) }},
	{"s_lshr_b32 %s, %s, %s", func(a, b, _ uint32) uint32 { return a >> (b % 32) }},
	{"s_absdiff_i32 %s, %s, %s", nil},
}

func (w *wave) vectorStep() {
	op, to := plainVector[w.random.IntN(len(plainVector))], 1+w.random.IntN(len(w.v)-1)
	aText, a := w.source()
	bText, b := w.source()
	cText, c := w.source()
	selects := w.random.IntN(8) == 0
	if selects {
		op.format = "v_cndmask_b32 %s, %s, %s, vcc%.0s"
	}
	w.emit(op.format, fmt.Sprint("v", to), aText, bText, cText)
	for lane := range Each(w.mask[0]) {
		switch {
		case selects:
			w.v[to][lane] = [2]uint32{a[lane], b[lane]}[w.mask[1]>>lane&1]
		case op.f == nil:
			w.v[to][lane] = w.random.Uint32()
		default:
			w.v[to][lane] = op.f(a[lane], b[lane], c[lane])
		}
	}
	w.emit("ds_read_b32 v20, v%d", to)
	w.probes = append(w.probes, probe{w.v[to], w.mask[0]})
}

func (w *wave) scalarStep() {
	i, to := w.random.IntN(len(plainScalar)), w.random.IntN(len(w.s))
	aText, a := w.scalarSource()
	bText, b := w.scalarSource()
	w.emit(plainScalar[i].format, fmt.Sprint("s", to), aText, bText)
	if w.s[to] = w.random.Uint32(); plainScalar[i].f != nil {
		w.s[to] = plainScalar[i].f(a, b, truth(w.scc))
	}
	if i >= 2 {
		w.scc = w.s[to] != 0
	}
}

func (w *wave) maskStep() {
	exec, vcc, saved := &w.mask[0], &w.mask[1], &w.mask[2]
	switch w.random.IntN(8) {
	case 0, 1:
		aText, a := w.source()
		bText, b := w.source()
		signed := w.random.IntN(2)
		w.emit("v_cmp_lt_%c32 vcc, %s, %s", "ui"[signed], aText, bText)
		*vcc = 0
		for lane := range Each(*exec) {
			*vcc |= uint64(truth([2]bool{a[lane] < b[lane], int32(a[lane]) < int32(b[lane])}[signed])) << lane
		}
	case 2:
		w.emit("s_and_saveexec_b64 s[8:9], vcc")
		*saved, *exec = *exec, *exec&*vcc
		w.scc = *exec != 0
	case 3:
		w.emit("s_xor_b64 exec, exec, s[8:9]")
		*exec ^= *saved
		w.scc = *exec != 0
	case 4, 5:
		w.emit("s_or_b64 exec, exec, s[8:9]")
		*exec |= *saved
		w.scc = *exec != 0
	case 6:
		r, lane := w.random.IntN(len(w.v)), w.random.IntN(64)
		w.emit("v_readlane_b32 s1, v%d, %d", r, lane)
		w.s[1] = w.v[r][lane]
	case 7:
		r, lane := 1+w.random.IntN(len(w.v)-1), w.random.IntN(64)
		w.emit("v_writelane_b32 v%d, s2, %d", r, lane)
		w.v[r][lane] = w.s[2]
	}
}

func programOf(t *testing.T, target isa.Target, waveSize int, text ...string) *Program {
	t.Helper()
	var rows []addresstable.ListingRow
	for i, line := range append(text, "s_endpgm") {
		rows = append(rows, addresstable.ListingRow{PC: uint64(4 * i), Text: line})
	}
	listing, err := addresstable.FromListing("synthetic", target.String(), rows, nil)
	require.NoError(t, err)
	p, ok := NewProgram(listing, target, waveSize)
	require.True(t, ok)
	return p
}

var oneWave = Launch{Workgroup: [3]uint32{64, 1, 1}, ThreadIDs: 1}

// Random programs mix what is modelled with what is not, on registers that start with random words.
func TestAnAddressIsRightOrUnknown(t *testing.T) {
	var outright, relative, unknown int
	for seed := range uint64(400) {
		w := &wave{random: rand.New(rand.NewPCG(seed, 15)), mask: [3]uint64{^uint64(0), 0, ^uint64(0)}}
		w.emit("s_mov_b64 s[8:9], -1")
		w.mask[1], w.scc = w.random.Uint64(), w.random.IntN(2) == 0
		for r := range w.s {
			w.s[r] = w.random.Uint32()
		}
		for r := range w.v {
			for lane := range 64 {
				w.v[r][lane] = uint32(lane)
			}
			w.emit("v_mov_b32 v%d, v0", r)
		}
		for range 40 {
			[]func(){w.vectorStep, w.vectorStep, w.scalarStep, w.maskStep}[w.random.IntN(4)]()
		}
		probes, listing := w.probes, strings.Join(w.text, "\n")
		runFreely(t, programOf(t, isa.GFX950, 64, w.text...), 0, &oneWave, 0, func(a *Access) {
			if a.Site.Space != LDS {
				return
			}
			want := probes[0]
			probes = probes[1:]
			right := a.Sure&^want.active == 0 && want.active&^a.Active == 0
			switch {
			case a.Lanes == nil || want.active == 0:
				unknown++
			case a.Spread == 0:
				outright++
			default:
				relative++
			}
			if a.Lanes != nil && want.active != 0 {
				base := func(lane int) uint32 { return want.addresses[lane] - a.Lanes[lane] - a.Offset }
				for lane := range Each(want.active) {
					right = right && base(lane) == base(bits.TrailingZeros64(want.active)) && base(lane)&^a.Spread == 0
				}
			}
			require.True(t, right, "seed %d, line %d of\n%s", seed, a.Site.PC/4+1, listing)
		})
		assert.Empty(t, probes)
	}
	assert.Greater(t, min(outright, relative, unknown), 500, "%d, %d and %d", outright, relative, unknown)
}
