package exporttest

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/elftest"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

// A Rank is one process of a synthetic gfx942 job, as attcapture would record it. Its
// kernel is a loop of a load, a wait for it and a matrix instruction, run by four waves.
type Rank struct {
	Host string
	// Rank is nil for a process that has none.
	Rank *int
	PID  int
	// Kernel, Trips, Latency and MHz are "gemm", 20, 400 cycles and 2000 if they are zero.
	Kernel       string
	Trips        int
	Latency, MHz int64
	// Grid is the launch's threads, or 0 for 256. Lossy makes it lose packets.
	Grid  uint32
	Lossy bool
}

// Files returns the rank's capture.
func (r Rank) Files(t testing.TB) map[string][]byte {
	const base, entry = 0x7f00_0000_0000, 0x100
	// global_load_dword, s_waitcnt, v_mfma_f32_32x32x8_f16, s_cbranch_scc1 and s_endpgm.
	code := elftest.Pack(nil, []uint32{0xdc508000, 0x007f0000, 0xbf8c0f70, 0xd3cc0000, 0x04020100, 0xbf85fffa, 0xbf810000})
	name, trips, prefix := cmp.Or(r.Kernel, "gemm"), cmp.Or(r.Trips, 20), fmt.Sprint("synthetic-", r.PID)
	object, stream := prefix+"_gfx942_code_object_id_1.out", prefix+"_1_shader_engine_0_1.att"

	s := encode.New(9)
	s.EnableMarkers(0)
	s.RealtimeFrequency(0, 100_000)
	s.Load(0, 1, base, 0x1000)
	s.Launch(500, encode.Launch{Address: base + entry, Workgroup: [3]uint32{64, 1, 1}})
	for simd := range uint8(4) {
		w, now := s.Start(1000, record.Place{SIMD: simd}), int64(1000)
		for trip := range trips {
			w.Issue(now, record.CategoryFLAT)
			now += cmp.Or(r.Latency, 400)
			w.Issue(now, record.CategoryImmed)
			w.Issue(now+4, record.CategoryVALU)
			w.Issue(now+8, map[bool]record.Category{false: record.CategoryJump, true: record.CategoryNext}[trip == trips-1])
			now += 40
		}
		w.Issue(now, record.CategoryMessage)
		w.End(now + 8)
	}
	if r.Lossy {
		s.LosePackets(2000)
	}
	const lastSample = 200_000
	s.Realtime(0, 1<<32)
	s.Realtime(lastSample, 1<<32+uint64(lastSample*100/cmp.Or(r.MHz, 2000)))
	raw := s.Bytes()

	var text bytes.Buffer
	require.NoError(t, manifest.Write(&text, &manifest.Manifest{
		Tool: "synthetic", Host: r.Host, PID: r.PID, Rank: r.Rank, Settings: manifest.Settings{EngineMask: 1, SIMDSelect: 0xF},
		Agents:      []manifest.Agent{{Handle: 1, Name: "gfx942"}},
		CodeObjects: []manifest.CodeObject{{ID: 1, Agent: 1, File: object, LoadAddress: base, LoadSize: 0x1000}},
		Traces: []manifest.Trace{{
			Dispatch: 1, Agent: 1, CodeObjects: []uint64{1},
			Dispatches: []manifest.Dispatch{{ID: 1, Kernel: name, Symbol: name, CodeObject: 1, Grid: [3]uint32{cmp.Or(r.Grid, 256), 1, 1}, Workgroup: [3]uint32{64, 1, 1}}},
			Streams:    []manifest.Stream{{File: stream, Bytes: uint64(len(raw)), Capacity: 1 << 20, Status: manifest.OK}},
		}},
	}))
	return map[string][]byte{stream: raw, manifest.FileName(prefix): text.Bytes(), object: elftest.Object{
		Mach: elftest.GFX942, Sections: []elftest.Section{elftest.Text(entry, code)},
		Symbols: []elftest.Symbol{{Name: name, Type: elf.STT_FUNC, Value: entry, Size: uint64(len(code))}},
	}.Bytes()}
}

// Ranks returns equal ranks, eight to a host.
func Ranks(n int) []Rank {
	ranks := make([]Rank, n)
	for i := range ranks {
		ranks[i] = Rank{Host: fmt.Sprint("node", i/8), Rank: &i, PID: 1000 + i}
	}
	return ranks
}

// Job returns a folder with the captures of some ranks.
func Job(t testing.TB, ranks ...Rank) string {
	t.Helper()
	files := map[string][]byte{}
	for _, r := range ranks {
		maps.Copy(files, r.Files(t))
	}
	return Save(t, files)
}
