// Package rocprof reads folders of raw streams and code objects, as rocprofv3,
// rocprofv2 and attcapture write them, and streams that users have renamed.
package rocprof

import (
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/token"
)

// Format takes the files that are named as a profiler names streams, and then any
// trace that no other format has claimed.
var Format = source.Format{Extension: ".att", Claim: claim, Open: open}

func claim(search *source.Search) {
	for _, folder := range search.Files.Folders {
		for _, file := range folder.Files {
			if _, conventional := ParseStreamName(file.Name); conventional {
				search.Claim(file)
			}
		}
	}
}

func open(search *source.Search) (found []*source.Dispatch) {
	for _, folder := range search.Files.Folders {
		f := &folderReader{
			search: search, folder: folder,
			byPrefix: map[string]*source.Program{}, names: map[*source.Dispatch]StreamName{},
		}
		f.groupStreams()
		if slices.ContainsFunc(f.dispatches, (*source.Dispatch).Chosen) {
			f.shareCode()
			f.describe()
			found = append(found, f.dispatches...)
		}
	}
	return found
}

// A folderReader reads one folder. Files in different folders never belong together.
type folderReader struct {
	search     *source.Search
	folder     *files.Folder
	dispatches []*source.Dispatch
	// names has the name of each dispatch that has a profiler's.
	names    map[*source.Dispatch]StreamName
	byPrefix map[string]*source.Program
	// unnamed is the program of renamed streams.
	unnamed *source.Program
}

// groupStreams makes the dispatches. A renamed stream is a dispatch of its own.
func (f *folderReader) groupStreams() {
	byName := map[StreamName]*source.Dispatch{}
	renamed := 0
	for _, file := range f.folder.Files {
		if name, conventional := ParseStreamName(file.Name); conventional {
			stream := source.FileStream(file, name.SE)
			name.SE = 0
			if byName[name] == nil {
				byName[name] = f.addDispatch(name, file)
			}
			byName[name].Streams = append(byName[name].Streams, stream)
		} else if f.search.MayBeTrace(file) {
			head := file.Head(source.HeadSize)
			if _, err := token.Identify(head); err == nil || !f.search.Sniffing {
				renamed++
				f.addRenamed(renamed, file, token.EngineOf(head))
			}
		}
	}
}

func (f *folderReader) addDispatch(name StreamName, file *files.File) *source.Dispatch {
	if f.byPrefix[name.Prefix] == nil {
		f.byPrefix[name.Prefix] = f.search.NewProgram()
	}
	d := &source.Dispatch{
		Process: filepath.Join(f.folder.Path, name.Prefix), Agent: name.Agent, ID: name.Dispatch,
		Folder: filepath.Dir(file.Local), Program: f.byPrefix[name.Prefix],
	}
	f.dispatches, f.names[d] = append(f.dispatches, d), name
	return d
}

func (f *folderReader) addRenamed(id int, file *files.File, se int) {
	if f.unnamed == nil {
		f.unnamed = f.search.NewProgram()
	}
	f.dispatches = append(f.dispatches, &source.Dispatch{
		Process: f.folder.Path, ID: id, Folder: filepath.Dir(file.Local), Program: f.unnamed,
		Streams: []*source.Stream{source.FileStream(file, se)},
	})
}
