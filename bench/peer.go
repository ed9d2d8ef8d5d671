package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/goccy/go-json"

	"github.com/attkit/attkit/addresstable"
)

//go:embed peer/driver.c
var driverSource string

// counts is what both decoders must agree on for their times to be comparable.
type counts struct {
	Waves        uint64 `json:"waves"`
	Instructions uint64 `json:"instructions"`
}

// peerTrial prepares to run AMD's library on the stream in dir. The trial's times
// are those of the decoding call alone; it stores what the library counted in seen.
func (b *bench) peerTrial(dir string, seen *counts) (trial, error) {
	if b.library == "" {
		return nil, errors.New("give AMD's library with --peer")
	}
	library, err := filepath.Abs(b.library)
	if err != nil {
		return nil, err
	}
	stream, err := largest(dir, "*.att")
	if err != nil {
		return nil, err
	}
	driver, table := filepath.Join(b.work, "driver"), filepath.Join(b.work, "table.txt")
	compile := exec.Command("cc", "-O2", "-o", driver, "-x", "c", "-", "-ldl")
	compile.Stdin = strings.NewReader(driverSource)
	if out, err := compile.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling the driver: %w\n%s", err, out)
	}
	if err := writeTable(table, dir); err != nil {
		return nil, err
	}
	return func() (sample, error) {
		var out bytes.Buffer
		cmd := exec.Command(driver, library, stream, table)
		cmd.Stdout = &out
		s, err := execute(cmd, oneCore)
		if err != nil {
			return s, err
		}
		var result struct {
			counts
			Wall, CPU float64
			Stitched  uint64 `json:"stitched_waves"`
		}
		if err := json.Unmarshal(out.Bytes(), &result); err != nil {
			return s, fmt.Errorf("reading the driver's result: %w", err)
		}
		// A decoder that gives up on addresses is fast for the wrong reason.
		if result.Waves == 0 || result.Stitched != result.Waves {
			return s, fmt.Errorf("%s: AMD's library stitched only %d of %d waves to their end", stream, result.Stitched, result.Waves)
		}
		*seen, s.wall, s.cpu = result.counts, result.Wall, result.CPU
		return s, nil
	}, nil
}

// writeTable disassembles the code objects in dir, in the form that the driver reads.
func writeTable(path, dir string) error {
	list, err := os.ReadFile(filepath.Join(dir, loadAddresses))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	addresses := map[string]uint64{}
	for words := strings.Fields(string(list)); len(words) >= 2; words = words[2:] {
		addresses[words[0]], err = strconv.ParseUint(words[1], 0, 64)
		if err != nil {
			return fmt.Errorf("%s: %w", loadAddresses, err)
		}
	}
	var objects []*addresstable.Object
	for _, file := range glob(dir, "*.out") {
		o, err := addresstable.Open(file)
		if err != nil {
			return err
		}
		objects = append(objects, o)
	}
	return writeFile(path, func(w *bufio.Writer) {
		for _, o := range objects {
			name := filepath.Base(o.Name())
			id := strings.TrimSuffix(name[strings.LastIndex(name, "_")+1:], ".out")
			fmt.Fprintln(w, "object", id, addresses[name], o.LoadSize())
			for pc, inst := range o.Instructions(0, o.LoadSize()) {
				fmt.Fprintln(w, pc, inst.Size, inst)
			}
		}
	})
}
