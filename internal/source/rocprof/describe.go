package rocprof

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// describe reads what the profilers wrote beside the streams.
func (f *folderReader) describe() {
	manifests := map[string]*manifestIndex{}
	for _, prefix := range slices.Sorted(maps.Keys(f.byPrefix)) {
		if file := f.folder.File(prefix + agentInfoEnding); file != nil {
			f.byPrefix[prefix].GPUs = f.readAgentInfo(file)
		}
	}
	for _, d := range slices.Clone(f.dispatches) {
		name, conventional := f.names[d]
		switch {
		case !conventional || !d.Chosen():
		case name.Rocprofv2:
			f.applyKernelFile(d, f.folder.File(fmt.Sprintf("%s_v%d_kernel.txt", name.Prefix, name.Dispatch)))
		default:
			if _, read := manifests[name.Prefix]; !read {
				manifests[name.Prefix] = f.readManifest(f.folder.File(manifest.FileName(name.Prefix)))
				if m := manifests[name.Prefix]; m != nil {
					f.addAbsentStreams(name.Prefix, m)
				}
			}
		}
	}
	for _, d := range f.dispatches {
		if name, conventional := f.names[d]; conventional && d.Chosen() && manifests[name.Prefix] != nil {
			f.applyManifest(d, manifests[name.Prefix])
		}
	}
}

// ReadAgentInfo returns the distinct kinds of GPU in an agent_info.csv.
func ReadAgentInfo(file *files.File) ([]source.GPU, error) {
	text, err := file.Text()
	gpus, parseErr := parseAgentInfo(text)
	return gpus, cmp.Or(err, parseErr)
}

func (f *folderReader) readAgentInfo(file *files.File) []source.GPU {
	gpus, err := ReadAgentInfo(file)
	if err != nil {
		f.search.Report(file.Path, record.Warning, record.Unreadable,
			fmt.Errorf("%w; the GPU's name and size are unknown without it, so copy the file again", err))
	}
	return gpus
}

func (f *folderReader) applyKernelFile(d *source.Dispatch, file *files.File) {
	if file == nil {
		return
	}
	text, err := file.Text()
	if err != nil {
		f.search.Report(file.Path, record.Warning, record.Unreadable, err)
	}
	symbol, loads := parseKernelFile(text)
	if symbol != "" {
		d.Launches = []source.Launch{{Name: codeobject.Demangle(symbol), Symbol: symbol}}
	}
	for _, load := range loads {
		placed := f.place(load)
		d.Program.AddObject(placed.ID, placed.File)
		d.Loads = append(d.Loads, placed)
	}
}

// A manifestIndex finds a manifest's parts without searching, as it may list
// thousands of each.
type manifestIndex struct {
	*manifest.Manifest
	file    *files.File
	traces  map[[2]uint64]*manifest.Trace
	objects map[uint64]*manifest.CodeObject
}

func (f *folderReader) readManifest(file *files.File) *manifestIndex {
	if file == nil {
		return nil
	}
	var m *manifest.Manifest
	r, err := file.Open()
	if err == nil {
		m, err = manifest.Read(r)
		r.Close()
	}
	if err != nil {
		f.search.Report(file.Path, record.Warning, record.Unreadable, fmt.Errorf("%w (the streams are decoded without it)", err))
		return nil
	}
	index := &manifestIndex{m, file, map[[2]uint64]*manifest.Trace{}, map[uint64]*manifest.CodeObject{}}
	for i, trace := range m.Traces {
		index.traces[[2]uint64{trace.Agent, trace.Dispatch}] = &m.Traces[i]
	}
	for i, object := range m.CodeObjects {
		index.objects[object.ID] = &m.CodeObjects[i]
	}
	return index
}

func (f *folderReader) applyManifest(d *source.Dispatch, m *manifestIndex) {
	trace := m.traces[[2]uint64{d.Agent, uint64(d.ID)}]
	if trace == nil {
		return
	}
	d.Host, d.PID, d.Rank, d.OccupancyOnly, d.Listed = m.Host, m.PID, m.Rank, m.Settings.OccupancyOnly, true
	if agent := m.Agent(d.Agent); agent != nil {
		d.GPU = source.GPU{
			Chip: agent.Name, Product: agent.Product, ComputeUnits: agent.ComputeUnits, ShaderEngines: agent.Engines,
			SIMDsPerCU: agent.SIMDsPerCU, WavesPerSIMD: agent.WavesPerSIMD, LDSBytes: int(agent.LDSBytes),
			XCDs: agent.XCDs, MaxClockMHz: agent.MaxClockMHz,
		}
		for _, counter := range agent.Counters {
			name := counter.Name
			if counter.SIMDMask != 0xF && counter.SIMDMask != 0 {
				name += fmt.Sprintf(":%x", counter.SIMDMask)
			}
			d.CounterNames = append(d.CounterNames, name)
		}
	}
	for _, launch := range trace.Dispatches {
		d.Launches = append(d.Launches, source.Launch{
			Name: launch.Kernel, Symbol: launch.Symbol, Grid: launch.Grid, Workgroup: launch.Workgroup,
			LDSBytes: int(launch.LDSBytes), ScratchBytes: int(launch.ScratchBytes), Arguments: string(launch.Arguments),
		})
	}
	for _, id := range trace.CodeObjects {
		if object := m.objects[id]; object != nil && object.File != "" {
			placed := f.place(listedLoad{File: object.File, Address: object.LoadAddress, ID: id, Size: object.LoadSize})
			d.Program.AddObject(id, placed.File)
			d.Loads = append(d.Loads, placed)
		}
	}
	for _, saved := range trace.Streams {
		for _, s := range d.Streams {
			if s.SE == saved.Engine {
				s.Known = slices.Concat(s.Known, statusDiagnostics(saved), checkSize(f.files[s], saved))
			}
		}
	}
}

func statusDiagnostics(s manifest.Stream) []record.Diagnostic {
	switch s.Status {
	case manifest.Full:
		return []record.Diagnostic{record.Diagnosticf(record.Error, record.BufferFull,
			"the trace buffer (%d bytes) filled, so the end of the dispatch is missing; capture again with a larger --buffer-size", s.Capacity)}
	case manifest.Fault:
		return []record.Diagnostic{record.Diagnosticf(record.Error, record.CaptureFault,
			"the GPU reported a memory fault while writing this stream, so it may be incomplete or wrong; capture again")}
	case manifest.Empty:
		return []record.Diagnostic{record.Diagnosticf(record.Error, record.EmptyStream,
			"this shader engine wrote no trace; run `attcapture doctor`, or choose another with --engine-mask")}
	}
	return nil
}
