package walk

import (
	"fmt"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

// FolderNames returns a distinct name for each dispatch, such as
// "agent_1026_dispatch_20". Where processes would clash, it ends in "_2", "_3"
// and so on.
func FolderNames(dispatches []*att.Dispatch) []string {
	names, uses := make([]string, len(dispatches)), map[string]int{}
	for i, d := range dispatches {
		names[i] = fmt.Sprintf("agent_%d_dispatch_%d", d.Agent, d.ID)
		if uses[names[i]]++; uses[names[i]] > 1 {
			names[i] = fmt.Sprint(names[i], "_", uses[names[i]])
		}
	}
	return names
}

// Removed tells of what an export removed from dir, if anything.
func Removed(dir string, names []string) []att.Diagnostic {
	if len(names) == 0 {
		return nil
	}
	return []att.Diagnostic{{Path: dir, Diagnostic: record.Diagnostic{
		Severity: record.Note, Kind: record.EarlierExport, Count: int64(len(names)),
		Message: fmt.Sprintf("the rest of an earlier export (%d, such as %s) was removed, so that the two do not mix; "+
			"to keep several exports, give each its own folder", len(names), names[0]),
	}}}
}

// GPUNames returns each kind of GPU that is known to be among the dispatches', once.
func GPUNames(dispatches []*att.Dispatch) (names []string) {
	for _, d := range dispatches {
		name := d.GPU().Chip
		if product := d.GPU().Product; product != "" {
			name += " (" + product + ")"
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
