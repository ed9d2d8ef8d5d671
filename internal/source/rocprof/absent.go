package rocprof

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

var errAbsent = errors.New("the manifest lists this stream, but it is not in the folder; copy it from the capture, or leave it out with --dispatch or --se")

// addAbsentStreams gives each stream that a manifest lists and the folder lacks a stand-in
// that cannot be read. It is chosen if the rest of its dispatch is, or for a dispatch that
// is wholly absent, the rest of its process.
func (f *folderReader) addAbsentStreams(prefix string, m *manifestIndex) {
	processChosen := !slices.ContainsFunc(f.dispatches, func(d *source.Dispatch) bool { return d.Program == f.byPrefix[prefix] && !d.WhollyChosen() })
	for _, trace := range m.Traces {
		for _, saved := range trace.Streams {
			name, conventional := ParseStreamName(saved.File)
			if !conventional || filepath.Base(saved.File) != saved.File {
				continue
			}
			// The files may have been given another prefix, along with the manifest.
			name.Prefix = prefix
			d, chosen := f.dispatchOf(name, m.file), processChosen
			if len(d.Streams) > 0 {
				chosen = d.WhollyChosen()
			}
			if !slices.ContainsFunc(d.Streams, func(s *source.Stream) bool { return s.SE == name.SE }) {
				d.Streams = append(d.Streams, &source.Stream{
					SE: name.SE, Path: filepath.Join(f.folder.Path, saved.File), Chosen: chosen,
					OpenRaw: func() (source.Raw, error) { return nil, errAbsent },
				})
			}
		}
	}
}

// checkSize reports a stream that is shorter than the manifest says.
func checkSize(file *files.File, saved manifest.Stream) []record.Diagnostic {
	if file == nil || uint64(file.Size) >= saved.Bytes {
		return nil
	}
	r, err := file.Open()
	if err != nil {
		return nil // reading it says why
	}
	defer r.Close()
	if r.Compressed {
		return nil // the compressor's own check shows a cut
	}
	d := record.Diagnosticf(record.Error, record.CutOff, "it has %d of the %d bytes that the manifest lists; copy it again", file.Size, saved.Bytes)
	return []record.Diagnostic{d}
}
