package tool

import (
	"bytes"
	"debug/elf"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheEmbeddedLibraryFitsIntoAnyProgram(t *testing.T) {
	file, err := elf.NewFile(bytes.NewReader(prebuilt))
	require.NoError(t, err)
	needed, err := file.ImportedLibraries()
	require.NoError(t, err)
	assert.Equal(t, []string{"libc.so.6", "libdl.so.2", "libpthread.so.0"}, needed)
	assert.Nil(t, file.Section(".gnu.version_r"), "no version of glibc is required")
	assert.Nil(t, file.Section(".tbss"), "static thread-local storage can make a late dlopen fail")

	flags, err := file.DynValue(elf.DT_FLAGS_1)
	require.NoError(t, err)
	assert.NotZero(t, flags[0]&uint64(elf.DF_1_NODELETE))

	symbols, err := file.DynamicSymbols()
	require.NoError(t, err)
	var exported []string
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			exported = append(exported, symbol.Name)
		}
	}
	assert.ElementsMatch(t, []string{"OnLoad", "OnUnload", "roctxProfilerPause", "roctxProfilerResume", "rocprofiler_set_api_table"}, exported)
}
