package main

import (
	"fmt"

	"github.com/attkit/attkit/internal/testkit/kerneltest"
)

const fewLoops, manyLoops, longKernel = 500, 5000, 200_000

var loopShapes = []struct {
	name   string
	kernel kerneltest.Kernel
}{
	{"in a row", kerneltest.Kernel{Arithmetic: 2}},
	{"in nests of ten, with waits and MFMAs", kerneltest.Kernel{Depth: 10, Arithmetic: 1, Memory: true, Waves: 4}},
}

var loopCommands = []string{"", "explain", "loops", "annotate", "annotate --top 1000", "report -o OUT", "diff IN"}

func (b *bench) synthetic(k kerneltest.Kernel) (string, error) {
	return b.input(fmt.Sprintf("synthetic-%d-%d-%t-%d-%d-%d-%d", k.Loops, k.Depth, k.Memory, k.Arithmetic, k.Straight, k.Seed, k.Waves), k.Write)
}

// kernels measures how the commands scale with the code, where scale does with the trace.
func (b *bench) kernels() error {
	printHeader("Command, and synthetic loops", fmt.Sprintf("%d loops", fewLoops), fmt.Sprintf("%d loops", manyLoops), "Time ratio", "Memory")
	for _, shape := range loopShapes {
		if err := b.moreLoops(shape.name, shape.kernel); err != nil {
			return err
		}
	}
	fmt.Println()
	return b.unlikeKernels()
}

func (b *bench) moreLoops(name string, k kerneltest.Kernel) (err error) {
	var dirs [2]string
	for i, loops := range []int{fewLoops, manyLoops} {
		k.Loops = loops
		if dirs[i], err = b.synthetic(k); err != nil {
			return err
		}
	}
	for _, command := range loopCommands {
		s, err := b.best(b.attdecodeTrial(oneCore, command, dirs[0]), b.attdecodeTrial(oneCore, command, dirs[1]))
		if err != nil {
			return err
		}
		printRow(commandCell(command)+", "+name, b.time(s[0]), b.time(s[1]), b.ratio(s[1], s[0]), s[1].memory())
	}
	return nil
}

func (b *bench) unlikeKernels() (err error) {
	var dirs [2]string
	for i := range dirs {
		if dirs[i], err = b.synthetic(kerneltest.Kernel{Straight: longKernel, Seed: uint64(i)}); err != nil {
			return err
		}
	}
	once := *b // these take seconds each
	once.runs = 1
	s, err := once.best(b.attdecodeTrial(oneCore, "diff IN", dirs[0]), b.programTrial(b.attdecode, "diff", dirs[1], dirs[0]))
	if err != nil {
		return err
	}
	printHeader("Synthetic kernels, one run", "With itself", "With an unlike one", "Time ratio", "Memory")
	printRow(fmt.Sprintf("%s of %d random instructions", commandCell("diff"), longKernel), b.time(s[0]), b.time(s[1]), b.ratio(s[1], s[0]), s[1].memory())
	return nil
}
