package viewerdir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/source/rocprof"
	"github.com/attkit/attkit/record"
)

// Format reads the viewer directories whose raw trace is not at hand.
var Format = source.Format{Claim: claim, Open: open}

// claim takes the JSON files of viewer directories. Naming one chooses its whole directory.
func claim(search *source.Search) {
	for _, folder := range search.Files.Folders {
		if !isDir(folder) {
			continue
		}
		for _, file := range folder.Files {
			if isChosenJSON(file) {
				search.Claim(file)
			}
		}
		if isChosen(folder) {
			chooseRawBeside(search, folder)
		}
	}
}

func isChosenJSON(file *files.File) bool { return file.Chosen && strings.HasSuffix(file.Name, ".json") }

func isChosen(folder *files.Folder) bool {
	return isDir(folder) && slices.ContainsFunc(folder.Files, isChosenJSON)
}

// chooseRawBeside adds the streams that a viewer directory was made from, if they
// lie in its parent and that was not given.
func chooseRawBeside(search *source.Search, folder *files.Folder) {
	agent, dispatch, named := ParseName(filepath.Base(files.RealPath(folder.Local)))
	isOwn := func(name string) bool {
		stream, ok := rocprof.ParseStreamName(name)
		return named && ok && stream.Agent == agent && stream.Dispatch == dispatch
	}
	if search.Files.ChooseInParent(folder, isOwn) {
		search.Report(folder.Path, record.Note, record.ViewerDirectory,
			errors.New("the raw trace lies beside this viewer directory, and was read in its place"))
	}
}

// open returns a dispatch for each viewer directory that was not made from a raw
// dispatch already found. The others add what only they have to their raw dispatch.
func open(search *source.Search) (found []*source.Dispatch) {
	objects := new(sharedObjects)
	var refused []int
	for _, folder := range search.Files.Folders {
		if !isChosen(folder) {
			continue
		}
		origins := originsOf(folder, search.Found)
		if len(origins) == 0 {
			dir, err := openDir(folder, objects)
			if _, sound := errors.AsType[refusal](err); sound {
				refused = append(refused, len(search.Problems))
			}
			if err != nil {
				search.Report(folder.Path, record.Error, record.Unreadable, err)
				continue
			}
			origins = []*source.Dispatch{dir.dispatch()}
			found = append(found, origins...)
		}
		if len(origins) == 1 {
			addNotes(origins[0], folder)
		}
	}
	for _, i := range refused {
		if len(search.Found)+len(found) > 0 { // rocprofv3 writes a directory even for an empty trace
			search.Problems[i].Severity = record.Warning
		}
	}
	return found
}

// addNotes gives a dispatch the names of its counters and the copies of its source files.
func addNotes(dispatch *source.Dispatch, folder *files.Folder) {
	d := newDir(folder)
	_ = d.scan(IndexFile, func(s *scanner) { // the trace is whole without them
		if s.seek("counter_names") {
			d.readCounterNames(s)
		}
	})
	if len(dispatch.CounterNames) == 0 && len(d.CounterNames) > 0 {
		dispatch.CounterNames = d.CounterNames
	}
	if copies := d.snapshots(); dispatch.SourceCopies == nil || len(copies) > 0 {
		dispatch.SourceCopies = copies
	}
}

// originsOf returns the raw dispatches that a viewer directory may be made from.
// rocprofv3 puts them beside it or in a subfolder, and people file it below them.
func originsOf(folder *files.Folder, raw []*source.Dispatch) (origins []*source.Dispatch) {
	path := files.RealPath(folder.Local)
	name, parent := filepath.Base(path), filepath.Dir(path)
	agent, dispatch, named := ParseName(name)
	for _, d := range raw {
		if named && (d.Agent != agent || d.ID != dispatch) {
			continue
		}
		home := files.RealPath(d.Folder)
		beside := home == parent || home == path
		if named && (contains(parent, home) || contains(home, parent)) || beside && (name == "ui" || strings.HasPrefix(name, Prefix)) {
			origins = append(origins, d)
		}
	}
	return origins
}

func contains(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, string(os.PathSeparator))+string(os.PathSeparator))
}

var errNotRaw = errors.New("a viewer directory holds decoded records only; give the .att files that it was made from")

func (d *directory) dispatch() *source.Dispatch {
	path := d.folder.Path
	// The directory's own diagnostics say why it has no instructions.
	dispatch := &source.Dispatch{Process: path, ID: 1, OccupancyOnly: true, Listing: func() source.Listing {
		return source.Listing{GPU: source.GPU(d.code().GPU), Objects: d.code().Objects, Diagnostics: d.diagnostics()}
	}}
	name := filepath.Base(files.RealPath(d.folder.Local))
	if agent, id, named := ParseName(name); named {
		dispatch.Agent, dispatch.ID = agent, id
		if name == Name(agent, id) && filepath.Base(path) == name {
			dispatch.Process = filepath.Dir(path)
		}
	}
	if x := d.Extension; x != nil {
		dispatch.Agent, dispatch.ID = x.Agent, int(int32(x.Dispatch))
		for _, launch := range x.Launches {
			dispatch.Launches = append(dispatch.Launches, source.Launch(launch))
		}
	}
	for _, se := range d.Engines() {
		size := d.Size(se)
		dispatch.Streams = append(dispatch.Streams, &source.Stream{
			SE: se, Path: path, Size: size, Chosen: true,
			OpenRaw:     func() (source.Raw, error) { return nil, errNotRaw },
			OpenBatches: func() source.Batches { return d.newReader(se, size) },
		})
	}
	return dispatch
}
