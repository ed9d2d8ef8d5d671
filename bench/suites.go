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

var racedCommands = []string{"", "hotspots", "waits", "loops", "explain --full", "report -o OUT", arrowExport}

var everyCommand = []string{
	"", "explain", "explain --full", "hotspots", "annotate", "loops", "waits", "memory", "registers", "occupancy", "waves", "counters", "markers",
	"timeline", "diff IN", "compare IN", "report -o OUT", arrowExport,
	"export --format packed-occupancy -o OUT", "export --format pprof -o OUT", "export --format perfetto -o OUT",
	"export --format parquet -o OUT", "export --format json -o OUT", "export --format csv -o OUT", "export --format viewer -o OUT",
}

// decode gives each command a row and each case a column. A case's programs take turns.
func (b *bench) decode() error {
	columns := []string{fmt.Sprintf("%g MB", b.megabytes)}
	rows := [][]string{{"Instructions"}, {"AMD's library"}}
	for _, command := range racedCommands {
		rows = append(rows, []string{commandCell(command)})
	}
	for _, name := range b.cases {
		instructions, s, err := b.race(name)
		if err != nil {
			return err
		}
		columns, rows[0] = append(columns, name), append(rows[0], fmt.Sprint(instructions))
		rows[1] = append(rows[1], b.time(s[0])+", "+s[0].memory())
		for i, ours := range s[1:] {
			rows[2+i] = append(rows[2+i], fmt.Sprintf("**%s** %s, %s", b.ratio(s[0], ours), b.time(ours), ours.memory()))
		}
	}
	printHeader(columns...)
	for _, row := range rows {
		printRow(row...)
	}
	return nil
}

// race returns a case's instructions, and the samples of AMD's library and then of racedCommands.
func (b *bench) race(name string) (instructions uint64, samples []sample, err error) {
	dir, err := b.enlarged(name, b.megabytes, 1)
	if err != nil {
		return 0, nil, err
	}
	var theirs counts
	peer, err := b.peerTrial(dir, &theirs)
	if err != nil {
		return 0, nil, err
	}
	ours, err := b.count(dir)
	if err != nil {
		return 0, nil, err
	}
	trials := []trial{peer}
	for _, command := range racedCommands {
		trials = append(trials, b.attdecodeTrial(oneCore, command+" --jobs 1", dir))
	}
	samples, err = b.best(trials...)
	if err == nil && ours != theirs {
		err = fmt.Errorf("%s: attdecode counts %+v, but AMD's library %+v", name, ours, theirs)
	}
	return ours.Instructions, samples, err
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
	printHeader(fmt.Sprintf("%g MB", b.megabytes), "Streams", "One core", "Two cores", "Speed-up", "Speed-up of medians", "Memory")
	for _, row := range []struct {
		command string
		streams int
	}{{"", 8}, {"hotspots", 1}} {
		for _, name := range b.cases {
			dir, err := b.enlarged(name, b.megabytes, row.streams)
			if err != nil {
				return err
			}
			s, err := b.best(b.attdecodeTrial(oneCore, row.command+" --jobs 1", dir), b.attdecodeTrial(allCores, row.command+" --jobs 2", dir))
			if err != nil {
				return err
			}
			printRow(commandCell(row.command)+" on "+name, fmt.Sprint(row.streams), formatSeconds(s[0].wall), formatSeconds(s[1].wall),
				formatRatio(s[0].wall, s[1].wall), formatRatio(s[0].medianWall, s[1].medianWall), s[1].memory())
		}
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
