package rocprof

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A StreamName is what a stream's file name says.
type StreamName struct {
	// Prefix names the process for rocprofv3, and the kernel for rocprofv2.
	Prefix       string
	Agent        uint64
	SE, Dispatch int
	Rocprofv2    bool
}

var (
	rocprofv3Stream = regexp.MustCompile(`(?i)^(?:(.*?)(?:_(\d{1,19}))?_)?shader_engine_(\d{1,4})_(\d{1,9})\.att$`)
	rocprofv2Stream = regexp.MustCompile(`(?i)^(.*)_v(\d{1,9})_se(\d{1,4})\.att$`)
)

// number reads digits that a pattern has already bounded. No digits give 0.
func number(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 10, 64)
	return n
}

// ParseStreamName reads the name that rocprofv3, rocprofv2 or attcapture gave a stream.
func ParseStreamName(name string) (StreamName, bool) {
	if !strings.EqualFold(filepath.Ext(name), ".att") {
		return StreamName{}, false
	}
	if m := rocprofv3Stream.FindStringSubmatch(name); m != nil {
		return StreamName{Prefix: m[1], Agent: number(m[2]), SE: int(number(m[3])), Dispatch: int(number(m[4]))}, true
	}
	if m := rocprofv2Stream.FindStringSubmatch(name); m != nil {
		return StreamName{Prefix: m[1], Dispatch: int(number(m[2])), SE: int(number(m[3])), Rocprofv2: true}, true
	}
	return StreamName{}, false
}

const agentInfoEnding = "_agent_info.csv"

// ParseAgentInfoName returns the prefix of rocprofv3's table of GPUs.
func ParseAgentInfoName(name string) (prefix string, ok bool) {
	end := max(0, len(name)-len(agentInfoEnding))
	return name[:end], strings.EqualFold(name[end:], agentInfoEnding)
}
