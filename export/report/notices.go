package report

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

// A notice is a diagnostic that may stand for more of its kind.
type notice struct {
	record.DiagnosticRow
	More int `json:"more"`
}

// A completeness says whether a trace is whole.
type completeness struct {
	// Severity is that of the gravest diagnostic, or "whole".
	Severity string `json:"severity"`
	Text     string `json:"text"`
	// Grave counts the errors and warnings.
	Grave int `json:"grave"`
}

var completenessTexts = map[record.Severity]string{
	record.Error:   "Trace data was lost, cut off or damaged",
	record.Warning: "The trace comes with warnings",
	record.Note:    "No loss was found, but mind these notes",
}

// addNotices puts the gravest first, and keeps only a few of each kind, since one cause often
// shows in every stream. Each dispatch also gets its own first one, if that is as grave as any.
func (t *traceIndex) addNotices(diagnostics []att.Diagnostic) {
	const shownOfKind = 3
	t.Notices, t.Completeness = []notice{}, completeness{Severity: "whole", Text: "No loss was found in the streams that were read"}
	if len(diagnostics) == 0 {
		return
	}
	diagnostics = slices.SortedStableFunc(slices.Values(diagnostics), func(a, b att.Diagnostic) int { return cmp.Compare(b.Severity, a.Severity) })
	gravest := diagnostics[0].Severity
	t.Completeness = completeness{Severity: gravest.String(), Text: completenessTexts[gravest]}
	shown, own := map[[2]string][]int{}, map[*att.Dispatch]*notice{}
	for _, d := range diagnostics {
		n := notice{DiagnosticRow: d.Row()}
		if d.Severity != record.Note {
			t.Completeness.Grave++
			if d.Severity == gravest && own[d.Dispatch] == nil {
				own[d.Dispatch] = &n
			}
		}
		if group := [2]string{n.Severity, n.Kind}; len(shown[group]) == shownOfKind {
			t.Notices[shown[group][shownOfKind-1]].More++
		} else {
			shown[group], t.Notices = append(shown[group], len(t.Notices)), append(t.Notices, n)
		}
	}
	for _, d := range t.Dispatches {
		d.Notice = own[d.source]
	}
}
