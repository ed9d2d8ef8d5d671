// Package selftest holds a kernel whose path is known, and checks traces of it.
package selftest

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

//go:generate ./build.sh kernels

//go:embed kernels
var kernels embed.FS

// WriteKernels puts the kernel's code objects into dir. It returns their paths, with
// those for one chip before the generic one of its family.
func WriteKernels(dir string) ([]string, error) {
	if err := os.CopyFS(dir, kernels); err != nil {
		return nil, err
	}
	entries, err := kernels.ReadDir("kernels")
	var paths []string
	for _, entry := range slices.Backward(entries) {
		paths = append(paths, filepath.Join(dir, "kernels", entry.Name()))
	}
	return paths, err
}

// Path returns the instructions that every wave of kernel.asm runs, by their position in it.
func Path() []int {
	path := []int{0}
	for left := 16; left > 0; left-- {
		path = append(path, 1, 2, 3)
		if left%2 == 1 {
			path = append(path, 4)
		}
		path = append(path, 5, 6, 7)
	}
	return append(path, 8)
}

// Outcome is what the decoder made of a trace.
type Outcome struct {
	Right, Wrong int // waves that were traced from start to end
	// FirstWrong says where the first wrong wave left the path.
	FirstWrong string
	// Trouble holds the decoder's warnings and errors.
	Trouble []string
}

// Check decodes the streams of one trace, and compares each wave with the path.
func Check(ctx context.Context, streams []string) (outcome Outcome, err error) {
	trace, err := att.Open(ctx, streams, att.Options{})
	if err != nil {
		return outcome, err
	}
	defer trace.Close()
	const instructionBytes = 4
	live, want := map[[2]int][]int{}, Path()
	err = trace.Walk(ctx, func(stream *att.Stream, batch *record.Batch) error {
		for _, wave := range batch.Waves {
			key, entry := [2]int{stream.Index, wave.ID}, batch.Kernels[wave.Kernel]
			for _, instruction := range wave.Instructions {
				position := -1
				if address := batch.Code[instruction.Code].Address; instruction.Code != 0 && address.CodeObject == entry.CodeObject {
					position = int(address.PC-entry.PC) / instructionBytes
				}
				if instruction.Category != record.CategoryContext {
					live[key] = append(live[key], position)
				}
			}
			if wave.Last {
				if wave.Complete && (wave.Kernel != 0 || len(live[key]) > 0) {
					outcome.add(live[key], want, wave.Mismatches)
				}
				delete(live, key)
			}
		}
		return nil
	})
	for _, diagnostic := range trace.Diagnostics() {
		if diagnostic.Severity > record.Note {
			outcome.Trouble = append(outcome.Trouble, diagnostic.Message)
		}
	}
	return outcome, err
}

func (o *Outcome) add(got, want []int, mismatches int) {
	if slices.Equal(got, want) && mismatches == 0 {
		o.Right++
		return
	}
	agreed := 0
	for agreed < min(len(got), len(want)) && got[agreed] == want[agreed] {
		agreed++
	}
	if o.Wrong++; o.Wrong == 1 {
		o.FirstWrong = fmt.Sprintf("it has %d instructions where %d are known, the first %d agree, and the code disagreed with the trace in %d places",
			len(got), len(want), agreed, mismatches)
	}
}
