package access

import (
	"math/bits"
	"slices"

	"github.com/attkit/attkit/analysis/internal/banks"
	"github.com/attkit/attkit/analysis/internal/replay"
)

// Totals sums the executions of one site.
type Totals struct {
	// Cost and Ideal are the passes, or the cache lines, of those that are Known.
	Replayed, Known, Cost, Ideal int64
	// Lanes sums the active lanes of all that were replayed.
	Lanes int64
	// Doubtful is set if Cost or Lanes counts lanes that may have been off.
	Doubtful bool
	// Relative is set if some addresses were known only relative to each other.
	Relative bool
	// Worst is the access that cost most over its ideal. Only its addresses hold for a global one.
	Worst  *banks.Pattern
	excess int

	// patterns has those of a site in LDS, some of them more than once.
	patterns []*banks.Pattern
}

func (t *Totals) add(other *Totals) {
	t.Replayed += other.Replayed
	t.Known += other.Known
	t.Cost += other.Cost
	t.Ideal += other.Ideal
	t.Lanes += other.Lanes
	t.Doubtful, t.Relative = t.Doubtful || other.Doubtful, t.Relative || other.Relative
	t.consider(other.Worst, other.excess)
	t.patterns = append(t.patterns, other.patterns...)
}

func (t *Totals) consider(p *banks.Pattern, excess int) {
	if p != nil && p.Active != 0 && (t.Worst == nil || excess > t.excess) {
		t.Worst, t.excess = p, excess
	}
}

func (t *Totals) addCost(c *costed) {
	t.Cost += int64(c.cost)
	t.Ideal += int64(c.ideal)
	t.consider(&c.Pattern, c.cost-c.ideal)
}

type costed struct {
	banks.Pattern
	cost, ideal int
	// end is the byte after the last that it touches.
	end uint64
	// listed is the latest replay among whose totals it is.
	listed int
}

// A siteState saves work when a site repeats itself, as most in loops do.
type siteState struct {
	form *banks.Form
	// recent has the latest accesses in LDS, the newest first.
	recent [2]recentAccess
	// latest is the last global one, and misaligned its place in a cache line, or -1 if unknown.
	latest     *costed
	misaligned int
}

type recentAccess struct {
	replay.Access
	// wave tells one replay from another.
	wave  int
	parts [2]*costed
}

// maxPatterns bounds the memory for one kernel. With more there is no remedy.
const maxPatterns = 1 << 14

func patternOf(form *banks.Form, a *replay.Access, offset uint32) banks.Pattern {
	p := banks.Pattern{Form: form, Active: a.Active}
	for lane := range replay.Each(a.Active) {
		p.Addresses[lane&63] = a.Lanes[lane&63] + offset
	}
	return p
}

func (r *Replayer) addLDS(t *Totals, s *siteState, a *replay.Access) {
	// A shared unknown only rotates the banks, as long as it is a whole number of words.
	if a.Lanes == nil || a.Site.Bytes < 4 && a.Spread%4 != 0 {
		return
	}
	i := slices.IndexFunc(s.recent[:], func(recent recentAccess) bool { return recent.Access == *a && recent.wave == r.replays })
	if i < 0 {
		i, s.recent[1], s.recent[0] = 0, s.recent[0], recentAccess{Access: *a, wave: r.replays}
		for part, offset := range a.Site.Offsets {
			s.recent[0].parts[part] = r.place(t, s.form, a, a.Offset+offset)
		}
	}
	t.Known++
	t.Relative = t.Relative || a.Spread != 0
	for _, c := range s.recent[i].parts[:len(a.Site.Offsets)] {
		t.addCost(c)
		if a.Spread == 0 && a.Sure != 0 {
			r.checks.Addresses++
			if c.end > uint64(r.setup.LDSBytes) {
				r.checks.AddressesOutside++
			}
		}
	}
}

