package att

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/record"
)

// Sources returns a finder of the trace's source text. It looks under dirs, then
// among the copies in the trace's viewer directories, then where the compiler
// had the files. It is valid until the trace is closed.
func (t *Trace) Sources(dirs ...string) *addresstable.Sources { return sourcesOf(t.dispatches, dirs) }

// Sources is [Trace.Sources] for one dispatch, whose copy of a file may differ
// from another's.
func (d *Dispatch) Sources(dirs ...string) *addresstable.Sources {
	return sourcesOf([]*Dispatch{d}, dirs)
}

func sourcesOf(dispatches []*Dispatch, dirs []string) *addresstable.Sources {
	sources := addresstable.NewSources(dirs...)
	copies := map[string][]*files.File{}
	for _, d := range dispatches {
		for path, file := range d.sourceCopies {
			copies[path] = append(copies[path], file)
		}
	}
	for path, versions := range copies {
		// Of two versions of a file, the wrong one would mislead more than none.
		if !slices.ContainsFunc(versions[1:], func(f *files.File) bool { return !sameText(f, versions[0]) }) {
			sources.AddCopy(path, versions[0].Local)
		}
	}
	return sources
}

func sameText(a, b *files.File) bool {
	const longest = 16 << 20
	first, firstErr := a.ReadAll(longest)
	second, secondErr := b.ReadAll(longest)
	return errors.Join(firstErr, secondErr) == nil && bytes.Equal(first, second)
}

// chooseViewerFolders returns the viewer directories among the inputs. Naming one
// of a directory's JSON files chooses all of it.
func (t *Trace) chooseViewerFolders() (folders []*files.Folder) {
	for _, folder := range t.files.Folders {
		if !viewerdir.Is(folder) {
			continue
		}
		chosen := false
		for _, file := range folder.Files {
			if file.Chosen && strings.HasSuffix(file.Name, ".json") {
				chosen, file.Chosen, file.Named = true, false, false // it is no stream
			}
		}
		if chosen {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		t.chooseRawBeside(folder)
	}
	return folders
}

// chooseRawBeside adds the streams that a viewer directory was made from, if they
// lie in its parent and that was not given.
func (t *Trace) chooseRawBeside(folder *files.Folder) {
	agent, dispatch, named := viewerdir.ParseName(filepath.Base(files.RealPath(folder.Local)))
	isOwn := func(name string) bool {
		stream, ok := files.ParseStreamName(name)
		return named && ok && stream.Agent == agent && stream.Dispatch == dispatch
	}
	if t.files.ChooseInParent(folder, isOwn) {
		t.report(folder.Path, record.Note, record.ViewerDirectory, errors.New("the raw trace lies beside this viewer directory, and was read in its place"))
	}
}

// openViewers returns a dispatch for each viewer directory that none of the raw
// dispatches is the origin of. The others lend what only they have.
func (t *Trace) openViewers(folders []*files.Folder, raw []*Dispatch) (found []*Dispatch) {
	objects := new(viewerdir.Objects)
	var refused []int
	for _, folder := range folders {
		counterNames, sourceCopies := viewerdir.Notes(folder)
		origins := originsOf(folder, raw)
		if len(origins) == 0 {
			dir, err := viewerdir.Open(folder, objects)
			if _, sound := errors.AsType[viewerdir.Refusal](err); sound {
				refused = append(refused, len(t.opening))
			}
			if err != nil {
				t.report(folder.Path, record.Error, record.Unreadable, err)
				continue
			}
			origins = []*Dispatch{t.newViewerDispatch(folder, dir)}
			found = append(found, origins...)
		}
		if d := origins[0]; len(origins) == 1 {
			if d.sourceCopies == nil || len(sourceCopies) > 0 {
				d.sourceCopies = sourceCopies
			}
			if len(d.CounterNames) == 0 && len(counterNames) > 0 {
				d.CounterNames = counterNames
			}
		}
	}
	for _, i := range refused {
		if len(raw)+len(found) > 0 { // rocprofv3 writes a directory even for an empty trace
			t.opening[i].Severity = record.Warning
		}
	}
	return found
}

// originsOf returns the raw dispatches that a viewer directory may be made from.
// rocprofv3 puts them beside it or in a subfolder, and people file it below them.
func originsOf(folder *files.Folder, raw []*Dispatch) (origins []*Dispatch) {
	path := files.RealPath(folder.Local)
	name, parent := filepath.Base(path), filepath.Dir(path)
	agent, dispatch, named := viewerdir.ParseName(name)
	for _, d := range raw {
		if named && (d.Agent != agent || d.ID != dispatch) {
			continue
		}
		home := files.RealPath(filepath.Dir(d.members[0].file.Local))
		beside := home == parent || home == path
		if named && (contains(parent, home) || contains(home, parent)) || beside && (name == "ui" || strings.HasPrefix(name, viewerdir.Prefix)) {
			origins = append(origins, d)
		}
	}
	return origins
}

func contains(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, string(os.PathSeparator))+string(os.PathSeparator))
}

func (t *Trace) newViewerDispatch(folder *files.Folder, dir *viewerdir.Dir) *Dispatch {
	// The directory's own findings say why it has no instructions.
	d := &Dispatch{Process: folder.Path, ID: 1, process: &process{trace: t}, viewer: dir, occupancyOnly: true}
	name := filepath.Base(files.RealPath(folder.Local))
	if agent, id, named := viewerdir.ParseName(name); named {
		d.Agent, d.ID = agent, id
		if name == viewerdir.Name(agent, id) && filepath.Base(folder.Path) == name {
			d.Process = filepath.Dir(folder.Path)
		}
	}
	if x := dir.Extension; x != nil {
		d.Agent, d.ID = x.Agent, int(int32(x.Dispatch))
		for _, launch := range x.Launches {
			d.Launches = append(d.Launches, Launch(launch))
		}
	}
	for _, se := range dir.Engines() {
		d.members = append(d.members, &Stream{Dispatch: d, SE: se, Path: folder.Path, Size: dir.Size(se), chosen: true})
	}
	return d
}

// adoptListing binds a viewer directory's addresses to its own listing.
func (b *binding) adoptListing() {
	dir := b.dispatch.viewer
	b.gpu, b.findings = GPU(dir.Code().GPU), dir.Findings()
	for id, object := range dir.Code().Objects {
		b.verdicts[id] = verdict{object: object}
	}
}

// readViewer is read for a stream of a viewer directory.
func (s *Stream) readViewer(ctx context.Context, progress func(int64), deliver func(*record.Batch) error) (*outcome, error) {
	r := s.Dispatch.viewer.NewReader(s.SE)
	defer r.Close()
	result, reported := &outcome{}, int64(0)
	defer func() { progress(s.Size - reported) }()
	for ctx.Err() == nil {
		batch := r.Next()
		result.observe(s.Dispatch, batch)
		if err := deliver(batch); err != nil || batch.Last {
			return result, err
		}
		done := int64(r.Progress() * float64(s.Size))
		progress(done - reported)
		reported = done
	}
	return nil, ctx.Err()
}
