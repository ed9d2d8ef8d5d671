package analysis_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// The traces of these tests are synthetic, so their answers are known by construction.

const (
	entry       = 0x1000
	loadAddress = 0x7f00_0000_0000

	valu, salu, smem = record.CategoryVALU, record.CategorySALU, record.CategorySMEM
	flat, vmem, lds  = record.CategoryFLAT, record.CategoryVMEM, record.CategoryLDS
	jump, next       = record.CategoryJump, record.CategoryNext
)

type words = []uint32

// gfx942 instructions.
var (
	vMov, vMovOther = words{0x7e000280}, words{0x7e0e0280}
	sMov            = words{0xbe800080}
	sLoad           = words{0xc0020000, 0}
	globalLoad      = words{0xdc508000, 0x007f0000}
	dsRead          = words{0xd86c0000, 0}
	mfma32Cycles    = words{0xd3cc0000, 0x04020100}
	sBarrier        = words{0xbf8a0000}
	sEnd            = words{0xbf810000}
	sCall, sReturn  = words{0xbe9e1e00}, words{0xbe801d1e}
)

func waitVM(n uint32) words   { return words{0xbf8c0f70 | n} }
func waitLGKM(n uint32) words { return words{0xbf8cc07f | n<<8} }

// branch is s_cbranch_scc1 over a number of words, counted from the next instruction.
func branch(over int16) words { return words{0xbf850000 | uint32(uint16(over))} }

// A capture is one stream and its code.
type capture struct {
	*encode.Stream
	generation int
	object     elftest.Object
}

func newCapture(generation int, threads uint32, code ...words) *capture {
	var text []byte
	for _, inst := range code {
		text = elftest.Pack(text, inst)
	}
	c := &capture{Stream: encode.New(generation), generation: generation, object: elftest.Object{
		Mach:     map[int]uint32{9: elftest.GFX942, 11: elftest.GFX1100, 12: elftest.GFX1201}[generation],
		Sections: []elftest.Section{elftest.Text(entry, text)},
		Symbols:  []elftest.Symbol{{Name: "synthetic", Type: elf.STT_FUNC, Value: entry, Size: uint64(len(text))}},
	}}
	c.EnableMarkers(0)
	c.Load(0, 1, loadAddress, 0x10000)
	c.Launch(100, encode.Launch{Address: loadAddress + entry, Workgroup: [3]uint32{threads, 1, 1}, Wave32: generation > 9})
	return c
}

func (c *capture) save(t *testing.T, dir, process string, dispatch int) string {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, process+"_gfx942_code_object_id_1.out"), c.object.Bytes(), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s_1_shader_engine_0_%d.att", process, dispatch)), c.Bytes(), 0o600))
	return dir
}

func (c *capture) analyse(t *testing.T) *analysis.Results {
	t.Helper()
	r := analyse(t, c.save(t, t.TempDir(), "t", 1))
	require.Zero(t, r.Hotspots.Kernels[0].Unresolved, "%v", r.Hotspots.Diagnostics)
	checkInvariants(t, r)
	return r
}

func open(t *testing.T, path string, options att.Options) *att.Trace {
	t.Helper()
	trace, err := att.Open(t.Context(), []string{path}, options)
	require.NoError(t, err)
	t.Cleanup(func() { trace.Close() })
	return trace
}

func analyse(t *testing.T, path string) *analysis.Results {
	t.Helper()
	r, err := analysis.Run(t.Context(), open(t, path, att.Options{}), analysis.Options{Parts: analysis.AllParts | analysis.PartExplain})
	require.NoError(t, err)
	return r
}

// A runner issues one wave's instructions back to back.
type runner struct {
	encode.Wave
	now, slot int64
}

func (c *capture) start(time int64, place record.Place) *runner {
	r := &runner{c.Start(time, place), time, 1}
	if c.generation == 9 {
		r.slot = 4
	}
	return r
}

func (r *runner) run(categories ...record.Category) *runner {
	for _, category := range categories {
		r.Issue(r.now, category)
		r.now += r.slot
	}
	return r
}

func (r *runner) idle(cycles int64) *runner {
	r.now += cycles
	return r
}

// wait runs a wait that stalls for some cycles. On gfx9 they include its issue.
func (r *runner) wait(stall int64) *runner {
	if r.slot == 4 {
		stall -= 4
	}
	return r.idle(stall).run(record.CategoryImmed)
}

// barrier runs gfx9's, which is left at a time.
func (r *runner) barrier(left int64) *runner {
	r.run(record.CategoryMessage).now = left - 4
	return r.run(record.CategoryImmed)
}

// loop runs a body and its backward branch.
func (r *runner) loop(trips int, body func(trip int)) *runner {
	for trip := range trips {
		body(trip)
		r.run(map[bool]record.Category{false: jump, true: next}[trip == trips-1])
	}
	return r
}

func (r *runner) end() {
	if r.slot == 4 {
		r.run(record.CategoryMessage)
	}
	r.End(r.now + r.slot)
}
