package att

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/attkit/attkit/internal/source"
)

// Reads reports whether a path leads, by any spelling or link, to a file or folder
// that [Open] was given, or to a stream or viewer directory that it found there, even
// one that the filters leave out. Output must not replace those.
func (t *Trace) Reads(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(t.inputs()[sizeOf(info)], func(input os.FileInfo) bool { return os.SameFile(info, input) })
}

// inputFiles returns the inputs by sizeOf.
type inputFiles func() map[int64][]os.FileInfo

// sizeOf is 0 for folders, whose size changes as they are written to.
func sizeOf(info os.FileInfo) int64 {
	if info.IsDir() {
		return 0
	}
	return info.Size()
}

func listInputs(given []string, options Options, found []*source.Dispatch) inputFiles {
	paths := slices.Concat(given, options.Code)
	for _, path := range given {
		if filepath.Ext(path) == ".json" { // it stands for its viewer directory
			paths = append(paths, filepath.Dir(path))
		}
	}
	for _, load := range options.Loads {
		paths = append(paths, load.Path)
	}
	for _, d := range found {
		for _, s := range d.Streams {
			paths = append(paths, s.Path)
		}
	}
	return sync.OnceValue(func() map[int64][]os.FileInfo {
		bySize := map[int64][]os.FileInfo{}
		for _, path := range slices.Compact(paths) {
			if info, err := os.Stat(path); err == nil { // what lies in an archive has no real path
				bySize[sizeOf(info)] = append(bySize[sizeOf(info)], info)
			}
		}
		return bySize
	})
}
