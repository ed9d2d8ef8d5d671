// Package runner starts the Go programs that tests build, and the test binary itself.
//
// A test of another processor's build runs under an emulator, by go test -exec. Its
// programs need the same one, which ATT_TEST_EXEC names.
package runner

import (
	"context"
	"os"
	"os/exec"
)

// Emulator returns the emulator's name, or "" if the test runs natively.
func Emulator() string { return os.Getenv("ATT_TEST_EXEC") }

// Command is exec.CommandContext, through the emulator if there is one.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if emulator := Emulator(); emulator != "" {
		return exec.CommandContext(ctx, emulator, append([]string{program}, args...)...)
	}
	return exec.CommandContext(ctx, program, args...)
}
