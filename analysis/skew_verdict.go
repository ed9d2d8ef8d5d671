package analysis

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/noise"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

const (
	// fewRanks is the least number whose scatter says something about the noise.
	fewRanks = 5
	// workTolerance is by how much counts of waves or instructions may differ in equal work.
	workTolerance = 0.05
)

var collective = regexp.MustCompile(`(?i)[nr]ccl|all_?(reduce|gather|to_?all)|reduce_?scatter|cross_device_reduce`)

// A rankKernel is a kernel on one GPU of one process.
type rankKernel struct {
	*kernel
	noise *noise.Totals
	// code and grids are empty if they are unknown.
	name, code, grids string
	row               RankTime
	// time is in the unit that the ranks are ranked by.
	time float64
}

func newRankKernel(k *kernel, chance *noise.Totals, diagnostics []att.Diagnostic) *rankKernel {
	d := k.Dispatch
	r := &rankKernel{kernel: k, noise: chance, name: k.Name, code: k.codeHash(), row: RankTime{
		Rank: d.Rank, Host: d.Host, Process: k.Process, Agent: k.Agent, Dispatches: k.Dispatches, Cycles: k.Cycles, Timing: k.Timing, Verdict: VerdictUnknown,
	}}
	if !k.named() && len(d.Launches) == 1 && k.PC != 0 {
		r.name = d.Launches[0].Name
	}
	var grids []string
	for _, run := range k.runs {
		for _, launch := range run.dispatch.Launches {
			if grid := fmt.Sprintf("%d×%d×%d", launch.Grid[0], launch.Grid[1], launch.Grid[2]); launch.Name == r.name && launch.Grid[0] != 0 {
				grids = append(grids, grid)
			}
		}
	}
	slices.Sort(grids)
	r.grids = strings.Join(slices.Compact(grids), ", ")
	// A bad file of another process says nothing about this one.
	var own []att.Diagnostic
	for _, found := range diagnostics {
		if found.Severity == record.Error && (found.Dispatch != nil || strings.HasPrefix(found.Path, k.Process+"_")) {
			own = append(own, found)
		}
	}
	if why := k.whyUntimed(own); why != "" {
		r.row.Reason = "its trace " + why
	}
	return r
}

// work is equal for ranks that were given the same to do, and were traced alike.
func (r *rankKernel) work() string {
	return fmt.Sprint(r.code, r.grids, r.Dispatches, describeGPU(r.Dispatch.GPU()), r.tracedEngines())
}

func skewOfKernel(all []*rankKernel, ranks int) KernelSkew {
	k := KernelSkew{
		Kernel: all[0].name, RankedBy: "time_us", Verdict: VerdictUnknown, Absent: ranks - len(all),
		Classes: []ClassDelta{}, Sites: []SiteDelta{}, Warnings: []Warning{},
	}
	uncompared := func(r *rankKernel) bool { return r.row.Reason != "" }
	compared := slices.DeleteFunc(slices.Clone(all), uncompared)
	if slices.ContainsFunc(compared, func(r *rankKernel) bool { return r.TimeUS == nil }) {
		k.RankedBy = "cycles"
	}
	for _, r := range compared {
		if r.time = r.Cycles; k.RankedBy != "cycles" {
			r.time = *r.TimeUS
		}
	}
	slices.SortStableFunc(compared, func(a, b *rankKernel) int { return cmp.Or(cmp.Compare(a.time, b.time), byRank(b, a)) })
	peers := commonestWork(compared)
	for _, r := range compared {
		r.row.Reason = whyUnlike(peers[0].kernel, r.kernel)
	}
	if compared = slices.DeleteFunc(compared, uncompared); len(compared) < 2 {
		k.Reason = "fewer than two ranks have a trace of it that can be compared"
	} else {
		k.judge(compared, peers)
	}
	slices.SortStableFunc(all, func(a, b *rankKernel) int {
		return cmp.Or(cmp.Compare(allIf(uncompared(a)), allIf(uncompared(b))), cmp.Compare(b.time, a.time), byRank(a, b))
	})
	for _, r := range all {
		k.Ranks = append(k.Ranks, r.row)
	}
	return k
}

func byRank(a, b *rankKernel) int {
	return cmp.Or(cmp.Compare(*cmp.Or(a.row.Rank, new(0)), *cmp.Or(b.row.Rank, new(0))), cmp.Compare(a.Dispatch.Index, b.Dispatch.Index))
}

// commonestWork returns the largest set of ranks with equal work, and of equals the one that comes first.
func commonestWork(ranks []*rankKernel) (commonest []*rankKernel) {
	sets := map[string][]*rankKernel{}
	for _, r := range ranks {
		work := r.work()
		if sets[work] = append(sets[work], r); len(sets[work]) > len(commonest) {
			commonest = sets[work]
		}
	}
	return commonest
}

