// Package resultstest writes synthetic results.db and results.json files, with the
// fields of rocprofv3's that attkit reads.
package resultstest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"
)

// Secret is in the recorded environment of every file.
const Secret = "TOKEN=hunter2"

// A Run is a process with a CPU and one GPU, which loaded one kernel as code object 1 and
// launched it once, as 40 workgroups.
type Run struct {
	Agent    uint64
	Chip     string
	Base     uint64
	Symbol   string
	Offset   uint64
	Dispatch int
	Threads  uint32
	LDSBytes int
}

// The GPU's description.
const (
	Product      = "Synthetic GPU"
	ComputeUnits = 304
)

type object = map[string]any

func (r Run) gpu() object {
	return object{
		"id": object{"handle": r.Agent}, "type": 2, "name": r.Chip, "product_name": Product, "cu_count": ComputeUnits,
		"num_shader_banks": 32, "simd_per_cu": 4, "max_waves_per_simd": 8, "lds_size_in_kb": 64, "num_xcc": 8, "max_engine_clk_fcompute": 2100,
	}
}

func (r Run) cpu() object {
	return object{"id": object{"handle": r.Agent - 1}, "type": 1, "name": "a CPU"}
}

func (r Run) kernel() object {
	return object{
		"kernel_id": 9, "code_object_id": 1, "kernel_name": r.Symbol + ".kd", "sgpr_count": 32, "group_segment_size": 0,
		"kernel_address": object{"handle": r.Base + r.Offset},
	}
}

func text(t testing.TB, value any) string {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

// JSON returns the run's results.json.
func (r Run) JSON(t testing.TB) []byte {
	agent := object{"handle": r.Agent}
	launch := object{"dispatch_info": object{
		"agent_id": agent, "kernel_id": 9, "dispatch_id": r.Dispatch, "group_segment_size": r.LDSBytes, "private_segment_size": 16,
		"workgroup_size": object{"x": r.Threads, "y": 1, "z": 1}, "grid_size": object{"x": 40 * r.Threads, "y": 1, "z": 1},
	}}
	load := object{"code_object_id": 1, "agent_id": agent, "load_base": r.Base, "load_size": 1 << 16, "load_delta": r.Base}
	return fmt.Appendf(nil, `{"rocprofiler-sdk-tool":[{"metadata":{"command":[%q]},"agents":[%s,%s],"code_objects":[%s],"kernel_symbols":[%s],`+
		`"buffer_records":{"kernel_dispatch":[%s],"hip_api":[]}}]}`,
		Secret, text(t, r.cpu()), text(t, r.gpu()), text(t, load), text(t, r.kernel()), text(t, launch))
}

// Database returns the run's results.db, after any further statements. Its tables end in _run.
func (r Run) Database(t testing.TB, statements ...string) []byte {
	path := filepath.Join(t.TempDir(), "results.db")
	conn, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, conn.Exec(`PRAGMA page_size = 512; PRAGMA synchronous = OFF;
		CREATE TABLE rocpd_info_process_run (environment);
		CREATE TABLE rocpd_info_agent_run (id INTEGER PRIMARY KEY, name, product_name, extdata);
		CREATE TABLE rocpd_info_code_object_run (id INTEGER PRIMARY KEY, agent_id, load_base, load_size, load_delta);
		CREATE TABLE rocpd_info_kernel_symbol_run (id INTEGER PRIMARY KEY, code_object_id, kernel_name, sgpr_count, group_segment_size, extdata);
		CREATE TABLE rocpd_kernel_dispatch_run (dispatch_id, agent_id, kernel_id, group_segment_size, private_segment_size,
			grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z);
		CREATE VIEW rocpd_info_agent AS SELECT * FROM rocpd_info_agent_run`))
	insert := func(table string, values ...any) {
		row := ""
		for _, value := range values {
			row += "," + sqlite3.Quote(value)
		}
		require.NoError(t, conn.Exec("INSERT INTO rocpd_"+table+"_run VALUES ("+row[1:]+")"))
	}
	insert("info_process", Secret)
	insert("info_agent", 0, "a CPU", "a CPU", text(t, r.cpu()))
	insert("info_agent", 1, r.Chip, Product, text(t, r.gpu()))
	insert("info_code_object", 1, 1, int64(r.Base), 1<<16, int64(r.Base))
	insert("info_kernel_symbol", 9, 1, r.Symbol+".kd", 32, 0, text(t, r.kernel()))
	insert("kernel_dispatch", r.Dispatch, 1, 9, r.LDSBytes, 16, 40*int(r.Threads), 1, 1, int(r.Threads), 1, 1)
	for _, statement := range statements {
		require.NoError(t, conn.Exec(statement))
	}
	require.NoError(t, conn.Close())
	image, err := os.ReadFile(path)
	require.NoError(t, err)
	return image
}
