package source

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// dropMarkedCopies leaves one of each trace that a folder has under several names such
// as "x.att", "x (1).att" and "x.ATT", and gives it the original's name.
func (s *Search) dropMarkedCopies(folder *files.Folder) {
	var groups [][]*files.File
	index := map[string]int{}
	for _, file := range folder.Files {
		if key := strings.ToLower(file.Original); s.hasTraceExtension(file) {
			if _, known := index[key]; !known {
				index[key], groups = len(groups), append(groups, nil)
			}
			groups[index[key]] = append(groups[index[key]], file)
		}
	}
	dropped := map[*files.File]bool{}
	for _, group := range groups {
		kept := group[0]
		for _, file := range group {
			if file.Chosen && !kept.Chosen || file.Chosen == kept.Chosen && kept.IsMarked() && !file.IsMarked() {
				kept = file
			}
		}
		nameTaken := false
		for _, file := range slices.DeleteFunc(group, func(f *files.File) bool { return f == kept }) {
			relation := file.Compare(kept)
			if relation == files.Different {
				nameTaken = nameTaken || !file.IsMarked()
				continue
			}
			// An interrupted download can leave the shorter file with the plain name.
			if relation == files.Longer && file.Chosen {
				file, kept = kept, file
			}
			if dropped[file] = true; file.Chosen {
				s.reportCopy(file.Path, kept.Path, relation)
			}
		}
		if !nameTaken {
			kept.Name = kept.Original
		}
	}
	folder.Files = slices.DeleteFunc(folder.Files, func(f *files.File) bool { return dropped[f] })
}

// dropRenamedCopies removes the files that have no profiler's name, and the very
// bytes of another trace in their folder.
func (s *Search) dropRenamedCopies(folder *files.Folder) {
	bySize := map[int64][]*files.File{}
	for _, file := range folder.Files {
		if s.claimed[file] && s.namedLikeTrace(file) {
			bySize[file.Size] = append(bySize[file.Size], file)
		}
	}
	// A digest for each file keeps many of one size from being compared in pairs.
	byDigest := map[[sha256.Size]byte]*files.File{}
	dropped := map[*files.File]bool{}
	for _, file := range folder.Files {
		if s.claimed[file] || !s.namedLikeTrace(file) || file.Size == 0 {
			continue
		}
		earlier, seen := bySize[file.Size]
		if !seen {
			bySize[file.Size] = []*files.File{file}
			continue
		}
		bySize[file.Size] = nil
		for _, candidate := range append(earlier, file) {
			switch digest, ok := digestOf(candidate); {
			case !ok:
			case byDigest[digest] == nil:
				byDigest[digest] = candidate
			case candidate == file:
				// Side files can be alike too, and are no concern of the user's.
				if original := byDigest[digest]; s.hasTraceExtension(original) || !s.IsSideFile(folder, file) {
					dropped[file] = true
					s.reportCopy(file.Path, original.Path, files.Same)
				}
			}
		}
	}
	folder.Files = slices.DeleteFunc(folder.Files, func(f *files.File) bool { return dropped[f] })
}

func digestOf(file *files.File) (digest [sha256.Size]byte, ok bool) {
	r, err := file.Open()
	if err != nil {
		return digest, false
	}
	defer r.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return [sha256.Size]byte(hash.Sum(nil)), err == nil
}

func (s *Search) reportCopy(path, original string, relation files.Relation) {
	what := "a copy"
	if relation != files.Same {
		what = "an incomplete copy"
	}
	s.Report(path, record.Warning, record.Duplicate, fmt.Errorf("not read, as it is %s of %s; it can be deleted", what, filepath.Base(original)))
}
