package rocprof

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/source"
)

func TestNames(t *testing.T) {
	for name, want := range map[string]StreamName{
		"49424_1026_shader_engine_3_20.att": {Prefix: "49424", Agent: 1026, SE: 3, Dispatch: 20},
		"my_run_2_77_shader_engine_0_1.att": {Prefix: "my_run_2", Agent: 77, Dispatch: 1},
		"trace_shader_engine_31_2.att":      {Prefix: "trace", SE: 31, Dispatch: 2},
		"shader_engine_1_2.att":             {SE: 1, Dispatch: 2},
		"gemm_v2_kernel_v13_se4.att":        {Prefix: "gemm_v2_kernel", SE: 4, Dispatch: 13, Rocprofv2: true},
	} {
		got, ok := ParseStreamName(name)
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
	for name, want := range map[string]source.ObjectName{
		"382_gfx950_code_object_id_4.out":    {Prefix: "382", Chip: "gfx950", ID: 4},
		"a_b_gfx90a_code_object_id_1234.out": {Prefix: "a_b", Chip: "gfx90a", ID: 1234},
		"gfx1100_code_object_id_1.out":       {Prefix: "", Chip: "gfx1100", ID: 1},
	} {
		got, ok := source.ParseObjectName(name)
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAgentInfo(t *testing.T) {
	const gpu = `"GPU",304,"gfx942","MI300X",8,2100` + "\r\n"
	const text = `"Agent_Type","Cu_Count","Name","Product_Name","Num_Xcc","Max_Engine_Clk_Fcompute"` + "\r\n\r\n" + `"CPU",64,"a CPU",""` + "\r\n" + gpu + gpu
	for _, change := range [][2]string{{",", ","}, {",", ";"}, {",", "\t"}, {"\r\n", "\r"}, {`"`, ""}, {`"Agent_Type`, " \n\"Agent_Type"}} {
		gpus, err := parseAgentInfo(strings.ReplaceAll(text, change[0], change[1]))
		require.NoError(t, err)
		assert.Equal(t, []source.GPU{{Chip: "gfx942", Product: "MI300X", ComputeUnits: 304, XCDs: 8, MaxClockMHz: 2100}}, gpus, "%q", change)
	}
}

func FuzzText(f *testing.F) {
	f.Add("k dispatch[1] GPU[2]: _Z1kv.kd\n0x1000 0x20 3 a.out\nb.out 0x2000\n")
	f.Add("Agent_Type,Name\nGPU,gfx942\n")
	f.Fuzz(func(t *testing.T, text string) {
		loads, _ := parseLoadAddresses(text)
		_, more := parseKernelFile(text)
		for _, load := range append(loads, more...) {
			require.NotEmpty(t, load.File)
		}
		_, _ = parseAgentInfo(text)
	})
}
