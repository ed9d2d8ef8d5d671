package viewer

import "testing"

// SetRunLength makes the wstates files take the path of long traces.
func SetRunLength(t *testing.T, n int) {
	old := runLength
	runLength = n
	t.Cleanup(func() { runLength = old })
}

// SetLimits lowers those of a directory.
func SetLimits(t *testing.T, waves, lines int) {
	oldWaves, oldLines := maxWaves, maxLines
	maxWaves, maxLines = waves, lines
	t.Cleanup(func() { maxWaves, maxLines = oldWaves, oldLines })
}
