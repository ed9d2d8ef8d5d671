package att

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// headSize is enough of a file to tell what it is.
const headSize = 64

// assemble groups the files into processes, dispatches and streams.
func (t *Trace) assemble(paths []string) error {
	given, err := t.readCodeOptions()
	if err != nil {
		return err
	}
	for _, problem := range t.files.Problems {
		t.report(problem.Path, record.Error, record.Unreadable, problem.Err)
	}
	var found []*Dispatch
	viewers := t.chooseViewerFolders()
	for _, isStream := range []func(*files.File) bool{namedLikeStream, looksLikeStream} {
		for _, folder := range t.files.Folders {
			found = append(found, t.assembleFolder(folder, isStream, given)...)
		}
		if found = slices.DeleteFunc(found, (*Dispatch).noneChosen); len(found) > 0 || failure(t.opening) != nil {
			break
		}
	}
	if found = append(found, t.openViewers(viewers, found)...); len(found) == 0 {
		return cmp.Or(failure(t.opening), fmt.Errorf(
			"%s: no thread trace is there; give the folder in which attcapture or `rocprofv3 --att` wrote its .att files, a ui_output directory, or an .rgp file",
			strings.Join(paths, ", ")))
	}
	slices.SortStableFunc(found, func(a, b *Dispatch) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.ID, b.ID))
	})
	return t.choose(found)
}

func namedLikeStream(f *files.File) bool {
	ext := strings.ToLower(filepath.Ext(f.Name))
	return f.Named || ext == ".att" || ext == ".rgp"
}

// looksLikeStream finds renamed streams by their content.
func looksLikeStream(f *files.File) bool {
	if !f.Chosen {
		return false
	}
	head := f.Head(headSize)
	_, err := token.Identify(head)
	return err == nil || rgp.Is(head)
}

func (d *Dispatch) noneChosen() bool {
	return !slices.ContainsFunc(d.members, func(s *Stream) bool { return s.chosen })
}

// choose applies the dispatch and engine filters, and numbers what remains.
func (t *Trace) choose(found []*Dispatch) error {
	keeps := func(list []int, n int) bool { return len(list) == 0 || slices.Contains(list, n) }
	ids, engines := map[int]bool{}, map[int]bool{}
	for _, d := range found {
		slices.SortStableFunc(d.members, func(a, b *Stream) int { return cmp.Compare(a.SE, b.SE) })
		for _, s := range d.members {
			if !s.chosen {
				continue
			}
			ids[d.ID], engines[s.SE] = true, true
			if keeps(t.options.Dispatches, d.ID) && keeps(t.options.Engines, s.SE) {
				s.Index = len(t.streams)
				t.streams, d.Streams = append(t.streams, s), append(d.Streams, s)
			}
		}
		if len(d.Streams) > 0 {
			d.Index = len(t.dispatches)
			t.dispatches = append(t.dispatches, d)
		}
	}
	if len(t.streams) == 0 {
		return fmt.Errorf("no stream has the chosen dispatch and shader engine; the input has dispatches %s and engines %s",
			ranges(slices.Collect(maps.Keys(ids))), ranges(slices.Collect(maps.Keys(engines))))
	}
	return nil
}

// assembleFolder finds the dispatches of one folder. Files in different folders
// never belong together.
func (t *Trace) assembleFolder(folder *files.Folder, isStream func(*files.File) bool, given []placement) []*Dispatch {
	var dispatches []*Dispatch
	byName := map[files.StreamName]*Dispatch{}
	processes := folderProcesses{trace: t, folder: folder, given: given}
	renamed := 0
	for _, file := range folder.Files {
		name, conventional := files.ParseStreamName(file.Name)
		if conventional {
			se := name.SE
			name.SE = 0
			if byName[name] == nil {
				byName[name] = processes.newDispatch(name)
				dispatches = append(dispatches, byName[name])
			}
			byName[name].add(file, se)
		} else if file.Chosen && isStream(file) {
			if head := file.Head(headSize); rgp.Is(head) {
				dispatches = append(dispatches, t.openRGP(file, given)...)
			} else {
				renamed++
				d := processes.newRenamedDispatch(renamed)
				d.add(file, token.EngineOf(head))
				dispatches = append(dispatches, d)
			}
		}
	}
	if slices.ContainsFunc(dispatches, func(d *Dispatch) bool { return !d.noneChosen() }) {
		processes.furnish(dispatches)
	}
	return dispatches
}

func (d *Dispatch) add(file *files.File, se int) *Stream {
	s := &Stream{Dispatch: d, SE: se, Path: file.Path, Size: file.Size, file: file, chosen: file.Chosen}
	d.members = append(d.members, s)
	return s
}

// ranges words a set of numbers, as in "0-3, 8".
func ranges(numbers []int) string {
	const most = 12
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	var parts []string
	for first := 0; first < len(numbers); {
		if len(parts) == most {
			return strings.Join(parts, ", ") + " and more"
		}
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		part := fmt.Sprint(numbers[first])
		if last > first {
			part += fmt.Sprint("-", numbers[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ", ")
}
