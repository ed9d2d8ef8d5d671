package att

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// A process is the code of one traced program.
type process struct {
	trace *Trace
	// byID has the files that may be each code object. Their names say so.
	byID map[uint64][]*objectFile
	// loose files have no id. They are used where they fit.
	loose []*objectFile
	// loads are in order of address.
	loads []placement
	// chips are the GPU names in the code objects' file names.
	chips  []string
	agents []files.Agent
}

// A placement puts a code object at an address.
type placement struct {
	address uint64
	// id is 0 for a file whose name has none, and size is 0 if only the file tells it.
	id, size uint64
	file     *objectFile
}

func (p *process) addObject(id uint64, file *objectFile) {
	if !slices.Contains(p.byID[id], file) {
		p.byID[id] = append(p.byID[id], file)
	}
}

func (p *process) addLoose(file *objectFile) {
	if !slices.Contains(p.loose, file) {
		p.loose = append(p.loose, file)
	}
}

func (p *process) addLoads(loads []placement) {
	for _, load := range loads {
		if load.id == 0 {
			p.addLoose(load.file)
		} else {
			p.addObject(load.id, load.file)
		}
	}
	p.loads = sortedByAddress(slices.Concat(p.loads, loads))
}

func sortedByAddress(loads []placement) []placement {
	slices.SortStableFunc(loads, func(a, b placement) int { return cmp.Compare(a.address, b.address) })
	return loads
}

// looseFiles returns every file without an id, the user's included.
func (p *process) looseFiles() []*objectFile { return slices.Concat(p.loose, p.trace.extra) }

// ids returns the ids that files are named after, in order.
func (p *process) ids() []uint64 { return slices.Sorted(maps.Keys(p.byID)) }

// folderProcesses shares out one folder's code objects and descriptions.
type folderProcesses struct {
	trace  *Trace
	folder *files.Folder
	given  []placement

	byPrefix map[string]*process
	// unnamed is the process of streams whose names give none.
	unnamed *process
	// names has the name of each conventionally named dispatch.
	names map[*Dispatch]files.StreamName
}

func (f *folderProcesses) newProcess() *process {
	return &process{trace: f.trace, byID: map[uint64][]*objectFile{}}
}

func (f *folderProcesses) newRenamedDispatch(id int) *Dispatch {
	if f.unnamed == nil {
		f.unnamed = f.newProcess()
	}
	return &Dispatch{Process: f.folder.Path, ID: id, process: f.unnamed}
}

func (f *folderProcesses) newDispatch(name files.StreamName) *Dispatch {
	if f.names == nil {
		f.names, f.byPrefix = map[*Dispatch]files.StreamName{}, map[string]*process{}
	}
	if f.byPrefix[name.Prefix] == nil {
		f.byPrefix[name.Prefix] = f.newProcess()
	}
	d := &Dispatch{Process: filepath.Join(f.folder.Path, name.Prefix), Agent: name.Agent, ID: name.Dispatch, process: f.byPrefix[name.Prefix]}
	f.names[d] = name
	return d
}

// furnish gives the folder's dispatches their code objects and descriptions.
func (f *folderProcesses) furnish(dispatches []*Dispatch) {
	// A prefix that ends in a number, with no agent after it, reads as both.
	owners := maps.Clone(f.byPrefix)
	for _, d := range dispatches {
		if name, ok := f.names[d]; ok {
			if whole := fmt.Sprint(name.Prefix, "_", name.Agent); owners[whole] == nil {
				owners[whole] = d.process
			}
		}
	}
	everyone := slices.Collect(maps.Values(f.byPrefix))
	if f.unnamed != nil {
		everyone = append(everyone, f.unnamed)
	}
	f.shareObjects(owners, everyone)

	loads := slices.Concat(f.readLoadAddresses(), f.given)
	for _, p := range everyone {
		p.addLoads(slices.DeleteFunc(slices.Clone(loads), func(load placement) bool {
			name, named := files.ParseObjectName(filepath.Base(load.file.path))
			return named && owners[name.Prefix] != nil && owners[name.Prefix] != p && p != f.unnamed
		}))
	}
	f.describe(dispatches)
}

// shareObjects gives each code object to the process that its name begins with.
// One that names no process here may be that of any process that has none.
func (f *folderProcesses) shareObjects(owners map[string]*process, everyone []*process) {
	give := func(p *process, name files.ObjectName, file *files.File) {
		p.addObject(name.ID, f.trace.objects.at(file))
		if name.Chip != "" && !slices.Contains(p.chips, name.Chip) {
			p.chips = append(p.chips, name.Chip)
		}
	}
	var orphans, loose []*files.File
	for _, file := range f.folder.Files {
		name, named := files.ParseObjectName(file.Name)
		switch {
		case named && owners[name.Prefix] != nil:
			give(owners[name.Prefix], name, file)
			if f.unnamed != nil {
				give(f.unnamed, name, file)
			}
		case named:
			orphans = append(orphans, file)
		case strings.HasSuffix(file.Name, ".hsaco") || strings.HasSuffix(file.Name, ".co"):
			loose = append(loose, file)
		}
	}
	for _, p := range everyone {
		if len(p.byID) == 0 || p == f.unnamed {
			for _, file := range orphans {
				name, _ := files.ParseObjectName(file.Name)
				give(p, name, file)
			}
		}
		for _, file := range loose {
			p.addLoose(f.trace.objects.at(file))
		}
	}
}

func (f *folderProcesses) readLoadAddresses() (placements []placement) {
	file := f.folder.File(files.LoadAddressesName)
	if file == nil {
		return nil
	}
	text, err := file.Text()
	loads, parseErr := files.ParseLoadAddresses(text)
	if err := cmp.Or(err, parseErr); err != nil {
		f.trace.report(file.Path, record.Warning, record.Unreadable, err)
	}
	for _, load := range loads {
		placements = append(placements, f.trace.place(f.fileNamed(load.File), load))
	}
	return placements
}

// fileNamed finds a file that a text file in the folder names. It may not exist.
func (f *folderProcesses) fileNamed(name string) *files.File {
	if file := f.folder.File(name); file != nil {
		return file
	}
	// A path recorded on another machine is no use, but its last element may be.
	if file := f.folder.File(name[strings.LastIndexAny(name, `/\`)+1:]); file != nil {
		return file
	}
	if filepath.IsAbs(name) {
		return files.At(name)
	}
	file := files.At(filepath.Join(f.folder.Local, name))
	file.Path = filepath.Join(f.folder.Path, name)
	return file
}

func (t *Trace) place(file *files.File, load files.Load) placement {
	name, _ := files.ParseObjectName(file.Name)
	return placement{address: load.Address, id: cmp.Or(load.ID, name.ID), size: load.Size, file: t.objects.at(file)}
}
