package rocprof

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/source/results"
	"github.com/attkit/attkit/record"
)

// applyResults adds what rocprofv3's results.db or results.json says of each dispatch.
func (f *folderReader) applyResults() {
	byPrefix := map[string][]*source.Dispatch{}
	for _, d := range f.dispatches {
		if name, conventional := f.names[d]; conventional && !name.Rocprofv2 && d.Chosen() && !d.Listed {
			byPrefix[name.Prefix] = append(byPrefix[name.Prefix], d)
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(byPrefix)) {
		left := byPrefix[prefix]
		for _, ending := range results.Endings {
			if file := f.folder.File(prefix + ending); file != nil && len(left) > 0 {
				left = f.applyResultsFile(file, left)
			}
		}
	}
}

// applyResultsFile returns the dispatches of which the file may not have told all. A
// file that lacks a dispatch's agent is left from another run.
func (f *folderReader) applyResultsFile(file *files.File, dispatches []*source.Dispatch) (left []*source.Dispatch) {
	ids := map[int]bool{}
	for _, d := range dispatches {
		ids[d.ID] = true
	}
	runs, err := results.Read(file, ids)
	if err != nil {
		f.search.Report(file.Path, record.Note, record.Unreadable, fmt.Errorf("%w; it may tell the GPU and the launches, so copy it again", err))
	}
	loads := map[uint64][]source.Placement{}
	for _, d := range dispatches {
		run := results.WithAgent(runs, d.Agent)
		if run == nil || err != nil {
			left = append(left, d)
		}
		if run == nil {
			continue
		}
		if _, known := loads[d.Agent]; !known {
			loads[d.Agent] = run.Loads(d.Agent)
		}
		if d.GPU = run.GPUs[d.Agent]; len(loads[d.Agent]) > 0 {
			d.Loads = loads[d.Agent]
		}
		if launch, ok := run.Launch(d.Agent, d.ID); ok && showsOnly(d, launch) {
			d.Launches = []source.Launch{launch.Launch}
		}
	}
	return left
}

// showsOnly reports whether a dispatch's streams begin with a launch, and with no other.
func showsOnly(d *source.Dispatch, want results.Launch) bool {
	const preloadOffset = 256 // a kernel with preloaded arguments starts this far past its entry
	for _, s := range d.Streams {
		launches, kernels := firstLaunches(s)
		if len(launches) == 0 {
			continue
		}
		start := kernels[launches[0].Kernel]
		if i := slices.IndexFunc(d.Loads, func(p source.Placement) bool { return p.ID == start.CodeObject }); i >= 0 {
			start.PC += d.Loads[i].Address
		}
		past := start.PC - want.Kernel.Entry
		return len(launches) == 1 && launches[0].WorkgroupSize == want.Workgroup && (past == 0 || past == preloadOffset)
	}
	return false
}

// firstLaunches returns the launches in the head of a stream, and its table of kernels.
func firstLaunches(s *source.Stream) (launches []record.Dispatch, kernels []record.Address) {
	const headBytes = 256 << 10
	raw, err := s.OpenRaw()
	if err != nil {
		return nil, nil // reading it says why
	}
	defer raw.Close()
	decoder, err := decode.New(io.LimitReader(raw, headBytes), decode.Options{})
	if err != nil {
		return nil, nil
	}
	for {
		batch, err := decoder.Next()
		if err != nil {
			return launches, kernels
		}
		launches, kernels = append(launches, batch.Dispatches...), batch.Kernels
	}
}
