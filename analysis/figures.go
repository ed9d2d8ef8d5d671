package analysis

import (
	"cmp"
	"iter"
	"math"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// listedSites is how many instructions explain a difference.
const listedSites = 5

func refOf(d *att.Dispatch) DispatchRef { return DispatchRef{d.Process, d.Agent, d.ID} }

func distributionOf(s *stats.Sketch) Distribution {
	return Distribution{
		Count: s.Count, Mean: s.Mean(), StdDev: s.StdDev(), Min: s.Min, Max: s.Max, Exact: s.Exact(),
		P10: s.Quantile(0.1), Median: s.Quantile(0.5), P90: s.Quantile(0.9),
	}
}

// ratio returns part/whole, or 0 if whole is 0.
func ratio[T int | int64 | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// ifKnown returns a pointer to a value, or nil.
func ifKnown[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

// orEmpty makes a list print as [] in JSON, not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// negligible is a difference that only rounding leaves.
const negligible = 1e-6

// classDeltas lists the classes that differ, the largest rise first.
func classDeltas(sums [wavetime.NumClasses]float64, divisor float64) []ClassDelta {
	deltas := []ClassDelta{}
	for class, sum := range sums {
		if math.Abs(sum) > negligible {
			deltas = append(deltas, ClassDelta{Class(class), sum / divisor})
		}
	}
	slices.SortStableFunc(deltas, func(a, b ClassDelta) int { return cmp.Compare(b.Cycles, a.Cycles) })
	return deltas
}

func bySite(sums []float64) iter.Seq2[wavetime.SiteID, float64] {
	return func(yield func(wavetime.SiteID, float64) bool) {
		for id, sum := range sums {
			if !yield(wavetime.SiteID(id), sum) {
				return
			}
		}
	}
}

// siteDeltas lists the few instructions that rose most.
func (k *kernel) siteDeltas(sums iter.Seq2[wavetime.SiteID, float64], divisor float64) []SiteDelta {
	type rise struct {
		id  wavetime.SiteID
		sum float64
	}
	var risen []rise
	for id, sum := range sums {
		if id >= wavetime.FirstRealSite && sum > negligible {
			risen = append(risen, rise{id, sum})
		}
	}
	slices.SortFunc(risen, func(a, b rise) int { return cmp.Or(cmp.Compare(b.sum, a.sum), k.profile.CompareSites(a.id, b.id)) })
	deltas := []SiteDelta{}
	for _, r := range risen[:min(len(risen), listedSites)] {
		deltas = append(deltas, SiteDelta{k.describe(r.id), r.sum / divisor})
	}
	return deltas
}

func describe(d *att.Dispatch, code record.Code) Site {
	s := Site{CodeObject: code.Address.CodeObject, PC: code.Address.PC}
	if object := d.Object(s.CodeObject); object != nil {
		s.Text, s.Source = object.Text(s.PC), inlinestack.Format(object.Frames(s.PC))
	}
	if s.Text == "" {
		s.Text = code.Inst.String()
	}
	return s
}

func gpuName(gpu att.GPU) string {
	if gpu.Chip == "" && gpu.Generation != 0 {
		return "gfx" + display.Count(gpu.Generation)
	}
	return gpu.Chip
}
