package source

import (
	"bytes"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
)

// IsSideFile reports whether a file that turns out to be no trace was named only
// along with others, as a shell does for `cap/*`, and so is no mistake of the user's.
func (s *Search) IsSideFile(folder *files.Folder, file *files.File) bool {
	if s.Files.Paths < 2 || s.hasTraceExtension(file) {
		return false
	}
	head := file.Head(HeadSize)
	isControl := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }
	isText := len(head) > 0 && !bytes.ContainsFunc(files.DecodeText(head), isControl)
	return isText || bytes.HasPrefix(head, []byte("\x7fELF")) || bytes.HasPrefix(head, []byte(files.DatabaseMagic)) ||
		!slices.ContainsFunc(folder.Files, func(f *files.File) bool { return !f.Chosen && !strings.HasPrefix(f.Name, ".") })
}
