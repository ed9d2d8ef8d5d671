package addresstable

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/internal/files"
)

const (
	maxSourceBytes = 16 << 20
	// maxCachedBytes is the amount of text and line index at which the cache starts afresh.
	maxCachedBytes = 64 << 20
	// maxIndexedFiles bounds the search of each source directory.
	maxIndexedFiles = 500_000
)

// Sources finds the text of the files that [Frame] names. It is safe for
// concurrent use, and the zero value reads only recorded paths.
//
// It tries, in order:
//
//  1. each source directory joined with a tail of the recorded path that has at least two parts, longest first;
//  2. a copy given to [Sources.AddCopy], and then the recorded path itself;
//  3. the file at any depth of the source directories whose path shares the longest tail
//     with the recorded one. Of equals, the one nearest the top of the first directory wins;
//     if that leaves several, there is no match.
//
// Only regular text files of up to 16 MiB are read. The recorded path comes from
// the code object, so an object from a stranger can name any text file on the machine.
type Sources struct {
	dirs []string

	mu          sync.Mutex
	copies      map[string]string   // by cleaned recorded path
	paths       map[string]string   // by recorded path; "" if not found
	lines       map[string][]string // by local path
	cachedBytes int
	byBase      map[string][]indexedFile
}

type indexedFile struct {
	path       string
	dir, depth int
}

// NewSources returns a Sources that also looks in dirs.
func NewSources(dirs ...string) *Sources { return &Sources{dirs: slices.Clone(dirs)} }

// AddCopy says that a copy of the recorded file lies at a local path.
func (s *Sources) AddCopy(file, local string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copies == nil {
		s.copies = map[string]string{}
	}
	s.copies[path.Join(pathParts(file)...)], s.paths = local, nil
}

// Path returns where on this machine the recorded file was found.
func (s *Sources) Path(file string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	local := s.locate(file)
	return local, local != ""
}

// Lines returns the lines of the recorded file, as valid UTF-8 without line ends
// or a byte order mark, or nil if it was not found. The caller must not change them.
func (s *Sources) Lines(file string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	local := s.locate(file)
	lines, ok := s.lines[local]
	if ok || local == "" {
		return lines
	}
	text, ok := readText(local)
	if ok {
		lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	size := len(text) + 16*len(lines)
	s.cachedBytes += size
	if s.cachedBytes > maxCachedBytes || s.lines == nil {
		s.lines, s.cachedBytes = map[string][]string{}, size
	}
	s.lines[local] = lines
	return lines
}

// Line returns one line of the recorded file, counting from 1.
func (s *Sources) Line(file string, line int) (string, bool) {
	if lines := s.Lines(file); line >= 1 && line <= len(lines) {
		return lines[line-1], true
	}
	return "", false
}

func (s *Sources) locate(file string) string {
	local, ok := s.paths[file]
	if !ok {
		if s.paths == nil {
			s.paths = map[string]string{}
		}
		local = s.search(file)
		s.paths[file] = local
	}
	return local
}

// pathParts splits a path of any system, since the compiler may have run on another.
func pathParts(file string) []string {
	return strings.Split(strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(file, `\`, "/")), "/"), "/")
}

func (s *Sources) search(file string) string {
	parts := pathParts(file)
	for i := 0; i+2 <= len(parts); i++ {
		for _, dir := range s.dirs {
			if local := filepath.Join(dir, filepath.Join(parts[i:]...)); isSource(local) {
				return local
			}
		}
	}
	if local, ok := s.copies[path.Join(parts...)]; ok && isSource(local) {
		return local
	}
	// On Windows, a path that starts with two separators would contact another machine.
	isRemote := len(filepath.VolumeName(file)) > len("C:")
	if !isRemote && isSource(file) {
		return file
	}
	return s.bestMatch(parts)
}

func (s *Sources) bestMatch(parts []string) string {
	if s.byBase == nil {
		s.index()
	}
	var best string
	var bestScore []int
	for _, f := range s.byBase[parts[len(parts)-1]] {
		if !isSource(f.path) {
			continue
		}
		own, shared := pathParts(f.path), 0
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		score := []int{shared, -f.dir, -f.depth}
		switch slices.Compare(score, bestScore) {
		case 1:
			best, bestScore = f.path, score
		case 0:
			best = "" // the wrong file's text would mislead more than none
		}
	}
	return best
}

func (s *Sources) index() {
	s.byBase = map[string][]indexedFile{}
	for i, dir := range s.dirs {
		count := 0
		// What cannot be read holds no match, so errors are passed over.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
			count++
			switch {
			case entry == nil || count > maxIndexedFiles:
				return fs.SkipAll
			case !entry.IsDir():
				f := indexedFile{path: filepath.Join(dir, name), dir: i, depth: strings.Count(name, "/")}
				s.byBase[entry.Name()] = append(s.byBase[entry.Name()], f)
			case entry.Name() == ".git":
				return fs.SkipDir
			}
			return nil
		})
	}
}

// isSource leaves out empty files, which is also how those of /proc look.
func isSource(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxSourceBytes
}

func readText(file string) (string, bool) {
	f, err := os.Open(file)
	if err != nil {
		return "", false
	}
	defer f.Close()
	b, err := io.ReadAll(io.LimitReader(f, maxSourceBytes))
	b = files.DecodeText(b)
	if err != nil || bytes.IndexByte(b, 0) >= 0 {
		return "", false
	}
	text := strings.ReplaceAll(string(b), "\r\n", "\n")
	return strings.ToValidUTF8(text, "\ufffd"), true
}
