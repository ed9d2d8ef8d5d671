package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/testkit/exporttest"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{exporttest.Eventful(t)}, &out))
	assert.Regexp(t, `Stall cycles\n +1000  0x108  s_waitcnt vmcnt\(0\)\n`, out.String())
	assert.Contains(t, out.String(), "error: ")
}

func TestRunExplainsTheDemo(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{exporttest.Demo(t)}, &out))
	assert.Regexp(t, `^"synthetic_tiled_gemm", bound: latency.*\n  Loads are issued too late .* \(at most \d+% to gain\)\n    Issue that load`, out.String())
}
