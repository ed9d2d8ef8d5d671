package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	att "github.com/attkit/attkit"
)

// A Skew compares the ranks of a parallel job, kernel by kernel. Where the trace gives no
// rank, each GPU of each process stands for one.
type Skew struct {
	// Ranks counts them.
	Ranks int `json:"ranks"`
	// Kernels has first those in which a rank is slower, each group by the time that its slowest rank loses.
	Kernels     []KernelSkew     `json:"kernels"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A KernelSkew sets a kernel's slowest rank against a typical one.
type KernelSkew struct {
	Kernel string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	// RankedBy is "time_us" if every rank has a clock, and else "cycles".
	RankedBy string `json:"ranked_by" unit:"name" doc:"time_us or cycles"`
	// Verdict is that of Slowest. It is unknown if the ranks differ but none stands out.
	Verdict Verdict `json:"verdict" unit:"name" doc:"Of the slowest rank: slower, same or unknown"`
	Reason  string  `json:"reason" unit:"text" doc:"The verdict in words"`
	// Typical is the median of the ranks that ran the commonest work. The pointers are nil
	// unless two ranks can be compared.
	Slowest *RankTime `json:"slowest" doc:"Slowest rank"`
	Typical *RankTime `json:"typical" doc:"Typical rank"`
	Noise   *float64  `json:"noise" unit:"fraction" doc:"Excess that the slowest of so many equal ranks could have"`
	Spread  *float64  `json:"spread" unit:"fraction" doc:"Slowest over fastest, less 1"`
	// Classes and Sites say where a wave of Slowest spends more cycles than one of Typical,
	// beyond the spread between workgroups. They are empty unless the verdict is slower, and
	// Sites also if the two ran different code.
	Classes []ClassDelta `json:"classes"`
	Sites   []SiteDelta  `json:"sites"`
	// Ranks has the slowest first, and those that cannot be compared last.
	Ranks []RankTime `json:"ranks"`
	// Absent counts the ranks whose traces lack the kernel.
	Absent   int       `json:"absent" unit:"count" doc:"Ranks whose traces lack the kernel"`
	Warnings []Warning `json:"warnings"`
}

// A RankTime is a kernel on one rank.
type RankTime struct {
	Rank       *int    `json:"rank" unit:"index" doc:"Rank in the job"`
	Host       string  `json:"host" unit:"text" doc:"Machine; empty if unknown"`
	Process    string  `json:"process" unit:"text" doc:"Path prefix of the traced process's files"`
	Agent      uint64  `json:"agent" unit:"id" doc:"GPU within the process"`
	Dispatches int     `json:"dispatches" unit:"count" doc:"Dispatches in which the kernel ran"`
	Cycles     float64 `json:"cycles" unit:"cycles" doc:"Time of one dispatch"`
	Timing
	// Excess is nil for a rank that cannot be compared, and Reason then says why.
	Excess  *float64 `json:"excess" unit:"fraction" doc:"Time over the typical rank's, less 1"`
	Verdict Verdict  `json:"verdict" unit:"name" doc:"Against the typical rank: slower, faster, same or unknown"`
	Reason  string   `json:"reason" unit:"text" doc:"Why it cannot be compared"`
	// OtherWork is empty if the trace shows no difference. It does not show the data.
	OtherWork string `json:"other_work" unit:"text" doc:"How its work differs from the typical rank's"`
}

// CountRanks returns what [Skew.Ranks] will be, without decoding.
func CountRanks(trace *att.Trace) int {
	devices := map[rankKey]bool{}
	for _, d := range trace.Dispatches() {
		devices[rankKey{d.Process, d.Agent}] = true
	}
	return len(devices)
}

// SkewOf decodes a trace of several ranks and compares them.
func SkewOf(ctx context.Context, trace *att.Trace) (*Skew, error) {
	chance := new(noiseAnalyzer)
	_, o, err := run(ctx, trace, chance)
	if err != nil {
		return nil, err
	}
	skew := &Skew{Ranks: CountRanks(trace), Kernels: []KernelSkew{}, Diagnostics: o.diagnostics}
	var ranks []*rankKernel
	for _, k := range o.kernels {
		ranks = append(ranks, newRankKernel(k, chance.totals.of(k), o.diagnostics))
	}
	for _, group := range groupAcrossRanks(ranks) {
		skew.Kernels = append(skew.Kernels, skewOfKernel(group, skew.Ranks))
	}
	slices.SortStableFunc(skew.Kernels, func(a, b KernelSkew) int {
		return cmp.Or(cmp.Compare(allIf(b.Verdict == VerdictSlower), allIf(a.Verdict == VerdictSlower)), cmp.Compare(b.lostCycles(), a.lostCycles()))
	})
	return skew, nil
}

func (k *KernelSkew) lostCycles() float64 {
	if k.Slowest == nil {
		return -1
	}
	return *k.Slowest.Excess * k.Typical.Cycles * float64(k.Slowest.Dispatches)
}

// A rankKey is one GPU of one process.
type rankKey struct {
	process string
	agent   uint64
}

// groupAcrossRanks goes by name. Where that says nothing, or one rank has several kernels of
// the name, as with Triton's specialisations, it goes by code too.
func groupAcrossRanks(kernels []*rankKernel) (groups [][]*rankKernel) {
	type onDevice struct {
		rankKey
		name string
	}
	seen, ambiguous := map[onDevice]bool{}, map[string]bool{}
	for _, k := range kernels {
		key := onDevice{rankKey{k.Process, k.Agent}, k.name}
		ambiguous[k.name], seen[key] = ambiguous[k.name] || seen[key], true
	}
	clear(seen)
	byKey := map[string][]*rankKernel{}
	for _, k := range kernels {
		key := k.name
		if !k.named() && k.code != "" {
			key = k.code
		} else if ambiguous[k.name] {
			key += " " + k.code
		}
		// A rank's second copy of some code goes with the others' second.
		for seen[onDevice{rankKey{k.Process, k.Agent}, key}] {
			key += "'"
		}
		seen[onDevice{rankKey{k.Process, k.Agent}, key}], byKey[key] = true, append(byKey[key], k)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

// Name calls a rank by its number, or else by its process and GPU.
func (r *RankTime) Name() string {
	name := fmt.Sprintf("%s, agent %d", r.Process, r.Agent)
	if r.Rank != nil {
		name = fmt.Sprint("rank ", *r.Rank)
	}
	if r.Host != "" {
		name += " on " + r.Host
	}
	return name
}
