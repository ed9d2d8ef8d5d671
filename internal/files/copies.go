package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// copyWords are what file managers call a copy, in the commonest languages.
const copyWords = `(?:copy|kopie|kopia|copie|copia|cópia|копия|副本|拷貝|複製|コピー|복사본)`

var (
	// copyEnding is " (1)", "(1)", " (another copy)", " - Copy", " copy 2" and the like.
	// Safari's "-1" and Finder's " 2" count only after a digit, since people end names so too.
	copyEnding = regexp.MustCompile(`(?i)^(?:(.+?) ?\([^()]+\)|(.+?)(?: [-—] |[ _-]| ?の|的)` + copyWords + `(?: ?\d+)?|(.*\d)[ -]\d{1,2})$`)
	copyStart  = regexp.MustCompile(`(?i)^` + copyWords + `(?: \(\d+\))? (?:of|von|van|de|di) `)
	// lateMark follows the extension: wget's ".1", or the " (1)" of "x.att (1).gz".
	lateMark = regexp.MustCompile(`^(.+\.[A-Za-z]+)(?:\.[1-9]\d?| ?\(\d+\))$`)
)

// OriginalName returns a file's name without the marks that browsers and file
// managers give to copies.
func OriginalName(name string) string {
	if m := lateMark.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	extension := filepath.Ext(name)
	return unmarked(strings.TrimSuffix(name, extension)) + extension
}

func unmarked(stem string) string {
	mayMark := func(r rune) bool { return r == ' ' || r == '(' || r == '-' || r == 'y' || r >= 0x80 }
	for strings.ContainsFunc(stem, mayMark) { // much quicker than the patterns
		shorter := copyStart.ReplaceAllString(stem, "")
		if m := copyEnding.FindStringSubmatch(shorter); m != nil {
			shorter = m[1] + m[2] + m[3]
		}
		if shorter == stem {
			break
		}
		stem = shorter
	}
	return stem
}

// IsMarked reports whether a file is named as a copy of another.
func (f *File) IsMarked() bool { return f.Original != f.Name }

// A Relation is how the content of one file compares with that of another.
type Relation int

// The relations. Shorter and Longer mean that one file is the beginning of the other.
const (
	Different Relation = iota
	Same
	Shorter
	Longer
)

// Compare reads both files as far as they agree. One that cannot be read is Different.
func (f *File) Compare(other *File) Relation {
	var readers [2]*Reader
	var buffers [2][]byte
	for i, file := range []*File{f, other} {
		r, err := file.Open()
		if err != nil {
			return Different
		}
		defer r.Close()
		readers[i], buffers[i] = r, make([]byte, 32<<10)
	}
	for {
		var n [2]int
		for i, r := range readers {
			var err error
			if n[i], err = io.ReadFull(r, buffers[i]); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return Different
			}
		}
		switch common := min(n[0], n[1]); {
		case !bytes.Equal(buffers[0][:common], buffers[1][:common]):
			return Different
		case n[0] < n[1]:
			return Shorter
		case n[0] > n[1]:
			return Longer
		case common == 0:
			return Same
		}
	}
}

// A Copy is a folder that was passed over because another holds all of its files.
type Copy struct{ Path, Original string }

// passOverCopy reports whether a folder is named as a copy of one beside it that has
// been chosen, and adds nothing to that.
func (s *Set) passOverCopy(path, local string) bool {
	name := filepath.Base(filepath.Clean(local))
	if unmarked(name) == name {
		return false
	}
	original := s.byReal[RealPath(filepath.Join(local, "..", unmarked(name)))]
	if original == nil || !original.walked || RealPath(original.Local) == RealPath(local) {
		return false
	}
	err := fs.WalkDir(os.DirFS(local), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && At(filepath.Join(local, name)).Compare(At(filepath.Join(original.Local, name))) != Same {
			err = errDiffers
		}
		return errors.Join(err, s.ctx.Err())
	})
	if found := (Copy{path, original.Path}); err == nil && !slices.Contains(s.Copies, found) {
		s.Copies = append(s.Copies, found)
	}
	return err == nil
}

var errDiffers = errors.New("the folders differ")

// copiesLast orders paths so that a copy comes after its original.
func copiesLast(paths []string) []string {
	var originals, copies []string
	for _, path := range paths {
		if name := filepath.Base(path); unmarked(name) == name {
			originals = append(originals, path)
		} else {
			copies = append(copies, path)
		}
	}
	return append(originals, copies...)
}
