package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/testkit/gfx1250test"
)

func TestEveryGfx1250ResultCarriesTheNote(t *testing.T) {
	dir := gfx1250test.Write(t)
	for _, command := range append([]string{"summary", "diff " + dir}, analysisCommands...) {
		status, stdout, stderr := runAnalysis(t, command, dir)
		assert.Equal(t, exitOK, status, command)
		assert.Regexp(t, `no real capture has checked .* with 0 mismatches`, stdout+stderr, command)
		_, stdout, _ = runAnalysis(t, command, "--json", dir)
		assert.Contains(t, stdout, "unverified_format", command)
		_ = filepath.Join
	}
}
