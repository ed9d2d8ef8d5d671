package rocprof

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// shareCode gives each of the folder's programs its code objects and their addresses.
func (f *folderReader) shareCode() {
	// In run_7_shader_engine_0_1.att the 7 may be the agent or the end of the
	// prefix, so code objects that begin with either "run" or "run_7" are its own.
	owners := maps.Clone(f.byPrefix)
	for _, d := range f.dispatches {
		if name, ok := f.names[d]; ok {
			if whole := fmt.Sprint(name.Prefix, "_", name.Agent); owners[whole] == nil {
				owners[whole] = d.Program
			}
		}
	}
	programs := slices.Collect(maps.Values(f.byPrefix))
	if f.unnamed != nil {
		programs = append(programs, f.unnamed)
	}
	f.shareObjects(owners, programs)

	loads := slices.Concat(f.readLoadAddresses(), f.search.Given)
	for _, p := range programs {
		p.AddLoads(slices.DeleteFunc(slices.Clone(loads), func(load source.Placement) bool {
			name, named := source.ParseObjectName(filepath.Base(load.File.Path))
			return named && owners[name.Prefix] != nil && owners[name.Prefix] != p && p != f.unnamed
		}))
	}
}

// shareObjects gives each code object to the process that its name begins with.
// One that names no process here may be that of any process that has none.
func (f *folderReader) shareObjects(owners map[string]*source.Program, programs []*source.Program) {
	give := func(p *source.Program, name source.ObjectName, file *files.File) {
		p.AddObject(name.ID, f.search.Object(file))
		if name.Chip != "" && !slices.Contains(p.Chips, name.Chip) {
			p.Chips = append(p.Chips, name.Chip)
		}
	}
	var orphans, loose []*files.File
	for _, file := range f.folder.Files {
		name, named := source.ParseObjectName(file.Original)
		switch extension := strings.ToLower(filepath.Ext(file.Name)); {
		case named && f.folder.File(file.Original) != file: // a copy
		case named && owners[name.Prefix] != nil:
			give(owners[name.Prefix], name, file)
			if f.unnamed != nil {
				give(f.unnamed, name, file)
			}
		case named:
			orphans = append(orphans, file)
		case extension == ".hsaco" || extension == ".co":
			loose = append(loose, file)
		}
	}
	for _, p := range programs {
		if len(p.ByID) == 0 || p == f.unnamed {
			for _, file := range orphans {
				name, _ := source.ParseObjectName(file.Original)
				give(p, name, file)
			}
		}
		for _, file := range loose {
			p.AddLoose(f.search.Object(file))
		}
	}
}

func (f *folderReader) readLoadAddresses() (placements []source.Placement) {
	file := f.folder.File(loadAddressesName)
	if file == nil {
		return nil
	}
	text, err := file.Text()
	loads, parseErr := parseLoadAddresses(text)
	if err := cmp.Or(err, parseErr); err != nil {
		f.search.Report(file.Path, record.Warning, record.Unreadable, err)
	}
	for _, load := range loads {
		placements = append(placements, f.place(load))
	}
	return placements
}

// fileNamed finds a file that a text file in the folder names. It may not exist.
func (f *folderReader) fileNamed(name string) *files.File {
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

func (f *folderReader) place(load listedLoad) source.Placement {
	file := f.fileNamed(load.File)
	name, _ := source.ParseObjectName(file.Original)
	return source.Placement{Address: load.Address, ID: cmp.Or(load.ID, name.ID), Size: load.Size, File: f.search.Object(file)}
}
