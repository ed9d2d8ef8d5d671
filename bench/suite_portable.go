package main

import (
	"bytes"
	"fmt"
	"os/exec"
)

// portable compares two builds of this checkout, and checks that they print the same.
func (b *bench) portable() error {
	assembly, err := b.build("assembly")
	if err != nil {
		return err
	}
	pure, err := b.build("purego", "-tags=purego")
	if err != nil {
		return err
	}
	printHeader(fmt.Sprintf("Case (%g MB)", b.megabytes), "Summary", "In Go", "Ratio", "`hotspots`", "In Go", "Ratio")
	for _, name := range b.cases {
		dir, err := b.enlarged(name, b.megabytes, 1)
		if err != nil {
			return err
		}
		row := []string{name}
		for _, command := range []string{"summary", "hotspots"} {
			var want, got bytes.Buffer
			s, err := b.best(printingTrial(assembly, command, dir, &want), printingTrial(pure, command, dir, &got))
			if err != nil {
				return err
			}
			if !bytes.Equal(want.Bytes(), got.Bytes()) {
				return fmt.Errorf("the two builds print different results for %s on %s", command, name)
			}
			row = append(row, b.time(s[0]), b.time(s[1]), b.ratio(s[1], s[0]))
		}
		printRow(row...)
	}
	return nil
}

// printingTrial runs a command on one core, and appends what it prints to out.
func printingTrial(program, command, input string, out *bytes.Buffer) trial {
	return func() (sample, error) {
		cmd := exec.Command(program, command, "--jobs", "1", input)
		cmd.Stdout = out
		return execute(cmd, oneCore)
	}
}
