package disasm_test

import (
	"bytes"
	"debug/elf"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/cmd/attdecode/internal/disasm"
	"github.com/attkit/attkit/internal/testkit/elftest"
)

const testdata = "../../../../addresstable/testdata"

func synthetic(t *testing.T) *addresstable.Object {
	const nop, end, junk, branch = 0xbf800000, 0xbf810000, 0xffffffff, 0xbf820000
	code := elftest.Pack(nil, []uint32{junk, end, nop, branch | 0xfffe, branch | 2, junk, nop, end})
	o, err := addresstable.New("synthetic", elftest.Object{
		Mach:     elftest.GFX942,
		Sections: []elftest.Section{elftest.Text(0x100, code)},
		Symbols: []elftest.Symbol{
			{Name: "_Z4loopv", Type: elf.STT_FUNC, Value: 0x108, Size: 16},
			{Name: "red\x1b[31m\"\xff", Type: elf.STT_FUNC, Value: 0x11c},
		},
	}.Bytes())
	require.NoError(t, err)
	return o
}

func list(t *testing.T, o *addresstable.Object, options disasm.Options) string {
	var out strings.Builder
	selected, err := disasm.Write(&out, o, options)
	require.NoError(t, err)
	assert.Equal(t, out.Len() > 0, selected)
	return out.String()
}

func TestText(t *testing.T) {
	assert.Equal(t, `; synthetic: gfx942

<0x100>:
  0100  .long 0xffffffff
  0104  s_endpgm

loop():
.L108:
  0108  s_nop 0
  010c  s_branch .L108
  0110  s_branch 0x11c
  0114  .long 0xffffffff

red\x1b[31m"\xff:
  011c  s_endpgm

`, list(t, synthetic(t), disasm.Options{}))
}

type jsonRow struct {
	PC, Size       uint64
	Text, Function string
	Source         string
	Frames         []struct {
		Function, File, Text string
		Line                 int
	}
}

func rows(t *testing.T, o *addresstable.Object, options disasm.Options) (all []jsonRow) {
	options.JSON = true
	for line := range bytes.Lines([]byte(list(t, o, options))) {
		var r jsonRow
		require.NoError(t, json.Unmarshal(line, &r), "%s", line)
		all = append(all, r)
	}
	return all
}

func TestJSONCoversEveryWordAndKeepsRawOffsets(t *testing.T) {
	o := synthetic(t)
	assert.Contains(t, list(t, o, disasm.Options{JSON: true}),
		`{"pc":268,"size":4,"text":"s_branch 65534","source":"","frames":[],"function":"loop()","object":"synthetic","chip":"gfx942"}`+"\n")
	all := rows(t, o, disasm.Options{})
	require.Len(t, all, 8)
	for i, r := range all {
		assert.EqualValues(t, 0x100+4*i, r.PC)
	}
	assert.Equal(t, "red\x1b[31m\"\ufffd", all[7].Function)
}

func TestFilterMatchesNameOrSymbol(t *testing.T) {
	for pattern, want := range map[string]int{`^loop\(`: 4, "^_Z4": 4, "": 5, "absent": 0} {
		assert.Len(t, rows(t, synthetic(t), disasm.Options{Functions: regexp.MustCompile(pattern)}), want, pattern)
	}
}

func TestSource(t *testing.T) {
	o, err := addresstable.Open(testdata + "/kernels.hsaco")
	require.NoError(t, err)
	options := disasm.Options{Functions: regexp.MustCompile("mirror"), Sources: addresstable.NewSources(testdata)}
	text := list(t, o, options)
	assert.Contains(t, text, "void demo::mirror<float>(float*, int):\n; kernel: wave32, 16 VGPRs, 35 SGPRs, 512 bytes of static LDS\n")
	assert.Contains(t, text, "; /src/kernels.hip:18  tile[lane] = blend(data[lane], data[lane + 128]);\n")
	assert.Contains(t, text, ";     /src/./include/blend.h:5  return x * x;\n  1c34  ")

	for _, r := range rows(t, o, options) {
		require.Len(t, r.Frames, len(o.Frames(r.PC)))
		if r.PC == 0x1c34 {
			assert.Equal(t, "/src/./include/blend.h:5 -> /src/./include/blend.h:9 -> /src/kernels.hip:18", r.Source)
			assert.Equal(t, "float square<float>(float)", r.Frames[0].Function)
			assert.Equal(t, "  return x * x;", r.Frames[0].Text)
		}
	}
}

func TestLinkerZerosArePadding(t *testing.T) {
	const codeEnd = 0xbf9f0000
	o, err := addresstable.New("synthetic", elftest.Object{
		Mach: elftest.GFX1100, Sections: []elftest.Section{elftest.Text(0, elftest.Pack(nil, []uint32{codeEnd, 0, 0}))},
	}.Bytes())
	require.NoError(t, err)
	assert.Equal(t, "; synthetic: gfx1100\n\n", list(t, o, disasm.Options{}))
}

func TestClosedOutputIsAnError(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	_, err := disasm.Write(w, synthetic(t), disasm.Options{})
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}
