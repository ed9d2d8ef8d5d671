package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/goccy/go-json"
)

const arrowExport = "export --format arrow -o OUT"

var everyCommand = []string{
	"", "explain", "hotspots", "annotate", "loops", "waits", "memory", "registers", "occupancy", "waves", "counters", "markers",
	"diff IN", "report -o OUT", arrowExport,
	"export --format packed-occupancy -o OUT", "export --format pprof -o OUT", "export --format perfetto -o OUT",
	"export --format json -o OUT", "export --format csv -o OUT", "export --format viewer -o OUT",
}

func (b *bench) decode() error {
	printHeader(fmt.Sprintf("Case (%g MB)", b.megabytes), "Instructions", "AMD", "Memory",
		"Summary", "Speed-up", "Memory", "Arrow", "Speed-up", "Memory")
	for _, name := range b.cases {
		dir, err := b.enlarged(name, b.megabytes, 1)
		if err != nil {
			return err
		}
		var theirs counts
		peer, err := b.peerTrial(dir, &theirs)
		if err != nil {
			return err
		}
		ours, err := b.count(dir)
		if err != nil {
			return err
		}
		s, err := b.best(peer, b.attdecodeTrial(oneCore, "--jobs 1", dir), b.attdecodeTrial(oneCore, arrowExport+" --jobs 1", dir))
		if err != nil {
			return err
		}
		if ours != theirs {
			return fmt.Errorf("%s: attdecode counts %+v, but AMD's library %+v", name, ours, theirs)
		}
		printRow(name, fmt.Sprint(ours.Instructions), b.time(s[0]), s[0].memory(),
			b.time(s[1]), b.ratio(s[0], s[1]), s[1].memory(), b.time(s[2]), b.ratio(s[0], s[2]), s[2].memory())
	}
	return nil
}

// count returns what attdecode's summary finds in dir.
func (b *bench) count(dir string) (counts, error) {
	var out bytes.Buffer
	cmd := exec.Command(b.attdecode, "--json", dir)
	cmd.Stdout = &out
	if _, err := execute(cmd, allCores); err != nil {
		return counts{}, err
	}
	var summary struct {
		Waves        uint64 `json:"detailed_waves"`
		Instructions uint64 `json:"instructions"`
	}
	err := json.Unmarshal(out.Bytes(), &summary)
	return counts(summary), err
}

func (b *bench) peerAlone() error {
	printHeader(fmt.Sprintf("Case (%g MB)", b.megabytes), "Waves", "Instructions", "AMD", "Memory")
	for _, name := range b.cases {
		dir, err := b.enlarged(name, b.megabytes, 1)
		if err != nil {
			return err
		}
		var seen counts
		peer, err := b.peerTrial(dir, &seen)
		if err != nil {
			return err
		}
		s, err := b.best(peer)
		if err != nil {
			return err
		}
		printRow(name, fmt.Sprint(seen.Waves), fmt.Sprint(seen.Instructions), b.time(s[0]), s[0].memory())
	}
	return nil
}

// workers always compares elapsed time, since a second worker saves no CPU time.
func (b *bench) workers() error {
	const streams = 8
	printHeader(fmt.Sprintf("Case (%g MB in %d streams)", b.megabytes, streams), "One worker",
		"Two workers", "Speed-up", "Speed-up of medians", "Memory")
	for _, name := range b.cases {
		dir, err := b.enlarged(name, b.megabytes, streams)
		if err != nil {
			return err
		}
		s, err := b.best(b.attdecodeTrial(allCores, "--jobs 1", dir), b.attdecodeTrial(allCores, "--jobs 2", dir))
		if err != nil {
			return err
		}
		printRow(name, formatSeconds(s[0].wall), formatSeconds(s[1].wall), formatRatio(s[0].wall, s[1].wall),
			formatRatio(s[0].medianWall, s[1].medianWall), s[1].memory())
	}
	return nil
}

func (b *bench) scale() error {
	small, err := b.enlarged(b.cases[0], b.largeMegabytes/10, 1)
	if err != nil {
		return err
	}
	large, err := b.enlarged(b.cases[0], b.largeMegabytes, 1)
	if err != nil {
		return err
	}
	printHeader("Command on "+b.cases[0], fmt.Sprintf("%g MB", b.largeMegabytes/10),
		"Memory", fmt.Sprintf("%g MB", b.largeMegabytes), "Memory",
		"Time ratio", "Output", "Plain write", "Its ratio")
	for _, command := range b.commands {
		s, err := b.best(b.attdecodeTrial(allCores, command, small), b.attdecodeTrial(allCores, command, large))
		if err != nil {
			return err
		}
		row := []string{commandCell(command), b.time(s[0]), s[0].memory(), b.time(s[1]), s[1].memory(), b.ratio(s[1], s[0]), "", "", ""}
		// The disk can set the pace for an output that is larger than its input.
		if float64(s[1].outputBytes) > b.largeMegabytes*1e6 {
			plain, err := b.best(b.writeTrial(s[0].outputBytes), b.writeTrial(s[1].outputBytes))
			if err != nil {
				return err
			}
			row = append(row[:len(row)-3], fmt.Sprintf("%.1f GB", float64(s[1].outputBytes)/1e9),
				b.time(plain[1]), b.ratio(plain[1], plain[0]))
		}
		printRow(row...)
	}
	return nil
}

func commandCell(arguments string) string {
	return "`" + strings.TrimSpace("attdecode "+arguments) + "`"
}

func (b *bench) many() error {
	const processes, dispatches = 500, 20
	dir, err := b.input("many", func(dir string) error {
		return fillCrowded(filepath.Join(b.corpus, "gfx942-loads-x4"), dir, processes, dispatches)
	})
	if err != nil {
		return err
	}
	out := b.outputs()
	printHeader("Command", "Time", "Memory")
	for _, command := range []string{"", arrowExport} {
		s, err := b.best(func() (sample, error) {
			defer os.RemoveAll(out)
			script := `ulimit -n 256 && exec "$0" ` + strings.Replace(command, "OUT", `"$2"`, 1) + ` "$1"`
			return execute(exec.Command("sh", "-c", script, b.attdecode, dir, out), allCores)
		})
		if err != nil {
			return err
		}
		printRow(commandCell(command), b.time(s[0]), s[0].memory())
	}
	return nil
}

func (b *bench) disasm() (err error) {
	object := b.object
	if object == "" {
		object, err = largest(b.corpus, "*/*.out")
		if err != nil {
			return err
		}
	}
	info, err := os.Stat(object)
	if err != nil {
		return err
	}
	llvm := func() (sample, error) { return execute(exec.Command(b.objdump, "-d", "--demangle", object), oneCore) }
	s, err := b.best(llvm, b.attdecodeTrial(oneCore, "disasm", object))
	if err != nil {
		return err
	}
	printHeader("Object (one core)", "Size", filepath.Base(b.objdump), "attdecode", "Speed-up", "Memory")
	printRow(filepath.Base(object), fmt.Sprintf("%.1f MB", float64(info.Size())/1e6),
		b.time(s[0]), b.time(s[1]), b.ratio(s[0], s[1]), s[1].memory())
	return nil
}
