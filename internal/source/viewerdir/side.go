package viewerdir

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/source/results"
	"github.com/attkit/attkit/internal/source/rocprof"
)

// maxSideFolders bounds the folders beside a directory that are searched for side files.
const maxSideFolders = 64

// A neighbourhood has rocprofv3's other output around some viewer directories: in their
// parent, and in its subfolders, one of which is named after the host.
type neighbourhood struct {
	folders []*files.Folder
	// runs has what the results files say, and why some could not be read.
	runs func() ([]*results.Run, []error)
}

// neighbourhoods holds one for each parent, since thousands of directories can share it.
type neighbourhoods map[string]*neighbourhood

func (all neighbourhoods) of(set *files.Set, folder *files.Folder) *neighbourhood {
	key := files.RealPath(filepath.Join(folder.Local, ".."))
	if all[key] != nil {
		return all[key]
	}
	n := new(neighbourhood)
	dispatches := map[int]bool{}
	if parent := set.Near(folder, ".."); parent != nil {
		for _, name := range parent.Subfolders {
			if _, id, named := ParseName(name); named {
				dispatches[id] = true
			}
		}
		n.folders = append(n.folders, parent)
		others := slices.DeleteFunc(slices.Clone(parent.Subfolders), func(name string) bool { return strings.HasPrefix(name, Prefix) })
		for _, name := range others[:min(len(others), maxSideFolders)] {
			if other := set.Near(parent, name); other != nil {
				n.folders = append(n.folders, other)
			}
		}
	}
	n.runs = sync.OnceValues(func() ([]*results.Run, []error) { return n.readResults(dispatches) })
	all[key] = n
	return n
}

// readResults takes one file for each prefix, since the database and the JSON say the same.
func (n *neighbourhood) readResults(dispatches map[int]bool) (all []*results.Run, unread []error) {
	for _, folder := range n.folders {
		whole := map[string]bool{}
		for _, file := range folder.Files { // in order of name, so the database comes first
			prefix, ok := results.ParseName(file.Original)
			if !ok || whole[prefix] {
				continue
			}
			runs, err := results.Read(file, dispatches)
			if err != nil {
				unread = append(unread, fmt.Errorf("%s: %w", file.Name, err))
			}
			all, whole[prefix] = append(all, runs...), err == nil && len(runs) > 0
		}
	}
	return all, unread
}

// sideFiles are those that belong to the run of one directory.
type sideFiles struct {
	// gpus has each kind of GPU that the run may have used.
	gpus []source.GPU
	run  *results.Run
	// launch is the one with the directory's number. It may be of another kernel, or zero.
	launch  results.Launch
	unread  []error
	objects map[uint64][]*source.ObjectFile
}

// A sideFinder ties side files to directories, by the agent's handle where it can.
type sideFinder struct {
	search *source.Search
	all    neighbourhoods
	// mu guards search, and the fields of a neighbourhood's processes.
	mu        sync.Mutex
	processes map[*neighbourhood][]*process
}

// A process is the files of one folder that share a prefix.
type process struct {
	// near is set if the folder is the directory's parent, or among the inputs.
	near    bool
	agents  map[uint64]bool
	gpus    []source.GPU
	chips   []string
	objects map[uint64][]*source.ObjectFile
}

func newSideFinder(search *source.Search) *sideFinder {
	return &sideFinder{search: search, all: neighbourhoods{}, processes: map[*neighbourhood][]*process{}}
}

// later returns a function that finds a directory's side files. Nothing is read until it is called.
func (f *sideFinder) later(folder *files.Folder) func() sideFiles {
	agent, dispatch, named := ParseName(filepath.Base(files.RealPath(folder.Local)))
	if !named {
		return func() sideFiles { return sideFiles{} }
	}
	n := f.all.of(f.search.Files, folder)
	return sync.OnceValue(func() sideFiles { return f.find(n, agent, dispatch) })
}

func (f *sideFinder) find(n *neighbourhood, agent uint64, dispatch int) (side sideFiles) {
	processes := f.processesOf(n)
	own := slices.DeleteFunc(slices.Clone(processes), func(p *process) bool { return !p.agents[agent] })
	if len(own) == 0 {
		// Without streams nothing ties a process to an agent, so only its place speaks for it.
		own = slices.DeleteFunc(slices.Clone(processes), func(p *process) bool { return len(p.agents) > 0 || !p.near })
	}
	side.objects = map[uint64][]*source.ObjectFile{}
	for _, p := range own {
		side.gpus = append(side.gpus, p.gpus...)
		for _, chip := range p.chips {
			if len(p.gpus) == 0 {
				side.gpus = append(side.gpus, source.GPU{Chip: chip})
			}
		}
		for id, objects := range p.objects {
			side.objects[id] = append(side.objects[id], objects...)
		}
	}
	runs, unread := n.runs()
	if side.run, side.unread = results.WithAgent(runs, agent), unread; side.run != nil {
		side.gpus = []source.GPU{side.run.GPUs[agent]}
		side.launch, _ = side.run.Launch(agent, dispatch)
	}
	return side
}

func (f *sideFinder) processesOf(n *neighbourhood) []*process {
	f.mu.Lock()
	defer f.mu.Unlock()
	if list, known := f.processes[n]; known {
		return list
	}
	var list []*process
	for i, folder := range n.folders {
		byPrefix := map[string]*process{}
		of := func(prefix string, file *files.File) *process {
			if byPrefix[prefix] == nil {
				byPrefix[prefix] = &process{near: i == 0 || file.Chosen, agents: map[uint64]bool{}, objects: map[uint64][]*source.ObjectFile{}}
				list = append(list, byPrefix[prefix])
			}
			return byPrefix[prefix]
		}
		for _, file := range folder.Files {
			if name, ok := rocprof.ParseStreamName(file.Original); ok {
				of(name.Prefix, file).agents[name.Agent] = true
			} else if prefix, ok := rocprof.ParseAgentInfoName(file.Original); ok {
				of(prefix, file).gpus, _ = rocprof.ReadAgentInfo(file) // the directory is whole without it
			} else if name, ok := source.ParseObjectName(file.Original); ok {
				p := of(name.Prefix, file)
				p.objects[name.ID] = append(p.objects[name.ID], f.search.Object(file))
				if name.Chip != "" && !slices.Contains(p.chips, name.Chip) {
					p.chips = append(p.chips, name.Chip)
				}
			}
		}
	}
	f.processes[n] = list
	return list
}
