package replay

import (
	"encoding/binary"
	"fmt"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/testkit/llvmtest"
	"github.com/attkit/attkit/isa"
)

// runFreely runs a wave with no trace to follow, so every branch must be known.
func runFreely(t *testing.T, p *Program, entry uint64, launch *Launch, wave int, visit func(*Access)) {
	t.Helper()
	m := newMachine(&p.facts, p.width, launch, wave, false)
	m.visit = visit
	for pc := entry; ; {
		in := p.at(pc)
		require.NotNil(t, in)
		m.step(in, false)
		taken, known := m.decides(in)
		require.True(t, known || in.tests == 0, "the branch at %#x is unknown", pc)
		switch pc = in.end; {
		case in.leaves && in.target == nil:
			return
		case in.leaves && (taken || in.tests == 0):
			pc = *in.target
		}
	}
}

// onTheCPU returns the byte offsets that each thread of each layout uses.
func onTheCPU(t *testing.T) map[string]map[int][]uint32 {
	program := filepath.Join(t.TempDir(), "layouts")
	llvmtest.Run(t, "clang", "testdata/layouts.c", "-o", program)
	out, err := osexec.Command(program).Output()
	require.NoError(t, err)
	layouts := map[string]map[int][]uint32{}
	for line := range strings.Lines(string(out)) {
		var name string
		var thread int
		var offset uint32
		_, err := fmt.Sscan(line, &name, &thread, &offset)
		require.NoError(t, err)
		if layouts[name] == nil {
			layouts[name] = map[int][]uint32{}
		}
		layouts[name][thread] = append(layouts[name][thread], offset)
	}
	return layouts
}

func asListing(t *testing.T, object *addresstable.Object) *addresstable.Object {
	var rows []addresstable.ListingRow
	for pc := range object.Instructions(0, object.LoadSize()) {
		rows = append(rows, addresstable.ListingRow{PC: pc, Text: object.Text(pc)})
	}
	listing, err := addresstable.FromListing("listing", object.Chip(), rows, object.Functions())
	require.NoError(t, err)
	return listing
}

func TestCompiledKernelsGiveTheAddressesOfTheirSource(t *testing.T) {
	const out, pitch, steps = 0x7f12_ffff_ff00, 100, 3 // adding to out carries into its upper word
	arguments := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, out), steps<<32|pitch)
	want := onTheCPU(t)
	for _, gpu := range []string{
		"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1030 -mwavefrontsize64", "gfx1100", "gfx1100 -mwavefrontsize64",
		"gfx1151", "gfx1201", "gfx1201 -mwavefrontsize64",
	} {
		t.Run(gpu, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "layouts.hsaco")
			llvmtest.OpenCL(t, "testdata/layouts.c", gpu, path)
			object, err := addresstable.Open(path)
			require.NoError(t, err)
			require.Len(t, object.Kernels(), len(want))
			listing := asListing(t, object)
			for _, k := range object.Kernels() {
				registers, ok := object.ArgumentRegisters(k.Entry)
				require.True(t, ok)
				launch := Launch{Workgroup: [3]uint32{32, 4, 1}, ThreadIDs: 2, Rsrc2: k.Rsrc2, Arguments: string(arguments), Registers: registers}
				// In a grid of one workgroup its id is known. In any other, only distances between lanes are.
				for code, grid := range map[Code][3]uint32{object: {32, 4, 1}, listing: {}} {
					launch.Grid = grid
					checkLayout(t, code, object.Target(), &k, &launch, want[k.Name], out&0xffffffff)
				}
				if k.WaveSize == 64 {
					assert.Equal(t, 64, GuessWaveSize(listing, object.Target(), k.Entry))
				} else {
					assert.Equal(t, 32, GuessWaveSize(listing, object.Target(), k.Entry))
				}
			}
		})
	}
}

func checkLayout(t *testing.T, code Code, target isa.Target, k *addresstable.Kernel, launch *Launch, want map[int][]uint32, out uint32) {
	p, ok := NewProgram(code, target, k.WaveSize)
	require.True(t, ok)
	assert.True(t, p.UsesIDsBeyondX(k.Entry), k.Name)
	got, unknown := map[Space]map[int][]uint32{LDS: {}, Global: {}}, 0
	for wave := range 128 / k.WaveSize {
		runFreely(t, p, k.Entry, launch, wave, func(a *Access) {
			if a.Lanes == nil || a.Active != a.Sure {
				unknown++
				t.Logf("%s: %#x %s", k.Name, a.Site.PC, code.Text(a.Site.PC))
				return
			}
			if a.Active != 0 {
				assert.Equal(t, a.Site.Space == Global && launch.Grid[0] == 0, a.Spread != 0, k.Name)
			}
			for lane := range Each(a.Active) {
				address, thread := a.Lanes[lane]+a.Offset+a.Site.Offsets[0], wave*k.WaveSize+lane
				if a.Site.Space == Global {
					address -= out
				}
				got[a.Site.Space][thread] = append(got[a.Site.Space][thread], address)
			}
		})
	}
	if assert.Zero(t, unknown, k.Name) {
		assert.True(t, assert.ObjectsAreEqual(want, got[LDS]), "%s in LDS: thread 17 uses %v, not %v", k.Name, got[LDS][17], want[17])
		assert.True(t, assert.ObjectsAreEqual(want, got[Global]), "%s in global memory: thread 17 uses %v, not %v", k.Name, got[Global][17], want[17])
	}
}
