package addresstable

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/files/sourcetext"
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
// Only regular text files of up to 16 MiB are read. The recorded path comes from the
// code object, so an object from a stranger can name any file on the machine. One that
// is not plausibly source, such as a key or a dotfile, counts as not found; see
// [Sources.Withheld] and [Sources.Outside].
type Sources struct {
	dirs []string

	mu          sync.Mutex
	copies      map[string]string   // by cleaned recorded path
	paths       map[string]string   // by recorded path; "" if not found
	lines       map[string][]string // by local path
	cachedBytes int
	byBase      map[string][]indexedFile
	// outside and withheld are sets of real paths.
	outside, withheld map[string]bool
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
		s.noteOrigin(file, local)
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

// Outside returns the real paths, sorted, of the files whose text has been returned
// so far and that are neither under a source directory nor copies.
func (s *Sources) Outside() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.outside))
}

// Withheld returns the real paths, sorted, of the files that have been found so far
// but are not plausibly source.
func (s *Sources) Withheld() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.withheld))
}

func (s *Sources) admit(file, local string) bool {
	real := realPath(local)
	text, isText := readText(local)
	if isText && !sourcetext.Plausible(file, real, text) {
		s.withheld = with(s.withheld, real)
		return false
	}
	return isText
}

func (s *Sources) noteOrigin(file, local string) {
	real := realPath(local)
	holds := func(dir string) bool {
		below, err := filepath.Rel(realPath(dir), real)
		return err == nil && filepath.IsLocal(below)
	}
	// A copy that is a link may lead anywhere.
	isCopy := local == s.copies[path.Join(pathParts(file)...)] && holds(filepath.Dir(local))
	if !isCopy && !slices.ContainsFunc(s.dirs, holds) {
		s.outside = with(s.outside, real)
	}
}

// realPath follows links before it cleans the path, since ".." after a link leads to
// the parent of the link's target.
func realPath(local string) string {
	if cwd, err := os.Getwd(); err == nil && !filepath.IsAbs(local) {
		local = cwd + string(filepath.Separator) + local
	}
	if real, err := filepath.EvalSymlinks(local); err == nil {
		return real
	}
	return local
}

func with(set map[string]bool, member string) map[string]bool {
	if set == nil {
		set = map[string]bool{}
	}
	set[member] = true
	return set
}

func (s *Sources) locate(file string) string {
	local, ok := s.paths[file]
	if !ok {
		if s.paths == nil {
			s.paths = map[string]string{}
		}
		if local = s.search(file); local != "" && !s.admit(file, local) {
			local = ""
		}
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
			if local := filepath.Join(dir, filepath.Join(parts[i:]...)); isCandidate(local) {
				return local
			}
		}
	}
	if local, ok := s.copies[path.Join(parts...)]; ok && isCandidate(local) {
		return local
	}
	// On Windows, a path that starts with two separators would contact another machine.
	isRemote := len(filepath.VolumeName(file)) > len("C:")
	if !isRemote && isCandidate(file) {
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
		if !isCandidate(f.path) {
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

// isCandidate leaves out empty files, which is also how those of /proc look.
func isCandidate(file string) bool {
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
