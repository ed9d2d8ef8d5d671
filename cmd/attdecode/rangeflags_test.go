package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

func TestEveryListFlagTakesARangeWithoutAnEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	s := encode.New(9)
	s.Start(100, record.Place{}).End(200)
	require.NoError(t, os.Mkdir("in", 0o777))
	for _, name := range []string{"0_1", "1_1", "3_1", "0_7", "0_90000000"} { // engine and dispatch
		require.NoError(t, os.WriteFile(filepath.Join("in", "1_2_shader_engine_"+name+".att"), s.Bytes(), 0o666))
	}
	for flags, want := range map[string]string{
		"--wave 0-":             "Exported 5 streams",
		"--se 0-":               "Exported 5 streams",
		"--se 1-":               "Exported 2 streams",
		"--se -1":               "Exported 4 streams",
		"--se 0,2-":             "Exported 4 streams",
		"--dispatch 2-":         "Exported 2 streams",
		"--se 4-":               "no stream has the chosen",
		"--dispatch 1-90000000": "Exported 5 streams",
	} {
		_, printed := exportLine(t, "export --format csv -o out "+flags, "in")
		assert.Contains(t, printed, want, flags)
	}
}
