package contract

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const jsonLegend = "Command, path and type of each field that --json prints. A field pinned as null need only exist."

// A shape is the fields of some commands' JSON.
type shape struct {
	facts
	// typed is false for a path that has only been null, or an empty list's items.
	typed map[[2]string]bool
}

func newShape() shape { return shape{facts{}, map[[2]string]bool{}} }

// read adds one document, or one per line.
func (s shape) read(t *testing.T, command string, text []byte) {
	t.Helper()
	require.NotEmpty(t, text, command)
	for documents := json.NewDecoder(bytes.NewReader(text)); documents.More(); {
		var value any
		require.NoError(t, documents.Decode(&value), command)
		s.visit(command, "$", value)
	}
}

func (s shape) visit(command, path string, value any) {
	var kind string
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for name, field := range value {
			s.visit(command, path+"."+name, field)
		}
	case []any:
		kind = "array"
		s.visit(command, path+"[]", nil)
		for _, item := range value {
			s.visit(command, path+"[]", item)
		}
	case string:
		kind = "string"
	case float64:
		kind = "number"
	case bool:
		kind = "bool"
	}
	key := [2]string{command, path}
	s.typed[key] = s.typed[key] || kind != ""
	if kind != "" {
		s.add(command, path, kind)
	}
}

// alwaysEmpty are the lists that no input fills: the demo is sound, and every
// matrix opcode has its cycles.
var alwaysEmpty = [][2]string{{"demo", "$.diagnostics[]"}, {"loops", "$.matrix[].unknown_opcodes[]"}}

// pin checks a pin file. It does not write one that misses the items of a list.
func (s shape) pin(t *testing.T, name string) {
	t.Helper()
	for key, typed := range s.typed {
		switch isItem := strings.HasSuffix(key[1], "[]"); {
		case isItem && *update:
			require.True(t, typed || slices.Contains(alwaysEmpty, key), "no input fills %s; add one that does", key)
		case !typed || !*update:
			s.add(key[0], key[1], "null")
		}
	}
	s.keep(t, name, jsonLegend)
}

// analyses are the commands that take one trace and can write result tables.
var analyses = []string{"annotate", "counters", "hotspots", "loops", "markers", "occupancy", "waits", "waves"}

func TestAttdecodeJSON(t *testing.T) {
	in, s := newInputs(t), newShape()
	run := func(command string, args ...string) {
		s.read(t, command, attdecode(t, slices.Concat([]string{command, "--json"}, args)...))
	}
	for _, input := range []string{in.demo, in.eventful, in.nested} {
		s.read(t, "(none)", attdecode(t, "--json", input))
		run("summary", input)
		for _, command := range analyses {
			run(command, input)
		}
		run("export", "-o", t.TempDir(), input)
		run("report", "-o", filepath.Join(t.TempDir(), "report.html"), input)
	}
	run("counters", "--names", "SQ_VALU_MFMA_BUSY_CYCLES", in.eventful)
	run("hotspots", "--by", "line", in.demo)
	run("diff", "--fail-above", "5%", in.tuned, in.demo)
	run("diff", in.demo, in.tuned)
	run("diff", in.eventful, in.eventful)
	run("diff", in.nested, nestedLoops(t, "first"))
	run("report", "-o", filepath.Join(t.TempDir(), "report.html"), "--diff", in.demo, in.tuned)
	run("demo")
	run("tokens", in.eventful)
	run("tokens", radeonTokens(t))
	run("disasm", "--source-dir", in.demo, filepath.Join(in.demo, "synthetic_gfx942_code_object_id_1.out"))
	s.pin(t, "attdecode-json.txt")
}
