package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// viewerGrowth is about how many times larger than its stream a viewer directory is.
const viewerGrowth = 4

// programTrial runs any program on one core.
func (b *bench) programTrial(program string, args ...string) trial {
	return func() (sample, error) { return execute(exec.Command(program, args...), oneCore) }
}

// viewer reads our own export of the first case, enlarged, and then the directories that were given.
func (b *bench) viewer() error {
	if b.earlier == "" {
		fmt.Println("Left out: give an earlier attdecode with --earlier.")
		return nil
	}
	raw, err := b.enlarged(b.cases[0], b.megabytes/viewerGrowth, 1)
	if err != nil {
		return err
	}
	exported, err := b.input(filepath.Base(raw)+"-viewer", func(dir string) error {
		_, err := execute(exec.Command(b.attdecode, "export", "--format", "viewer", "-o", filepath.Join(dir, "export"), raw), allCores)
		return err
	})
	if err != nil {
		return err
	}
	printHeader("Directory", "Size", "Command", "Earlier", "Now", "Speed-up", "Memory")
	if err := b.viewerRows(b.cases[0]+", repeated and exported by attdecode", exported); err != nil {
		return err
	}
	for _, dir := range b.viewers {
		if err := b.viewerRows(filepath.Base(dir), dir); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) viewerRows(name, dir string) error {
	for _, command := range []string{"", "hotspots"} {
		args := append(strings.Fields(command), dir)
		s, err := b.best(b.programTrial(b.earlier, args...), b.programTrial(b.attdecode, args...))
		if err != nil {
			return err
		}
		printRow(name, fmt.Sprintf("%.0f MB", float64(sizeOf(dir))/1e6), commandCell(command), b.time(s[0]), b.time(s[1]), b.ratio(s[0], s[1]), s[1].memory())
	}
	return nil
}
