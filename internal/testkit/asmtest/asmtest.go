// Package asmtest helps to compare the assembly loops with their Go versions.
package asmtest

import (
	"testing"

	"github.com/attkit/attkit/internal/assembly"
)

// Need skips the test if the assembly does not run here, since Go would then be
// compared with itself.
func Need(t testing.TB) {
	t.Helper()
	if !assembly.Enabled {
		t.Skip("the assembly is not in use: it needs amd64 with AVX2, and no purego tag")
	}
}

// Without runs f with the Go loops. The switch is global, so no test may run in parallel.
func Without(f func()) {
	defer func(was bool) { assembly.Enabled = was }(assembly.Enabled)
	assembly.Enabled = false
	f()
}
