package budget

import (
	"math/bits"

	"github.com/attkit/attkit/internal/wavetime/reuse"
)

const (
	pageShift  = 12
	pageCycles = 1 << pageShift
	pageWords  = pageCycles / 64
	// maxPages bounds what a SIMD keeps open for a silent wave: 16 million cycles.
	maxPages = 1 << 12
)

// A page has a bit for each row and each of its cycles.
type page struct {
	rows [NumRows][pageWords]uint64
	// full has a bit for each word that a row has whole, so that a long wait is no more work than a short one.
	full [NumRows]uint64
}

// A timeline has the pages of one SIMD that are not yet counted.
type timeline struct {
	pool  *reuse.Pool[page]
	pages map[int64]*page
	// recent is the page with the index recentIndex, and first the lowest index still open.
	recent             *page
	recentIndex, first int64
	// lost is set if a mark found no room.
	lost bool
}

// page returns nil for a time that is counted already, or if too many pages are open.
func (t *timeline) page(time int64) *page {
	if index := time >> pageShift; t.recent == nil || t.recentIndex != index {
		t.recent, t.recentIndex = t.open(index), index
	}
	return t.recent
}

func (t *timeline) open(index int64) *page {
	if p := t.pages[index]; p != nil || index < t.first {
		return p
	}
	if len(t.pages) >= 2*maxPages {
		t.lost = true
		return nil
	}
	if t.pages == nil {
		t.pages = map[int64]*page{}
	}
	p := t.pool.Get()
	*p, t.pages[index] = page{}, p
	return p
}

func (t *timeline) mark(row Row, begin, end int64) {
	for time := max(begin, t.first<<pageShift); time < end; time = time&^(pageCycles-1) + pageCycles {
		p := t.page(time)
		if p == nil {
			return
		}
		from, last := uint64(time)%pageCycles, uint64(min(end-1, time|(pageCycles-1)))%pageCycles
		head, tail := bitsFrom(from), ^(bitsFrom(last) << 1)
		if from/64 == last/64 {
			p.rows[row][from/64] |= head & tail
			continue
		}
		p.rows[row][from/64] |= head
		p.rows[row][last/64] |= tail
		p.full[row] |= bitsFrom(from/64) << 1 &^ bitsFrom(last/64)
	}
}

// bitsFrom returns a word with the bits set from that of a cycle on.
func bitsFrom(cycle uint64) uint64 { return ^uint64(0) << (cycle % 64) }

// queue marks some cycles from a time on that the row does not have yet.
func (t *timeline) queue(row Row, begin, cycles int64) {
	const longestBacklog = 1 << pageShift
	for time := max(begin, t.first<<pageShift); cycles > 0 && time < begin+longestBacklog; {
		p := t.page(time)
		if p == nil {
			return
		}
		word := &p.rows[row][time>>6&(pageWords-1)]
		rest := *word >> (time & 63)
		if rest&1 != 0 {
			time += int64(bits.TrailingZeros64(^rest))
			continue
		}
		n := min(cycles, 64-time&63, int64(bits.TrailingZeros64(rest)))
		*word |= (1<<uint64(n) - 1) << (time & 63)
		time, cycles = time+n, cycles-n
	}
}

// settle counts the pages before a time, or those before now if too many are open.
// Cycles from until on do not count, unless that is 0.
func (t *timeline) settle(totals *Totals, time, now, until int64) {
	if len(t.pages) > maxPages && time < now {
		time, t.lost = now, true
	}
	t.first, t.recent = max(t.first, time>>pageShift), nil
	for index, p := range t.pages {
		if index >= t.first {
			continue
		}
		cycles := int64(1 << pageShift)
		if until != 0 {
			cycles = min(cycles, until-index<<pageShift)
		}
		p.count(totals, cycles)
		delete(t.pages, index)
		t.pool.Put(p)
	}
	totals.Approximate = totals.Approximate || t.lost
}

// count adds the page's first cycles to the totals, and spoils it.
func (p *page) count(totals *Totals, cycles int64) {
	for row, full := range &p.full {
		for ; full != 0; full &= full - 1 {
			p.rows[row][bits.TrailingZeros64(full)%pageWords] = ^uint64(0)
		}
	}
	// free has the cycles that no row has taken yet.
	var free [pageWords]uint64
	for word := int64(0); word*64 < cycles; word++ {
		free[word] = uint64(1)<<uint64(cycles-word*64) - 1
	}
	beforeMatrix := free
	totals.VectorIssue += p.take(Vector, &beforeMatrix)
	for row := range NumRows {
		totals.Rows[row] += p.take(row, &free)
	}
}

// take removes a row's cycles from the free ones, and counts them.
func (p *page) take(row Row, free *[pageWords]uint64) int64 {
	words, cycles := &p.rows[row], 0
	if *words == [pageWords]uint64{} {
		return 0
	}
	for word := range free {
		taken := words[word] & free[word]
		cycles += bits.OnesCount64(taken)
		free[word] ^= taken
	}
	return int64(cycles)
}
