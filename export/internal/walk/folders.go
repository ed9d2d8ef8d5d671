package walk

import (
	"fmt"
	"slices"

	att "github.com/attkit/attkit"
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
