package att

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/record"
)

// describe reads what the profilers wrote beside the streams.
func (f *folderProcesses) describe(dispatches []*Dispatch) {
	manifests := map[string]*manifestIndex{}
	for prefix, p := range f.byPrefix {
		if file := f.folder.File(prefix + "_agent_info.csv"); file != nil {
			text, _ := file.Text() // it only adds detail
			p.agents = files.ParseAgentInfo(text)
		}
	}
	for _, d := range dispatches {
		name, conventional := f.names[d]
		switch {
		case !conventional || d.noneChosen():
		case name.Rocprofv2:
			f.applyKernelFile(d, f.folder.File(fmt.Sprintf("%s_v%d_kernel.txt", name.Prefix, name.Dispatch)))
		default:
			if _, read := manifests[name.Prefix]; !read {
				manifests[name.Prefix] = f.readManifest(f.folder.File(manifest.FileName(name.Prefix)))
			}
			if m := manifests[name.Prefix]; m != nil {
				f.applyManifest(d, m)
			}
		}
	}
}

func (f *folderProcesses) applyKernelFile(d *Dispatch, file *files.File) {
	if file == nil {
		return
	}
	text, err := file.Text()
	if err != nil {
		f.trace.report(file.Path, record.Warning, record.Unreadable, err)
	}
	symbol, loads := files.ParseKernelFile(text)
	if symbol != "" {
		d.Launches = []Launch{{Name: codeobject.Demangle(symbol), Symbol: symbol}}
	}
	for _, load := range loads {
		placed := f.trace.place(f.fileNamed(load.File), load)
		d.process.addObject(placed.id, placed.file)
		d.loads = append(d.loads, placed)
	}
}

// A manifestIndex finds a manifest's parts without searching, as it may list
// thousands of each.
type manifestIndex struct {
	*manifest.Manifest
	traces  map[[2]uint64]*manifest.Trace
	objects map[uint64]*manifest.CodeObject
}

func (f *folderProcesses) readManifest(file *files.File) *manifestIndex {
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
		f.trace.report(file.Path, record.Warning, record.Unreadable, fmt.Errorf("%w (the streams are decoded without it)", err))
		return nil
	}
	index := &manifestIndex{m, map[[2]uint64]*manifest.Trace{}, map[uint64]*manifest.CodeObject{}}
	for i, trace := range m.Traces {
		index.traces[[2]uint64{trace.Agent, trace.Dispatch}] = &m.Traces[i]
	}
	for i, object := range m.CodeObjects {
		index.objects[object.ID] = &m.CodeObjects[i]
	}
	return index
}

func (f *folderProcesses) applyManifest(d *Dispatch, m *manifestIndex) {
	trace := m.traces[[2]uint64{d.Agent, uint64(d.ID)}]
	if trace == nil {
		return
	}
	d.occupancyOnly = m.Settings.OccupancyOnly
	if agent := m.Agent(d.Agent); agent != nil {
		d.gpu = GPU{
			Chip: agent.Name, Product: agent.Product, ComputeUnits: agent.ComputeUnits, ShaderEngines: agent.Engines,
			SIMDsPerCU: agent.SIMDsPerCU, WavesPerSIMD: agent.WavesPerSIMD, LDSBytes: int(agent.LDSBytes),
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
		d.Launches = append(d.Launches, Launch{
			Name: launch.Kernel, Symbol: launch.Symbol, Grid: launch.Grid, Workgroup: launch.Workgroup,
			LDSBytes: int(launch.LDSBytes), ScratchBytes: int(launch.ScratchBytes),
		})
	}
	for _, id := range trace.CodeObjects {
		if object := m.objects[id]; object != nil && object.File != "" {
			placed := f.trace.place(f.fileNamed(object.File), files.Load{Address: object.LoadAddress, ID: id, Size: object.LoadSize})
			d.process.addObject(id, placed.file)
			d.loads = append(d.loads, placed)
		}
	}
	for _, saved := range trace.Streams {
		for _, s := range d.members {
			if strings.HasPrefix(filepath.Base(s.Path), saved.File) && s.SE == saved.Engine {
				s.known = append(s.known, statusFindings(saved)...)
			}
		}
	}
}

func statusFindings(s manifest.Stream) []record.Diagnostic {
	switch s.Status {
	case manifest.Full:
		return []record.Diagnostic{finding(record.Error, record.BufferFull,
			"the trace buffer (%d bytes) filled, so the end of the dispatch is missing; capture again with a larger --buffer-size", s.Capacity)}
	case manifest.Fault:
		return []record.Diagnostic{finding(record.Error, record.CaptureFault,
			"the GPU reported a memory fault while writing this stream, so it may be incomplete or wrong; capture again")}
	case manifest.Empty:
		return []record.Diagnostic{finding(record.Warning, record.EmptyStream,
			"this shader engine wrote no trace; run `attcapture doctor`, or choose another with --engine-mask")}
	}
	return nil
}