// place works out one of an LDS instruction's addresses.
func (r *Replayer) place(t *Totals, form *banks.Form, a *replay.Access, offset uint32) *costed {
	p := patternOf(form, a, offset)
	// A lane that may be off, and would be out of range, is off.
	for lane := range replay.Each(a.Active &^ a.Sure) {
		if a.Spread == 0 && uint64(p.Addresses[lane])+uint64(form.Bytes) > uint64(r.setup.LDSBytes) {
			p.Active, p.Addresses[lane] = p.Active&^(1<<lane), 0
		}
	}
	c := r.patterns[p]
	if c == nil {
		c = &costed{Pattern: p, cost: p.Passes(), ideal: form.Ideal()}
		_, c.end = p.Range()
		if r.patterns == nil {
			r.patterns = map[banks.Pattern]*costed{}
		}
		if r.tooMany = len(r.patterns) == maxPatterns; !r.tooMany {
			r.patterns[p] = c
		}
	}
	if !r.tooMany && c.listed != r.replays {
		c.listed, t.patterns = r.replays, append(t.patterns, &c.Pattern)
	}
	if p.Active != a.Sure && c.cost > c.ideal {
		p.Active = a.Sure
		t.Doubtful = t.Doubtful || p.Passes() < c.cost
	}
	return c
}

func (r *Replayer) addGlobal(t *Totals, s *siteState, a *replay.Access) {
	t.Lanes += int64(bits.OnesCount64(a.Active))
	if t.Doubtful = t.Doubtful || a.Active != a.Sure; a.Lanes == nil {
		return
	}
	// Addresses count from the first active lane, so that they repeat as a loop moves on.
	line, first := uint32(r.Facts.CacheLine), a.Lanes[bits.TrailingZeros64(a.Active)&63]
	p, misaligned := patternOf(s.form, a, -first), int((first+a.Offset+a.Site.Offsets[0])%line)
	if a.Spread%line != 0 {
		t.Relative, misaligned = true, -1
	}
	if s.latest == nil || s.latest.Pattern != p || s.misaligned != misaligned {
		s.latest, s.misaligned = &costed{Pattern: p}, misaligned
		s.latest.cost, s.latest.ideal = countLines(&p, int64(line), int64(misaligned))
	}
	t.Known++
	t.addCost(s.latest)
}

// countLines returns the cache lines that an access touches, and the fewest that would hold its bytes.
// If its place in a line is unknown, its lowest address is taken to start one.
func countLines(p *banks.Pattern, line, misaligned int64) (lines, ideal int) {
	starts := make([]int64, 0, len(p.Addresses))
	for lane := range replay.Each(p.Active) {
		starts = append(starts, int64(int32(p.Addresses[lane])))
	}
	if len(starts) == 0 {
		return 0, 0
	}
	slices.Sort(starts)
	// Keep the addresses above zero, where division rounds down.
	shift := 1<<32 + misaligned
	if misaligned < 0 {
		shift = -starts[0]
	}
	var bytes, end int64
	lastLine := int64(-1)
	for _, start := range starts {
		start += shift
		bytes += start + int64(p.Bytes) - max(start, end)
		end = start + int64(p.Bytes)
		lines += int((end-1)/line - max(start/line-1, lastLine))
		lastLine = (end - 1) / line
	}
	return lines, int((bytes + line - 1) / line)
}

// Strides returns the distances in bytes between neighbouring active lanes, the commonest first.
func Strides(p *banks.Pattern) (strides []int64) {
	counts, previous := map[int64]int{}, -1
	for lane := range replay.Each(p.Active) {
		if previous >= 0 {
			stride := int64(int32(p.Addresses[lane] - p.Addresses[previous]))
			if counts[stride]++; counts[stride] == 1 {
				strides = append(strides, stride)
			}
		}
		previous = lane
	}
	slices.SortStableFunc(strides, func(a, b int64) int { return counts[b] - counts[a] })
	return strides
}
