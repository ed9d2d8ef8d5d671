package results

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/resultstest"
)

const base = 0x7f00_0000_0000

var (
	synthetic = resultstest.Run{Agent: 7, Chip: "gfx942", Base: base, Symbol: "_Z4gemmv", Offset: 0x1100, Dispatch: 3, Threads: 256, LDSBytes: 4096}
	third     = map[int]bool{3: true}
)

func read(t *testing.T, content []byte) ([]*Run, error) {
	path := filepath.Join(t.TempDir(), "42 ?#%_results.db")
	require.NoError(t, os.WriteFile(path, content, 0o444))
	runs, err := Read(files.At(path), third)
	left, listErr := os.ReadDir(filepath.Dir(path))
	require.NoError(t, listErr)
	require.Len(t, left, 1)
	return runs, err
}

func TestBothFilesSayTheSame(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(synthetic.Database(t))
	require.NoError(t, errors.Join(err, w.Close()))
	for name, content := range map[string][]byte{
		"database":               synthetic.Database(t),
		"database in WAL mode":   synthetic.Database(t, "PRAGMA journal_mode = WAL"),
		"compressed database":    packed.Bytes(),
		"JSON":                   synthetic.JSON(t),
		"JSON saved with a mark": append([]byte("\ufeff"), synthetic.JSON(t)...),
		"JSON cut in API calls":  bytes.TrimRight(synthetic.JSON(t), "]}"),
	} {
		runs, err := read(t, content)
		require.NoError(t, err, name)
		assert.Nil(t, WithAgent(runs, 6), "%s: the CPU", name)
		run := WithAgent(runs, 7)
		require.NotNil(t, run, name)
		assert.Equal(t, source.GPU{
			Chip: "gfx942", Product: resultstest.Product, ComputeUnits: 304, ShaderEngines: 32, SIMDsPerCU: 4,
			WavesPerSIMD: 8, LDSBytes: 65536, XCDs: 8, MaxClockMHz: 2100,
		}, run.GPUs[7], name)
		assert.Equal(t, []source.Placement{{ID: 1, Address: base, Size: 1 << 16}}, run.Loads(7), name)
		launch, _ := run.Launch(7, 3)
		assert.Equal(t, Launch{
			source.Launch{Name: "gemm()", Symbol: "_Z4gemmv", Grid: [3]uint32{10240, 1, 1}, Workgroup: [3]uint32{256, 1, 1}, LDSBytes: 4096, ScratchBytes: 16},
			Kernel{CodeObject: 1, Symbol: "_Z4gemmv", Entry: base + 0x1100, SGPRs: 32},
		}, launch, name)
		_, onOther := run.Launch(8, 3)
		assert.False(t, onOther, name)
		assert.NotContains(t, fmt.Sprint(*run), resultstest.Secret, name)
	}
}

func TestObjectsThatSharedMemoryAreNotPlaced(t *testing.T) {
	runs, err := read(t, synthetic.Database(t, `INSERT INTO rocpd_info_code_object_run VALUES
		(2, 1, 4096, 65536, 4096), (3, 1, 8192, 16, 8192), (4, 1, 16384, 16, 16384), (5, 1, 73728, 16, 69632), (6, 0, 69632, 16, 69632)`))
	require.NoError(t, err)
	assert.Equal(t, []source.Placement{{ID: 5, Address: 69632, Size: 4112}, {ID: 1, Address: base, Size: 1 << 16}}, runs[0].Loads(7))
}

func TestBadFiles(t *testing.T) {
	const tool = `{"rocprofiler-sdk-tool":[{`
	database := synthetic.Database(t)
	for want, content := range map[string][]byte{
		"damaged or cut short":    database[:len(database)/2],
		"lacks a table or column": synthetic.Database(t, "ALTER TABLE rocpd_info_code_object_run DROP COLUMN load_base"),
		"schema 3": synthetic.Database(t, `DROP TABLE rocpd_kernel_dispatch_run; CREATE VIEW rocpd_kernel_dispatch_run AS
			WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT max(n) FROM endless`),
		"description of a GPU": synthetic.Database(t, "UPDATE rocpd_info_agent_run SET extdata = '"+resultstest.Secret+"'"),
		"ends early":           synthetic.JSON(t)[:200],
		"from about byte":      []byte(tool + `"agents":[` + resultstest.Secret),
		"not the JSON":         []byte(tool + strings.Repeat(`"a":{`, 20_000)),
		"longer than 16 MiB":   []byte(tool + `"metadata":"` + strings.Repeat("x", 20<<20)),
	} {
		_, err := read(t, content)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "TOKEN")
	}
	for _, content := range [][]byte{nil, []byte(`[1, 2`), synthetic.Database(t, "DROP VIEW rocpd_info_agent; DROP TABLE rocpd_info_agent_run")} {
		runs, err := read(t, content)
		require.NoError(t, err, "another program's file")
		assert.Empty(t, runs)
	}
}

func TestRealJSON(t *testing.T) {
	runs, err := Read(files.At(filepath.Join(corpus.Kernel(t, "softmax"), "published", "big_results.json")), nil)
	require.NoError(t, err)
	run := WithAgent(runs, 47920)
	require.NotNil(t, run)
	assert.Equal(t, "AMD Instinct MI350X", run.GPUs[47920].Product)
	assert.Len(t, run.Loads(47920), 9)
	assert.Contains(t, run.Loads(47920), source.Placement{ID: 9, Address: 136714909646848, Size: 1411249})
}

// checkRuns asks of a fuzzed file what its users do.
func checkRuns(t *testing.T, runs []*Run) {
	for _, run := range runs {
		for agent := range run.GPUs {
			var reached uint64
			for _, p := range run.Loads(agent) {
				require.True(t, reached <= p.Address && p.ID != 0 && p.Size != 0)
				reached = p.Address + p.Size
			}
			run.Launch(agent, 3)
		}
	}
}

func FuzzDatabase(f *testing.F) {
	f.Add(synthetic.Database(f))
	f.Fuzz(func(t *testing.T, image []byte) {
		r := &reader{file: new(files.File), dispatches: third}
		_ = r.query(io.NewSectionReader(bytes.NewReader(image), 0, int64(len(image))))
		checkRuns(t, r.runs)
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(synthetic.JSON(f))
	f.Fuzz(func(t *testing.T, text []byte) {
		r := &reader{file: new(files.File), dispatches: third}
		_ = r.readJSON(bytes.NewReader(text))
		checkRuns(t, r.runs)
	})
}

func TestChangedBytesGiveRunsOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sound := range [][]byte{synthetic.Database(t), synthetic.JSON(t)} {
		for range 300 {
			changed := bytes.Clone(sound)
			for range 3 {
				changed[random.IntN(len(changed))] = byte(random.Uint32())
			}
			runs, err := read(t, changed)
			checkRuns(t, runs)
			assert.NotContains(t, fmt.Sprint(err), "TOKEN")
		}
	}
}
