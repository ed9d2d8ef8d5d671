package att

import (
	"bytes"
	"errors"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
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
		for path, file := range d.input.SourceCopies {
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
