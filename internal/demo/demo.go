// Package demo makes the synthetic trace behind `attdecode demo`: a tiled matrix
// multiplication of our own, really compiled for gfx942, and run on a rough
// timing model. No GPU produced it, and its timings describe none.
package demo

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

//go:generate kernel/build.sh

var (
	//go:embed kernel/plain.hsaco
	plainObject []byte
	//go:embed kernel/tuned.hsaco
	tunedObject []byte
	//go:embed kernel/tiled_gemm.cl
	source []byte
)

// The shape of the simulated run.
const (
	tool         = "attdecode demo"
	prefix       = "synthetic"
	chip         = "gfx942"
	engines      = 2
	cusPerEngine = 6
	tracedCU     = 1
	workgroups   = 80
	// Trips is how often each wave runs the main loop.
	Trips = 32

	objectID    = 1
	loadAddress = 0x7f12_3400_0000
	launchTime  = 2000
	clockMHz    = 2000
	realtimeKHz = 100_000
)

const readme = `This is a synthetic thread trace, made by "attdecode demo". No GPU produced it.
The kernel in tiled_gemm.cl is really compiled for gfx942, but the timings come
from a rough model and say nothing about any hardware.
`

// Save writes the demo into a folder as attcapture would. The tuned variant
// loads each tile one step ahead. It replaces no files but an earlier demo's.
func Save(dir string, tuned bool) error {
	files, err := Files(tuned)
	if err != nil {
		return err
	}
	out, err := staging.Begin(dir)
	if err != nil {
		return err
	}
	defer out.Discard()
	out.Guard = func(path string) error {
		if _, err := os.Lstat(path); err == nil && !IsSavedIn(dir) {
			return fmt.Errorf("cannot write %s: that file is not of an earlier demo; choose another folder with -o", path)
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := out.Create(name)
		if err == nil {
			_, err = file.Write(files[name])
		}
		if err != nil {
			return err
		}
	}
	return out.Commit()
}

// IsSavedIn reports whether a folder has the manifest that [Save] writes.
func IsSavedIn(dir string) bool {
	m, err := manifest.ReadFile(filepath.Join(dir, manifest.FileName(prefix)))
	return err == nil && m.Tool == tool
}

// Files returns the demo's files by name. They are the same on every run.
func Files(tuned bool) (map[string][]byte, error) {
	image := plainObject
	if tuned {
		image = tunedObject
	}
	objectName := fmt.Sprintf("%s_%s_code_object_id_%d.out", prefix, chip, objectID)
	object, err := addresstable.New(objectName, image)
	if err != nil {
		return nil, err
	}
	kernel := object.Kernels()[0]
	files := map[string][]byte{objectName: image, "tiled_gemm.cl": source, "README.txt": []byte(readme)}
	m := describe(object, objectName, kernel)
	for se := range engines {
		name := fmt.Sprintf("%s_1_shader_engine_%d_1.att", prefix, se)
		files[name] = simulateEngine(se, object, kernel)
		m.Traces[0].Streams = append(m.Traces[0].Streams, manifest.Stream{
			Engine: se, File: name, Bytes: uint64(len(files[name])), Capacity: m.Settings.BufferBytes / engines, Status: manifest.OK,
		})
	}
	var text bytes.Buffer
	err = manifest.Write(&text, m)
	files[manifest.FileName(prefix)] = text.Bytes()
	return files, err
}

func describe(object *addresstable.Object, file string, kernel addresstable.Kernel) *manifest.Manifest {
	return &manifest.Manifest{
		Tool: tool, Command: []string{"attdecode", "demo"},
		Settings: manifest.Settings{EngineMask: 1<<engines - 1, TargetCU: tracedCU, SIMDSelect: 0xF, BufferBytes: 64 << 20},
		Agents: []manifest.Agent{{
			Handle: 1, Name: chip, Product: manifest.SyntheticProduct, ComputeUnits: engines * cusPerEngine, SIMDsPerCU: gpu.SIMDsPerCU,
			Engines: engines, XCDs: 1, WavesPerSIMD: 8, WaveSize: 64, LDSBytes: ldsPerUnit, MaxClockMHz: clockMHz,
		}},
		CodeObjects: []manifest.CodeObject{{ID: objectID, Agent: 1, File: file, LoadAddress: loadAddress, LoadSize: object.LoadSize()}},
		Traces: []manifest.Trace{{
			Dispatch: 1, Agent: 1, CodeObjects: []uint64{objectID},
			Dispatches: []manifest.Dispatch{{
				ID: 1, Kernel: kernel.Name, Symbol: kernel.Symbol, CodeObject: objectID, Iteration: 1,
				Grid: [3]uint32{256 * workgroups / 8, 8, 1}, Workgroup: [3]uint32{256, 1, 1}, LDSBytes: uint32(kernel.LDSBytes),
			}},
		}},
	}
}

func simulateEngine(se int, object *addresstable.Object, kernel addresstable.Kernel) []byte {
	const ldsGranule, ldsShift = 512, 15
	s := encode.New(9)
	s.Traced, s.Header = record.Place{CU: tracedCU}, encode.Fields{"se": uint64(se)}
	s.EnableMarkers(0)
	s.RealtimeFrequency(0, realtimeKHz)
	s.Load(0, objectID, loadAddress, object.LoadSize())
	s.Launch(launchTime, encode.Launch{
		Address: loadAddress + kernel.Entry, Workgroup: [3]uint32{256, 1, 1},
		Rsrc1: kernel.Rsrc1, Rsrc2: kernel.Rsrc2 | uint32((kernel.LDSBytes+ldsGranule-1)/ldsGranule)<<ldsShift,
	})
	e := &engine{stream: s, program: unroll(object, kernel), random: rand.NewPCG(2026, uint64(se)), waiting: workgroups / engines}
	end := e.run(ldsPerUnit / kernel.LDSBytes)
	for _, time := range []int64{0, end + 1000} {
		s.Realtime(time, 1<<32+uint64(time)*realtimeKHz/(1000*clockMHz))
	}
	return s.Bytes()
}
