package rocprof

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/attkit/attkit/internal/source"
)

// loadAddressesName is the file that places the code objects of streams that
// have no markers.
const loadAddressesName = "load-addresses.txt"

// A listedLoad places a code object file in the GPU's memory.
type listedLoad struct {
	File    string
	Address uint64
	// ID and Size are 0 if they are not given.
	ID, Size uint64
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// lines yields the numbered lines that are not blank or comments, trimmed.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(lineEnds.Replace(text), "\n") {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(i+1, line) {
				return
			}
		}
	}
}

// parseLoadAddresses reads lines of a file name and an address. It returns the
// good lines along with an error for the first bad one.
func parseLoadAddresses(text string) (loads []listedLoad, firstErr error) {
	for n, line := range lines(text) {
		fields := strings.Fields(line)
		last := fields[len(fields)-1]
		load := listedLoad{File: strings.TrimSpace(strings.TrimSuffix(line, last))}
		var err error
		if load.Address, err = source.ParseAddress(last); err == nil && load.File == "" {
			err = errors.New("no file is named")
		}
		if err == nil {
			loads = append(loads, load)
		} else if firstErr == nil {
			firstErr = fmt.Errorf("line %d: %w; write a code object's file name, a space and its load address", n, err)
		}
	}
	return loads, firstErr
}

// parseKernelFile reads rocprofv2's description of a dispatch: a line that ends
// in the kernel's symbol, then the address, size, id and file of each code object.
func parseKernelFile(text string) (symbol string, loads []listedLoad) {
	for _, line := range lines(text) {
		if _, name, ok := strings.Cut(line, "]: "); ok && symbol == "" {
			symbol = strings.TrimSuffix(strings.TrimSpace(name), ".kd")
			continue
		}
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		address, addressErr := source.ParseAddress(fields[0])
		size, sizeErr := source.ParseAddress(fields[1])
		id, idErr := strconv.ParseUint(fields[2], 10, 64)
		if errors.Join(addressErr, sizeErr, idErr) == nil {
			loads = append(loads, listedLoad{File: strings.Join(fields[3:], " "), Address: address, ID: id, Size: size})
		}
	}
	return symbol, loads
}

// parseAgentInfo returns the distinct kinds of GPU in an agent_info.csv.
func parseAgentInfo(text string) (gpus []source.GPU, err error) {
	text = strings.TrimSpace(lineEnds.Replace(text))
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	// A spreadsheet may have saved it with another separator.
	if i := strings.IndexAny(text, ",;\t"); i >= 0 {
		reader.Comma = rune(text[i])
	}
	rows, err := reader.ReadAll()
	for _, row := range rows[min(1, len(rows)):] {
		field := func(name string) string {
			if i := slices.Index(rows[0], name); i >= 0 && i < len(row) {
				return row[i]
			}
			return ""
		}
		count := func(name string) int {
			n, _ := strconv.ParseUint(field(name), 10, 16)
			return int(n)
		}
		gpu := source.GPU{
			Chip: field("Name"), Product: field("Product_Name"), ComputeUnits: count("Cu_Count"), SIMDsPerCU: count("Simd_Per_Cu"),
			ShaderEngines: count("Num_Shader_Banks"), WavesPerSIMD: count("Max_Waves_Per_Simd"), LDSBytes: count("Lds_Size_In_Kb") << 10,
			XCDs: count("Num_Xcc"), MaxClockMHz: count("Max_Engine_Clk_Fcompute"),
		}
		const maxKinds = 64
		if field("Agent_Type") == "GPU" && len(gpus) < maxKinds && !slices.Contains(gpus, gpu) {
			gpus = append(gpus, gpu)
		}
	}
	return gpus, err
}
