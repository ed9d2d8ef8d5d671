package packed

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/staging/guard"
)

var (
	givenName = regexp.MustCompile(`^(agent_\d+_dispatch_\d+(_\d+)?|\.)$`)
	// beginning has words, where a viewer directory's file has lists.
	beginning = regexp.MustCompile(`^\{"\d+":\[[\d\]]`)
)

// earlierExport lists what an earlier [Write] left in dir.
func earlierExport(dir string) (found []staging.Leftover) {
	const headSize = 16
	nested, _ := fs.Glob(os.DirFS(dir), "agent_*/"+fileName) // fails only for a bad pattern
	for _, name := range append(nested, fileName) {
		folder, local := path.Dir(name), filepath.Join(dir, name)
		info, err := os.Lstat(filepath.Join(dir, folder))
		switch {
		case !givenName.MatchString(folder) || !beginning.Match(files.At(local).Head(headSize)) || guard.Check(local, nil) != nil:
		case name == fileName:
			found = append(found, staging.Leftover{Name: name})
		case err == nil && info.IsDir():
			found = append(found, staging.Leftover{Name: folder, Owns: func(name string) bool { return name == fileName }})
		}
	}
	return found
}
