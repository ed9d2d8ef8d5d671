package att

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/attkit/attkit/record"
)

// A review gathers a pass's diagnostics, and draws those that only a whole
// dispatch or the whole trace shows.
type review struct {
	pass        Pass
	diagnostics []Diagnostic
	// outcomes are those of the current dispatch's streams.
	outcomes []*outcome

	decoded, matched bool
	// passedOver has the names of the kernels that the filter removed.
	passedOver   map[string]bool
	usedUserCode bool
}

func newReview(p Pass) *review {
	return &review{pass: p, diagnostics: append([]Diagnostic{}, p.trace.opening...), passedOver: map[string]bool{}}
}

func (r *review) add(o *outcome) {
	if o.skipped {
		r.decoded, r.matched, r.usedUserCode = true, true, true
		return
	}
	s := o.stream
	if len(r.outcomes) > 0 && r.outcomes[0].stream.Dispatch != s.Dispatch {
		r.closeDispatch()
	}
	for _, d := range o.diagnostics {
		r.diagnostics = append(r.diagnostics, Diagnostic{d, s.Path, s.Dispatch, s})
	}
	r.decoded, r.outcomes = r.decoded || o.decoded, append(r.outcomes, o)
}

func (r *review) closeDispatch() {
	if len(r.outcomes) == 0 {
		return
	}
	t, dispatch := r.pass.trace, r.outcomes[0].stream.Dispatch
	kernels := r.chosenKernels(dispatch)
	if len(kernels) > 0 || t.options.Kernel == nil {
		r.matched = true
		for _, d := range slices.Concat(dispatch.bound().Diagnostics(kernels), missingWaves(dispatch, r.outcomes)) {
			r.diagnostics = append(r.diagnostics, Diagnostic{d, dispatch.Process, dispatch, nil})
		}
	}
	r.usedUserCode = r.usedUserCode || slices.ContainsFunc(t.userCode, dispatch.bound().Uses)
	r.outcomes = r.outcomes[:0]
}

// chosenKernels returns the kernels that ran in the dispatch and pass the filter.
func (r *review) chosenKernels(d *Dispatch) (kernels []record.Address) {
	listed := map[record.Address]bool{}
	for _, o := range r.outcomes {
		for _, k := range o.kernels {
			if !k.ran || listed[k.address] {
				continue
			}
			listed[k.address] = true
			if k.chosen {
				kernels = append(kernels, k.address)
			} else {
				r.passedOver[d.KernelName(k.address)] = true
			}
		}
	}
	return kernels
}

func (r *review) conclude() ([]Diagnostic, error) {
	r.closeDispatch()
	t := r.pass.trace
	if len(t.userCode) > 0 && !r.usedUserCode && len(r.pass.streams) == len(t.streams) {
		r.diagnostics = append(r.diagnostics, Diagnostic{
			Path: strings.Join(t.options.Code, ", "),
			Diagnostic: record.Diagnosticf(record.Warning, record.WrongCode,
				"not used: none of the %d code objects here fits a kernel that lacks its code; pass the very build that was traced",
				len(t.userCode)),
		})
	}
	switch {
	case !r.decoded:
		first := r.diagnostics[slices.IndexFunc(r.diagnostics, func(d Diagnostic) bool { return d.Stream != nil })]
		return r.diagnostics, cmp.Or(failure(r.diagnostics), errors.New(first.Path+": "+first.Message))
	case !r.matched:
		const shown = 10
		names := slices.Sorted(maps.Keys(r.passedOver))
		if len(names) > shown {
			names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
		}
		list := cmp.Or(strings.Join(names, "\n  "), "no waves")
		return r.diagnostics, fmt.Errorf("no kernel matches %q; the trace has:\n  %s", t.options.Kernel, list)
	}
	return r.diagnostics, nil
}
