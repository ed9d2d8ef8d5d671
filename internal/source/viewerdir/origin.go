package viewerdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/ranges"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// originsOf returns the raw dispatches that, by name and place, a viewer directory may be made
// from. rocprofv3 puts them beside it or in a subfolder, and people file it below them.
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

// besideRaw returns the directory that rocprofv3 wrote for a raw dispatch, if it lies
// where rocprofv3 puts it and is not among the inputs.
func besideRaw(set *files.Set, raw *source.Dispatch) *files.Folder {
	if home := set.Listed(raw.Folder); home != nil {
		for _, up := range []string{".", ".."} {
			if folder := set.Near(home, filepath.Join(up, Name(raw.Agent, raw.ID))); folder != nil && isDir(folder) && !isChosen(folder) {
				return folder
			}
		}
	}
	return nil
}

// isPartial reports whether the directory is an export of only some waves or cycles.
func (d *directory) isPartial() bool {
	return slices.ContainsFunc(d.carried(nil), func(f record.Diagnostic) bool { return f.Kind == record.LeftOut })
}

// isOtherRecording reports whether the streams show that the directory was not made from
// them: none that can be read has the wave start with which the directory begins.
func (d *directory) isOtherRecording(raw *source.Dispatch) (other bool) {
	if d.isPartial() {
		return false
	}
	for _, s := range raw.Streams {
		if first, ok := d.firstStart(s.SE); ok {
			found, sound := hasStart(s, first)
			if found {
				return false
			}
			other = other || sound
		}
	}
	return other
}

func (d *directory) firstStart(se int) (record.Occupancy, bool) {
	if d.engines[se] == nil {
		return record.Occupancy{}, false
	}
	r := &reader{dir: d, code: new(Code), faulty: map[string]bool{}}
	events := newFeed(r, r.at(OccupancyFile, d.engines[se].occupancy), r.readOccupancy)
	defer events.close()
	for ; events.due() != never; events.advance() {
		if events.next.Start && events.next.Time > 0 {
			return events.next, true
		}
	}
	return record.Occupancy{}, false
}

// hasStart decodes a stream as far as a wave's start. sound is false if damage may hide it.
func hasStart(s *source.Stream, want record.Occupancy) (found, sound bool) {
	raw, err := s.OpenRaw()
	if err != nil {
		return false, false
	}
	defer raw.Close()
	decoder, err := decode.New(raw, decode.Options{})
	if err != nil {
		return false, false
	}
	for {
		batch, err := decoder.Next()
		if err != nil {
			return false, false
		}
		for _, event := range batch.Occupancy {
			event.Place.SA = want.Place.SA // which packed occupancy lacks
			switch {
			case event.Start && event.Place == want.Place && source.SameMoment(event.Time, want.Time):
				return true, true
			case event.Time > want.Time && !source.SameMoment(event.Time, want.Time):
				return false, !slices.ContainsFunc(batch.Diagnostics, func(d record.Diagnostic) bool { return d.Severity == record.Error })
			}
		}
		if batch.Last { // the stream has no wave so late
			return false, len(batch.Kernels) > 1 && len(batch.Diagnostics) == 0
		}
	}
}

// complete offers a raw dispatch the directory's listing, and its records for each engine
// whose stream is absent or proves poorer. One that was not chosen only lends its listing.
func (d *directory) complete(search *source.Search, raw *source.Dispatch) {
	raw.Decoded = &source.Decoded{Path: d.folder.Path, Listing: d.listing}
	if d.isPartial() {
		return
	}
	// rocprofv3 lists every engine, where an export may have been limited to some.
	raw.Listed = raw.Listed || d.Extension == nil && len(d.findings) == 0
	whole := raw.WhollyChosen()
	var absent []int
	for _, se := range d.Engines() {
		i := slices.IndexFunc(raw.Streams, func(s *source.Stream) bool { return s.SE == se })
		switch {
		case i < 0 && isChosen(d.folder):
			raw.Streams = append(raw.Streams, d.stream(se))
			absent = append(absent, se)
		case i < 0:
			absent = append(absent, se)
		case isChosen(d.folder):
			raw.Streams[i].Spare, raw.Streams[i].Chosen = d.stream(se), true
		}
	}
	switch {
	case len(absent) == 0:
	case isChosen(d.folder):
		search.Report(d.folder.Path, record.Note, record.ViewerDirectory, fmt.Errorf(
			"SE %s has no stream, and was read from this viewer directory, which does not say whether trace data was lost", ranges.Format(absent)))
	case whole:
		search.Report(d.folder.Path, record.Warning, record.ViewerDirectory, fmt.Errorf(
			"SE %s has no stream, and is missing from the result; give this viewer directory too, which has it", ranges.Format(absent)))
	}
}

var errOtherRecording = errors.New("this viewer directory is named after the streams near it, but holds another recording, so it is read apart from them")
