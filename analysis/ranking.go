package analysis

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/record"
)

// A Ranking orders variants of one kernel by their time.
type Ranking struct {
	// RankedBy is "time_us" if every variant has a clock, and else "cycles".
	RankedBy string `json:"ranked_by"`
	// Variants has the fastest first, and those that cannot be ranked last.
	Variants []Variant `json:"variants"`
	// Noise is the largest spread among the reruns of one ISA, as a share of their least
	// time. It is nil without reruns.
	Noise       *float64         `json:"noise"`
	Warnings    []Warning        `json:"warnings"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A NamedTrace is a trace and what a result calls it.
type NamedTrace struct {
	Name  string
	Trace *att.Trace
}

// A Variant is the kernel in one trace.
type Variant struct {
	// Rank counts from 1, and is nil for a variant that cannot be compared; Reason then says why.
	Rank   *int   `json:"rank" unit:"index" doc:"Position, from 1 for the fastest"`
	Reason string `json:"reason" unit:"text" doc:"Why it has no rank"`
	Name   string `json:"name" unit:"text" doc:"The trace"`
	Kernel string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	// ISA numbers the different codes from 1. Variants that share one are reruns. It is nil without code.
	ISA    *int    `json:"isa" unit:"id" doc:"Number of its code; reruns share it"`
	Cycles float64 `json:"cycles" unit:"cycles" doc:"Time of one dispatch"`
	Timing
	// Relative is its time over the fastest one's, and Verdict whether that is beyond the noise.
	Relative          *float64 `json:"relative" unit:"ratio" doc:"Time over that of the fastest"`
	Verdict           Verdict  `json:"verdict" unit:"name" doc:"Against the fastest: same, slower or unknown"`
	MatrixUtilization *float64 `json:"matrix_utilization" unit:"fraction" doc:"Matrix cycles over the time in which a SIMD holds a wave"`
	Diagnosis
	// Finding is its first, or nil.
	Finding *Finding `json:"finding" doc:"Main finding"`
	// KernelID is its [Kernel.ID] in its own trace, or nil if that has no kernel.
	KernelID *int `json:"kernel_id" unit:"id" doc:"Row of that trace's kernels table"`
}

// Rank ranks the longest kernel of the first trace against its counterparts in the others:
// its namesake, or else the longest that is like it, or else the longest.
func Rank(ctx context.Context, traces []NamedTrace) (*Ranking, error) {
	r := &Ranking{RankedBy: "time_us", Variants: []Variant{}, Warnings: []Warning{}, Diagnostics: []att.Diagnostic{}}
	var first, reference *kernel
	codes := map[string]int{}
	for _, t := range traces {
		_, o, err := run(ctx, t.Trace, newExplainer(Options{traceBytes: bytesOf(t.Trace)}))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name, err)
		}
		r.Diagnostics = append(r.Diagnostics, o.diagnostics...)
		v := Variant{Name: t.Name, Verdict: VerdictUnknown, Reason: "no wave ran on the traced engines", Diagnosis: Diagnosis{Bound: BoundUnknown}}
		if k, alike := counterpart(first, o); k != nil {
			first, v = cmp.Or(first, k), variantOf(t.Name, &o.explained[slices.Index(o.sampled, k)])
			if code := k.fingerprint(); code != "" {
				codes[code] = cmp.Or(codes[code], len(codes)+1)
				v.ISA = new(codes[code])
			}
			if why := k.whyUntimed(o.diagnostics); why != "" {
				v.Reason = "the trace " + why
			} else if reference = cmp.Or(reference, k); reference != k {
				v.Reason = whyUnlike(reference, k)
			}
			if !alike {
				r.Warnings = append(r.Warnings, Warning{"unlike", t.Name + " has no kernel like the first trace's, by name or by code, so its longest is taken."})
			}
		}
		r.Variants = append(r.Variants, v)
	}
	r.order()
	return r, nil
}

func counterpart(first *kernel, o *outcome) (k *kernel, alike bool) {
	kernels := slices.SortedStableFunc(slices.Values(o.sampled), func(a, b *kernel) int { return cmp.Compare(b.AllCycles(), a.AllCycles()) })
	if len(kernels) == 0 {
		return nil, false
	}
	for _, matches := range []func(*kernel) bool{
		func(k *kernel) bool { return first == nil || k.Name == first.Name && (k.named() || len(k.order) == 0) },
		func(k *kernel) bool { return related(first, k) },
	} {
		if i := slices.IndexFunc(kernels, matches); i >= 0 {
			return kernels[i], true
		}
	}
	return kernels[0], false
}

func variantOf(name string, e *KernelExplanation) Variant {
	v := Variant{
		Name: name, Kernel: e.Name, Cycles: e.Cycles, Timing: e.Timing, Verdict: VerdictUnknown,
		MatrixUtilization: e.MatrixUtilization, Diagnosis: e.Diagnosis, KernelID: new(e.ID),
	}
	if len(e.Findings) > 0 {
		v.Finding = &e.Findings[0]
	}
	return v
}

// fingerprint is equal for launches of one code with as many waves, and empty without the code.
func (k *kernel) fingerprint() string {
	code := k.codeHash()
	if code == "" {
		return ""
	}
	// One code on another grid is another problem, and no rerun.
	return fmt.Sprintf("%s %d", code, k.started/int64(k.Dispatches))
}

// codeHash is equal for kernels of one code, and empty without the code.
func (k *kernel) codeHash() string {
	hash, object, empty := sha256.New(), k.Dispatch.Object(k.CodeObject), true
	for pc := range instructionsOf(k.Dispatch, record.Address{CodeObject: k.CodeObject, PC: k.PC}) {
		fmt.Fprintln(hash, object.Text(pc))
		empty = false
	}
	if empty {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// order ranks the variants that have no Reason against it.
func (r *Ranking) order() {
	if slices.ContainsFunc(r.Variants, func(v Variant) bool { return v.Reason == "" && v.TimeUS == nil }) {
		r.RankedBy = "cycles"
		r.Warnings = append(r.Warnings, Warning{"no_clock", noClock})
	}
	time := func(v *Variant) float64 {
		if r.RankedBy == "cycles" {
			return v.Cycles
		}
		return *v.TimeUS
	}
	slices.SortStableFunc(r.Variants, func(a, b Variant) int {
		if a.Reason != "" || b.Reason != "" {
			return cmp.Compare(min(len(a.Reason), 1), min(len(b.Reason), 1))
		}
		return cmp.Compare(time(&a), time(&b))
	})
	ranked, noise := r.Variants, rerunNoise
	if i := slices.IndexFunc(ranked, func(v Variant) bool { return v.Reason != "" }); i >= 0 {
		ranked = ranked[:i]
	}
	fastest := map[int]float64{}
	for i := range ranked {
		v := &ranked[i]
		if v.ISA == nil {
			continue
		}
		if least, rerun := fastest[*v.ISA]; !rerun {
			fastest[*v.ISA] = time(v)
		} else if spread := time(v)/least - 1; r.Noise == nil || spread > *r.Noise {
			r.Noise, noise = &spread, max(noise, spread)
		}
	}
	for i := range ranked {
		v := &ranked[i]
		v.Rank, v.Relative, v.Verdict = new(i+1), new(time(v)/time(&ranked[0])), VerdictSame
		if *v.Relative-1 > noise {
			v.Verdict = VerdictSlower
		}
	}
}
