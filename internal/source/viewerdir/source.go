package viewerdir

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// Format reads viewer directories. One whose raw streams are among the inputs completes them.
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
	}
}

func isChosenJSON(file *files.File) bool {
	return file.Chosen && strings.EqualFold(filepath.Ext(file.Original), ".json")
}

func isChosen(folder *files.Folder) bool {
	return isDir(folder) && slices.ContainsFunc(folder.Files, isChosenJSON)
}

// open returns a dispatch for each viewer directory that was not made from a raw
// dispatch already found. The others complete their raw dispatch.
func open(search *source.Search) (found []*source.Dispatch) {
	objects, sides := new(sharedObjects), newSideFinder(search)
	// best has the directory with the most waves, of those made from each raw dispatch.
	best := map[*source.Dispatch]*directory{}
	var refused []int
	for _, folder := range search.Files.Folders {
		if !isChosen(folder) {
			continue
		}
		origins := originsOf(folder, search.Found)
		dir, err := openDir(folder, objects, sides.later(folder))
		_, sound := errors.AsType[refusal](err)
		switch {
		case err == nil:
		case len(origins) == 0:
			if sound {
				refused = append(refused, len(search.Problems))
			}
			search.Report(folder.Path, record.Error, record.Unreadable, err)
		case !sound:
			search.Report(folder.Path, record.Warning, record.Unreadable, fmt.Errorf("%w (the streams are read without it)", err))
		}
		if err != nil {
			continue
		}
		if len(origins) > 0 {
			if origins = slices.DeleteFunc(origins, dir.isOtherRecording); len(origins) == 0 {
				search.Report(folder.Path, record.Warning, record.ViewerDirectory, errOtherRecording)
			}
		}
		switch len(origins) {
		case 0:
			found = append(found, dir.dispatch())
			dir.addNotes(found[len(found)-1])
		case 1:
			dir.addNotes(origins[0])
			if other := best[origins[0]]; other == nil || dir.waves > other.waves {
				best[origins[0]] = dir
			}
		}
	}
	for _, raw := range search.Found {
		if best[raw] == nil {
			if folder := besideRaw(search.Files, raw); folder != nil {
				if dir, err := openDir(folder, objects, sides.later(folder)); err == nil && !dir.isOtherRecording(raw) {
					best[raw] = dir
					dir.addNotes(raw)
				}
			}
		}
		if dir := best[raw]; dir != nil {
			dir.complete(search, raw)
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
func (d *directory) addNotes(dispatch *source.Dispatch) {
	if len(dispatch.CounterNames) == 0 && len(d.CounterNames) > 0 {
		dispatch.CounterNames = d.CounterNames
	}
	if copies := d.snapshots(); dispatch.SourceCopies == nil || len(copies) > 0 {
		dispatch.SourceCopies = copies
	}
}

var errNotRaw = errors.New("a viewer directory holds decoded records only; give the .att files that it was made from")

func (d *directory) dispatch() *source.Dispatch {
	path := d.folder.Path
	// The directory's own diagnostics say why it has no instructions.
	dispatch := &source.Dispatch{Process: path, ID: 1, OccupancyOnly: true, Listed: d.Extension == nil, Listing: d.listing}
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
		dispatch.Streams = append(dispatch.Streams, d.stream(se))
	}
	return dispatch
}

func (d *directory) listing() source.Listing {
	c := d.code()
	return source.Listing{GPU: source.GPU(c.GPU), Objects: c.Objects, Diagnostics: d.diagnostics(), HasCode: len(c.code) > 1, LeastNeeds: d.leastNeeds}
}

func (d *directory) stream(se int) *source.Stream {
	size := d.Size(se)
	s := &source.Stream{
		SE: se, Path: d.folder.Path, Size: size, Chosen: true, Events: d.engines[se].occupancyRows,
		OpenRaw:     func() (source.Raw, error) { return nil, errNotRaw },
		OpenBatches: func() source.Batches { return d.newReader(se, size) },
	}
	for _, w := range d.engines[se].waves {
		s.Waves = append(s.Waves, source.WaveSpan{SIMD: w.simd, Slot: w.slot, Begin: w.begin, End: w.end})
	}
	return s
}
