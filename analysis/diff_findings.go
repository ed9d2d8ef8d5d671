package analysis

import "slices"

// A FindingChange compares one kind of finding.
type FindingChange struct {
	Kind  string `json:"kind" unit:"name" doc:"Stable name of the cause"`
	Title string `json:"title" unit:"text" doc:"What it is"`
	// Status is "cured", "new" or "remains".
	Status string `json:"status" unit:"name" doc:"cured, new or remains"`
	// Before and After are its [Finding.AtMost], and nil where a trace does not have it.
	Before *float64 `json:"at_most_before" unit:"fraction" doc:"Bound on its share of the time in the first trace"`
	After  *float64 `json:"at_most_after" unit:"fraction" doc:"Bound on its share of the time in the second trace"`
}

// compareFindings is silent if a trace cannot show causes, since all would seem cured.
func compareFindings(before, after *KernelExplanation) []FindingChange {
	changes := []FindingChange{}
	if before.Bound == BoundUnknown || after.Bound == BoundUnknown || before.Instructions == 0 || after.Instructions == 0 {
		return changes
	}
	// One that others have pushed off the list is not cured.
	atMost := func(e *KernelExplanation, kind string) *float64 {
		if i := slices.IndexFunc(e.allFindings, func(f Finding) bool { return f.Kind == kind }); i >= 0 {
			return &e.allFindings[i].AtMost
		}
		return nil
	}
	for _, f := range slices.Concat(before.Findings, after.Findings) {
		if slices.ContainsFunc(changes, func(c FindingChange) bool { return c.Kind == f.Kind }) {
			continue
		}
		c := FindingChange{f.Kind, f.Title, "remains", atMost(before, f.Kind), atMost(after, f.Kind)}
		// One near the least share of a finding comes and goes by chance.
		const clearly = 1.5 * minShare
		switch {
		case c.Before != nil && c.After != nil:
		case f.AtMost < clearly && f.Share < ceilingShare:
			continue
		case c.After == nil && after.Cycles > before.Cycles:
			continue // a worse cause may only hide it
		case c.After == nil:
			c.Status = "cured"
		default:
			c.Status = "new"
		}
		changes = append(changes, c)
	}
	return changes
}
