package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asRocprofv3 exports the demo's viewer directory into a folder, and hides our additions
// and the launch from it.
func asRocprofv3(t *testing.T, demo, folder string) string {
	require.Equal(t, exitOK, invoke(t, "export", "--format", "viewer", "-o", folder, demo).status)
	dir := filepath.Join(folder, "ui_output_agent_1_dispatch_1")
	for name, key := range map[string]string{"filenames.json": `"attkit"`, "occupancy.json": `"events"`} {
		changeFile(t, filepath.Join(dir, name), func(text []byte) []byte { return bytes.Replace(text, []byte(key), []byte(`"hidden"`), 1) })
	}
	return dir
}

func TestNothingIsMissingOnlyIfThatWasChecked(t *testing.T) {
	const checked, unchecked = "Nothing is missing", "whether the capture had others was not checked"
	dir := filepath.Join(t.TempDir(), "host")
	require.Equal(t, exitOK, invoke(t, "demo", "-o", dir).status)
	assert.Contains(t, invoke(t, dir).stdout, checked)

	require.NoError(t, os.Remove(filepath.Join(dir, "synthetic_attcapture.json")))
	assert.Contains(t, invoke(t, dir).stdout, unchecked)

	asRocprofv3(t, dir, filepath.Dir(dir))
	assert.Contains(t, invoke(t, filepath.Dir(dir)).stdout, checked)
	assert.Contains(t, invoke(t, "--se", "0", filepath.Dir(dir)).stdout, unchecked)
}

func TestABoundIsShownAsOne(t *testing.T) {
	dir := asRocprofv3(t, saveDemo(t), t.TempDir())
	for _, command := range []string{"summary", "occupancy"} {
		assert.Regexp(t, `at most \d+ of 8 waves/SIMD, a bound from the listing's \d+ VGPRs`, invoke(t, command, dir).stdout)
		assert.Contains(t, invoke(t, command, "--json", dir).stdout, `"upper_bound": true`)
	}
}
