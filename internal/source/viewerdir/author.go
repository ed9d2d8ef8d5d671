package viewerdir

import (
	"path/filepath"

	"github.com/attkit/attkit/internal/files"
)

// IsExport reports whether a folder's index is one that attkit wrote.
func IsExport(folder string) bool {
	index := files.At(filepath.Join(folder, IndexFile))
	index.Size = 1 << 16 // only sizes the buffer
	s := newScanner(index, 0)
	defer s.close()
	return s.seek("attkit")
}