// judge takes the ranks, and those of them with the commonest work, the fastest first.
func (k *KernelSkew) judge(ranks, peers []*rankKernel) {
	slowest, typical := ranks[len(ranks)-1], peers[(len(peers)-1)/2]
	scatter := scatterOf(peers, typical)
	for _, r := range ranks {
		excess, chance := r.time/typical.time-1, max(scatter, *dispatchChange(&side{kernel: typical.kernel}, &side{kernel: r.kernel}).Noise/typical.Cycles)
		r.row.Excess, r.row.OtherWork = &excess, r.otherWork(typical, math.Abs(excess) > rerunNoise)
		switch {
		case math.Abs(excess) <= rerunNoise:
			r.row.Verdict = VerdictSame
		case excess > chance:
			r.row.Verdict = VerdictSlower
		case excess < -chance:
			r.row.Verdict = VerdictFaster
		}
		k.Noise = &chance // the slowest comes last
	}
	k.Slowest, k.Typical, k.Verdict, k.Spread = new(slowest.row), new(typical.row), slowest.row.Verdict, new(slowest.time/ranks[0].time-1)
	excess, chance := display.Percent(*k.Slowest.Excess, 1), display.Percent(*k.Noise, 1)
	switch k.Verdict {
	case VerdictSame:
		k.Reason = fmt.Sprintf("no rank is more than %s above the typical one, which reruns can be too", display.Percent(rerunNoise, 1))
	case VerdictSlower:
		k.Reason = fmt.Sprintf("%s takes %s longer than the typical one, against a noise of %s", k.Slowest.Name(), excess, chance)
		k.addExtraCycles(slowest, typical)
	default:
		k.Reason = fmt.Sprintf("%s takes %s longer than the typical one, but ranks or dispatches scatter so much that %s could be chance", k.Slowest.Name(), excess, chance)
	}
	k.addWarnings(slowest, typical, len(peers))
}

// scatterOf returns the excess that the slowest of some equal ranks seldom passes. It looks
// only at the faster half, so that slow ranks, even a whole machine's, do not hide each other.
func scatterOf(peers []*rankKernel, typical *rankKernel) float64 {
	if len(peers) < fewRanks {
		return 0
	}
	const quartileDeviations = 0.6745
	deviation := (1 - peers[(len(peers)-1)/4].time/typical.time) / quartileDeviations
	// The greatest of n normal values lies near the root, in deviations.
	return deviation * (1 + math.Sqrt(2*math.Log(float64(len(peers)))))
}

// otherWork tells of the traced waves only if the times differ, since reruns of one
// dispatch can bring quite other workgroups to the target CU.
func (r *rankKernel) otherWork(typical *rankKernel, timesDiffer bool) string {
	var ways []string
	if differ(r.code, typical.code) {
		ways = append(ways, "other code")
	}
	if differ(r.grids, typical.grids) {
		ways = append(ways, fmt.Sprintf("a grid of %s, not %s", r.grids, typical.grids))
	}
	if r.Dispatches != typical.Dispatches {
		ways = append(ways, fmt.Sprintf("%s, not %d", display.Plural(r.Dispatches, "dispatch"), typical.Dispatches))
	}
	count := func(what string, of func(*rankKernel) float64) {
		if own, usual := of(r), of(typical); own > 0 && usual > 0 && math.Abs(own/usual-1) > workTolerance {
			ways = append(ways, fmt.Sprintf("%s %s, not %s", display.Round(own), what, display.Round(usual)))
		}
	}
	count("waves in a dispatch", func(r *rankKernel) float64 { return ratio(r.started, int64(r.Dispatches)) })
	if timesDiffer {
		count("instructions in a traced wave", func(r *rankKernel) float64 { return ratio(r.Instructions, r.ActiveWaves()) })
	}
	return strings.Join(ways, "; ")
}

func (k *KernelSkew) addExtraCycles(slowest, typical *rankKernel) {
	if slowest.noise.Lifetime().Mean == 0 || typical.noise.Lifetime().Mean == 0 {
		return
	}
	beyondNoise := func(usual, own noise.Estimate) float64 {
		c := change(usual, own)
		return c.Delta * allIf(c.Changed())
	}
	var classes [wavetime.NumClasses]float64
	for class := range wavetime.NumClasses {
		classes[class] = beyondNoise(typical.noise.Class(class), slowest.noise.Class(class))
	}
	k.Classes = classDeltas(classes, 1)
	if slowest.code == "" || slowest.code != typical.code {
		return
	}
	sites := make([]float64, len(slowest.profile.Sites))
	for _, id := range slowest.order {
		if at := slowest.profile.Sites[id].Address; at.CodeObject == slowest.CodeObject {
			counterpart := typical.profile.ByAddress[record.Address{CodeObject: typical.CodeObject, PC: at.PC - slowest.PC + typical.PC}]
			sites[id] = beyondNoise(typical.noise.Site(counterpart), slowest.noise.Site(id))
		}
	}
	k.Sites = slowest.siteDeltas(bySite(sites), 1)
}

func (k *KernelSkew) addWarnings(slowest, typical *rankKernel, peers int) {
	if k.RankedBy == "cycles" {
		k.Warnings = append(k.Warnings, Warning{"no_clock", noClock})
	}
	if k.Verdict == VerdictSame {
		return
	}
	warn := func(kind, format string, args ...any) {
		k.Warnings = append(k.Warnings, Warning{kind, fmt.Sprintf(format, args...)})
	}
	if k.Slowest.OtherWork != "" {
		warn("other_work", "The trace of the slowest rank shows other work, so its GPU need not be at fault: %s.", k.Slowest.OtherWork)
	}
	if k.RankedBy != "cycles" && math.Abs(*slowest.ClockGHz / *typical.ClockGHz - 1) > clockTolerance {
		warn("clocks_differ", "The slowest rank's clock is %.2f against %.2f GHz, and its cycles differ by %+.1f%%.",
			*slowest.ClockGHz, *typical.ClockGHz, 100*(slowest.Cycles/typical.Cycles-1))
	}
	if collective.MatchString(k.Kernel) {
		warn("collective", "By its name this kernel waits for other ranks. If so, it takes longest on the rank that came first, and the one to look at is the fastest.")
	}
	if peers < fewRanks && slowest.Dispatches == 1 {
		warn("noise_assumed", "With so few ranks and one dispatch the noise is not measured, but taken to be %s; trace again to confirm.", display.Percent(rerunNoise, 1))
	}
}
