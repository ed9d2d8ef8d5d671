package main

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func run(t *testing.T, events ...event) (string, error) {
	var in bytes.Buffer
	for _, e := range events {
		require.NoError(t, json.NewEncoder(&in).Encode(e))
	}
	var out strings.Builder
	err := check(&in, &out, []*regexp.Regexp{regexp.MustCompile("no corpus")})
	return out.String(), err
}

func logged(message string) event {
	return event{"output", "p", "TestB", "    b_test.go:7: " + message + "\n"}
}

var (
	passA = event{Action: "pass", Package: "p", Test: "TestA"}
	skipB = event{Action: "skip", Package: "p", Test: "TestB"}
)

func TestAllowedSkipsAreCounted(t *testing.T) {
	noTestFiles := event{Action: "skip", Package: "q"}
	out, err := run(t, passA, logged("no corpus"), skipB, noTestFiles)
	require.NoError(t, err)
	assert.Equal(t, "skipped 1: no corpus\n", out)
}

func TestOtherSkipsFail(t *testing.T) {
	out, err := run(t, passA, logged("no corpus, so trying lld"), logged("lld is missing"), skipB)
	assert.ErrorContains(t, err, "should have run: 1")
	assert.Equal(t, "--- SKIP: p TestB: lld is missing\n", out)
}

func TestFailuresAndCrashesShowTheirOutput(t *testing.T) {
	for _, test := range []string{"TestB", ""} {
		out, err := run(t, passA, logged("boom"), event{Action: "fail", Package: "p", Test: test})
		assert.ErrorContains(t, err, "failed")
		assert.Contains(t, out, "boom")
	}
}

func TestAnEmptyRunFails(t *testing.T) {
	_, err := run(t)
	assert.ErrorContains(t, err, "no test ran")
}
