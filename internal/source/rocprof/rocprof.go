// Package rocprof reads folders of raw streams and code objects, as rocprofv3,
// rocprofv2 and attcapture write them, and streams that users have renamed.
package rocprof

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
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
			byName: map[StreamName]*source.Dispatch{}, files: map[*source.Stream]*files.File{},
		}
		f.groupStreams()
		if slices.ContainsFunc(f.dispatches, (*source.Dispatch).Chosen) {
			f.shareCode()
			f.describe()
			f.applyResults()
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
	byName   map[StreamName]*source.Dispatch
	byPrefix map[string]*source.Program
	files    map[*source.Stream]*files.File
	// unnamed is the program of renamed streams.
	unnamed *source.Program
}

// groupStreams makes the dispatches. A renamed stream is a dispatch of its own.
func (f *folderReader) groupStreams() {
	renamed := 0
	for _, file := range f.folder.Files {
		name, conventional := ParseStreamName(file.Name)
		if conventional && f.addStream(name, file) || !conventional && !f.search.MayBeTrace(file) {
			continue
		}
		head := file.Head(source.HeadSize)
		if _, err := token.Identify(head); err != nil {
			if f.search.Sniffing || f.search.IsSideFile(f.folder, file) {
				continue
			}
			if other := source.OtherFile(file); other != nil && file.Chosen {
				f.search.Report(file.Path, record.Error, record.Unreadable, other)
				continue
			}
		}
		if _, namedAsCopy := ParseStreamName(file.Original); namedAsCopy && file.Chosen {
			f.search.Report(file.Path, record.Warning, record.Duplicate, errOtherBytes)
		}
		renamed++
		f.addRenamed(renamed, file, token.EngineOf(head))
	}
}

var errOtherBytes = errors.New("it is named as a copy of another stream, but differs from it, so it is read as a dispatch of its own; keep each capture in its own folder")

// addStream returns false if the dispatch has that engine already.
func (f *folderReader) addStream(name StreamName, file *files.File) bool {
	d := f.dispatchOf(name, file)
	if slices.ContainsFunc(d.Streams, func(s *source.Stream) bool { return s.SE == name.SE }) {
		return false
	}
	stream := source.FileStream(file, name.SE)
	d.Streams, f.files[stream] = append(d.Streams, stream), file
	return true
}

// dispatchOf returns the dispatch of a stream, which lies beside a file.
func (f *folderReader) dispatchOf(name StreamName, file *files.File) *source.Dispatch {
	name.SE = 0
	if d := f.byName[name]; d != nil {
		return d
	}
	if f.byPrefix[name.Prefix] == nil {
		f.byPrefix[name.Prefix] = f.search.NewProgram()
	}
	d := &source.Dispatch{
		Process: filepath.Join(f.folder.Path, name.Prefix), Agent: name.Agent, ID: name.Dispatch,
		Folder: filepath.Dir(file.Local), Program: f.byPrefix[name.Prefix],
	}
	f.dispatches, f.names[d], f.byName[name] = append(f.dispatches, d), name, d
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
