package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/testkit/corpus"
)

func TestMemoryAndRegistersText(t *testing.T) {
	plain, _ := plainAndTuned(t)
	for command, want := range map[string]string{
		"memory":    `(?s)Replayed +\d+ waves; 0 of .*LDS: .* 100.0% known.*conflict +passes +ideal.*Global memory: `,
		"registers": `(?s)VGPRs +\d+ +\d+ +0\n.*Next wave +free .*The peak of \d+ .*tiled_gemm.cl:\d+.*longest-lived`,
		"annotate":  `(?s)idle conflict live .*×.? +\d+ [│ ]+0x\w+ +ds_`,
	} {
		status, stdout, stderr := runAnalysis(t, command, plain)
		assert.Equal(t, exitOK, status, command)
		assert.Regexp(t, want, stdout, command)
		assert.Empty(t, stderr, command)
	}
}

func TestAWorkgroupThatCannotBeIsRefused(t *testing.T) {
	for _, size := range []string{"0", "64,64", "1,1,1,1", "-1", "x", "4294967297", "4294967296,4294967296", "16,"} {
		status, _, stderr := runAnalysis(t, "memory --workgroup", size, "trace")
		assert.Equal(t, exitUsage, status, size)
		assert.Contains(t, stderr, "--workgroup", size)
	}
}

func TestThePictureOfARealConflict(t *testing.T) {
	_, stdout, _ := runAnalysis(t, "memory", corpus.Kernel(t, "attention"))
	assert.Contains(t, stdout, `
  bank      0   8  16  24  32  40  48  56
  pass 1    0   1   2   3  12  13  14  15
  pass 2   24  25  26  27  20  21  22  23
`)
	assert.Contains(t, stdout, "In LDS bytes 0x0 to 0x8000, swizzle byte addresses with addr ^= (addr >> 7) & 0x10")
}
