package files

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// LoadAddressesName is the file that places the code objects of streams that
// have no markers.
const LoadAddressesName = "load-addresses.txt"

const maxTextBytes = 16 << 20

// A Load places a code object file in the GPU's memory.
type Load struct {
	File    string
	Address uint64
	// ID and Size are 0 if they are not given.
	ID, Size uint64
}

// Text returns a small text file's content, whatever byte-order mark it has.
func (f *File) Text() (string, error) {
	content, err := f.ReadAll(maxTextBytes)
	if err != nil {
		return "", err
	}
	return string(DecodeText(content)), nil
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

// ParseAddress reads a hexadecimal address that begins with 0x, or a decimal one.
func ParseAddress(text string) (uint64, error) {
	digits, base := text, 10
	if hex, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		digits, base = hex, 16
	}
	address, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not an address such as 0x7f0000000000", text)
	}
	return address, nil
}

// ParseLoadAddresses reads lines of a file name and an address. It returns the
// good lines along with an error for the first bad one.
func ParseLoadAddresses(text string) (loads []Load, firstErr error) {
	for n, line := range lines(text) {
		fields := strings.Fields(line)
		last := fields[len(fields)-1]
		load := Load{File: strings.TrimSpace(strings.TrimSuffix(line, last))}
		var err error
		if load.Address, err = ParseAddress(last); err == nil && load.File == "" {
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

// ParseKernelFile reads rocprofv2's description of a dispatch: a line that ends
// in the kernel's symbol, then the address, size, id and file of each code object.
func ParseKernelFile(text string) (symbol string, loads []Load) {
	for _, line := range lines(text) {
		if _, name, ok := strings.Cut(line, "]: "); ok && symbol == "" {
			symbol = strings.TrimSuffix(strings.TrimSpace(name), ".kd")
			continue
		}
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		address, addressErr := ParseAddress(fields[0])
		size, sizeErr := ParseAddress(fields[1])
		id, idErr := strconv.ParseUint(fields[2], 10, 64)
		if errors.Join(addressErr, sizeErr, idErr) == nil {
			loads = append(loads, Load{File: strings.Join(fields[3:], " "), Address: address, ID: id, Size: size})
		}
	}
	return symbol, loads
}

// An Agent is a GPU as rocprofv3's agent_info.csv describes it.
type Agent struct {
	Chip, Product                                           string
	ComputeUnits, SIMDsPerCU, Engines, WavesPerSIMD, LDSKiB int
}

// ParseAgentInfo returns the distinct kinds of GPU in an agent_info.csv. The
// file only adds detail, so what cannot be read is left out.
func ParseAgentInfo(text string) (agents []Agent) {
	text = strings.TrimSpace(lineEnds.Replace(text))
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	// A spreadsheet may have saved it with another separator.
	if i := strings.IndexAny(text, ",;\t"); i >= 0 {
		reader.Comma = rune(text[i])
	}
	rows, _ := reader.ReadAll()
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
		agent := Agent{
			Chip: field("Name"), Product: field("Product_Name"), ComputeUnits: count("Cu_Count"), SIMDsPerCU: count("Simd_Per_Cu"),
			Engines: count("Num_Shader_Banks"), WavesPerSIMD: count("Max_Waves_Per_Simd"), LDSKiB: count("Lds_Size_In_Kb"),
		}
		const maxKinds = 64
		if field("Agent_Type") == "GPU" && len(agents) < maxKinds && !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	return agents
}
