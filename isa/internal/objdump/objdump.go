// Package objdump asks llvm-objdump what instructions are. It is the outside
// judge for the table generator and the tests; nothing else depends on LLVM.
package objdump

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/attkit/attkit/isa/internal/encoding"
)

// Program is the version whose text the disassembler reproduces.
const Program = "llvm-objdump-22"

// Available reports whether Program is installed.
func Available() bool {
	_, err := exec.LookPath(Program)
	return err == nil
}

// Line is one instruction of a listing.
type Line struct {
	Address uint64
	Code    []byte // in memory order
	Text    string // empty if LLVM rejects the word
}

// Flawed reports whether LLVM rejects the instruction, or prints it with a
// comment on what is wrong in place of an operand. One that names a VGPR's bank is no flaw.
func (l Line) Flawed() bool {
	return l.Text == "" || strings.Count(l.Text, "/*") > strings.Count(l.Text, " /*v") || strings.Contains(l.Text, "invalid_param")
}

// List disassembles an object file and passes each line to visit.
func List(path string, wave64 bool, visit func(Line), options ...string) error {
	args := append([]string{"-d", "-z", path}, options...)
	if wave64 {
		args = append(args, "--mattr=+wavefrontsize64")
	}
	cmd := exec.Command(Program, args...)
	// A crash is routine here, and a symbolised stack trace takes seconds.
	cmd.Env = append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1", "LLVM_DISABLE_CRASH_REPORT=1")
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	scanErr := scan(out, visit)
	if err := errors.Join(scanErr, cmd.Wait()); err != nil {
		return fmt.Errorf("%s %s: %w: %.300s", Program, path, err, complaints.String())
	}
	return nil
}

// scan reads lines such as "\ts_nop 0   // 000000001900: BF800000".
func scan(r io.Reader, visit func(Line)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		text, comment, ok := strings.Cut(lines.Text(), "// ")
		address, words, _ := strings.Cut(comment, ": ")
		pc, err := strconv.ParseUint(address, 16, 64)
		if !ok || err != nil {
			continue
		}
		line := Line{Address: pc, Text: strings.TrimSpace(text)}
		for word := range strings.FieldsSeq(words) {
			b, err := hex.DecodeString(word)
			if err != nil || len(b) != 4 {
				break
			}
			slices.Reverse(b)
			line.Code = append(line.Code, b...)
		}
		if strings.HasPrefix(line.Text, ".") || strings.HasPrefix(line.Text, "<") {
			line.Text = ""
		}
		visit(line)
	}
	_, _ = io.Copy(io.Discard, r) // let the program end after an overlong line
	return lines.Err()
}

// Probe disassembles the first instruction of each probe. A probe on which
// LLVM crashes counts as rejected.
func Probe(cpu string, wave64 bool, probes []encoding.Words) ([]Line, error) {
	dir, err := os.MkdirTemp("", "attkit-probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "probes.o")

	const largestBatch, bufferedProbes = 1 << 14, 32
	lines := make([]Line, len(probes))
	// A crash loses the output that LLVM had buffered, so the culprit is a
	// little after the last line. suspects is how far; it is halved until the
	// culprit is alone.
	for done, suspects := 0, 0; done < len(probes); {
		batch := largestBatch
		if suspects > 0 {
			batch = (suspects + 1) / 2
		}
		todo := probes[done:min(done+batch, len(probes))]
		if err := os.WriteFile(path, object(todo), 0o600); err != nil {
			return nil, err
		}
		last := 0
		err := List(path, wave64, func(l Line) {
			if l.Address%probeSize == 0 {
				last = int(l.Address / probeSize)
				lines[done+last] = l
			}
		}, "--mcpu="+cpu)
		var exit *exec.ExitError
		switch {
		case err == nil:
			done, suspects = done+len(todo), suspects-len(todo)
		case !errors.As(err, &exit) || exit.Exited():
			return nil, err
		case len(todo) == 1:
			lines[done] = Line{}
			done, suspects = done+1, 0
		default:
			done, suspects = done+last, min(len(todo)-last, bufferedProbes)
		}
	}
	return lines, nil
}

// ListProbes passes visit every instruction of each probe, with its offset in the
// probe. Unlike [Probe], it fails if LLVM crashes.
func ListProbes(cpu string, probes []encoding.Words, visit func(probe int, offset uint64, line Line)) error {
	file, err := os.CreateTemp("", "attkit-probe")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(object(probes))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return List(file.Name(), false, func(l Line) { visit(int(l.Address/probeSize), l.Address%probeSize, l) }, "--mcpu="+cpu)
}
