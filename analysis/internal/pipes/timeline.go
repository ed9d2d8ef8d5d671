// Package pipes records when the pipes of one SIMD were at work, from
// instructions that arrive wave by wave and so out of order.
package pipes

import (
	"math/bits"
	"slices"

	"github.com/attkit/attkit/internal/wavetime"
)

const (
	pageShift = 11
	// PageCycles is the length of a [Page].
	PageCycles = 1 << pageShift
	pageWords  = PageCycles / 64
	// maxPages bounds both the sealed pages and the open ones.
	maxPages = 4096
	// longestWork bounds one instruction's work and the matrix pipe's backlog, in
	// cycles. Only a damaged trace comes near it.
	longestWork = 4096
)

// A page has a bit for each pipe and cycle. Sealing merges each pipe's bits into
// those of the pipes below it, and counts them.
type page struct {
	index int64
	busy  Page
	// within counts the busy cycles before each word, and before those before the page.
	within [pageWords + 1][wavetime.NoPipe]uint16
	before [wavetime.NoPipe]int64
}

func (p *page) after(pipe wavetime.Pipe) int64 {
	return p.before[pipe] + int64(p.within[pageWords][pipe])
}

func (p *page) seal() {
	var matrixCycles, vectorCycles, memoryCycles, scalarCycles int
	for i := range uint64(pageWords) {
		matrix := p.busy[wavetime.PipeMatrix].word(i * 64)
		vector := p.busy[wavetime.PipeVector].word(i*64) | matrix
		memory := p.busy[wavetime.PipeMemory].word(i*64) | vector
		if scalar := p.busy[wavetime.PipeScalar].word(i*64) | memory; scalar != 0 {
			p.busy[wavetime.PipeVector].Mark(i*64, vector)
			p.busy[wavetime.PipeMemory].Mark(i*64, memory)
			p.busy[wavetime.PipeScalar].Mark(i*64, scalar)
			matrixCycles += bits.OnesCount64(matrix)
			vectorCycles += bits.OnesCount64(vector)
			memoryCycles += bits.OnesCount64(memory)
			scalarCycles += bits.OnesCount64(scalar)
		}
		p.within[i+1] = [...]uint16{uint16(matrixCycles), uint16(vectorCycles), uint16(memoryCycles), uint16(scalarCycles)}
	}
}

// A Timeline holds the busy cycles of a window of time. Work is added at any
// time that is not yet sealed, and sealed time can be asked about. Only the pages
// with work exist, so a long silence costs nothing.
type Timeline struct {
	// pages is in order of time, and the first sealed of them are sealed.
	pages, spare []*page
	sealed       int
	// indices has those of pages, which a search would otherwise visit all over memory.
	indices []int64
	// horizon is the index of the first page that is open.
	horizon int64
	total   [wavetime.NoPipe]int64
	// near has pages that were lately used, by the low bits of their index.
	near [64]*page
}

// search returns the position of the first page at or after an index.
func (t *Timeline) search(index int64) (int, bool) { return slices.BinarySearch(t.indices, index) }

// find returns the page with an index, or nil.
func (t *Timeline) find(index int64) *page {
	if p := t.near[uint64(index)%64]; p != nil && p.index == index {
		return p
	}
	return t.findFar(index)
}

//go:noinline
func (t *Timeline) findFar(index int64) *page {
	at, found := t.search(index)
	if !found {
		return nil
	}
	t.near[uint64(index)%64] = t.pages[at]
	return t.pages[at]
}

// open returns the page of a time, or nil if the time is sealed or the window full.
func (t *Timeline) open(time int64) *Page {
	index := time >> pageShift
	if index < t.horizon {
		return nil
	}
	p := t.find(index)
	if p == nil {
		if len(t.pages)-t.sealed >= 4*maxPages {
			return nil
		}
		at, _ := t.search(index)
		p = t.newPage(index)
		t.pages, t.indices = slices.Insert(t.pages, at, p), slices.Insert(t.indices, at, index)
		t.near[uint64(index)%64] = p
	}
	return &p.busy
}

func (t *Timeline) newPage(index int64) *page {
	last := len(t.spare) - 1
	if last < 0 {
		return &page{index: index}
	}
	p := t.spare[last]
	t.spare = t.spare[:last]
	p.index, p.busy = index, Page{}
	return p
}

// run returns n bits from an offset, as far as the word reaches.
func run(offset, n int64) uint64 { return (1<<uint64(n) - 1) << (offset & 63) }

// Work marks a pipe as busy from begin to end.
func (t *Timeline) Work(pipe wavetime.Pipe, begin, end int64) {
	time := begin
	for stop := min(end, time+longestWork); time < stop; time = time&^63 + 64 {
		if page := t.open(time); page != nil {
			page[pipe&3].Mark(uint64(time), run(time, stop-time))
		}
	}
}

// Queue gives the matrix pipe some cycles of work, at the first free ones from
// begin on. The result does not depend on the order of the calls.
func (t *Timeline) Queue(begin, cycles int64) {
	time, left := begin, cycles
	for stop := time + longestWork; left > 0 && time < stop; {
		page := t.open(time)
		if page == nil {
			return
		}
		rest, room := page[wavetime.PipeMatrix].word(uint64(time))>>(time&63), 64-time&63
		if rest&1 != 0 {
			time += int64(bits.TrailingZeros64(^rest))
			continue
		}
		n := min(left, room, int64(bits.TrailingZeros64(rest)))
		page[wavetime.PipeMatrix].Mark(uint64(time), run(time, n))
		time, left = time+n, left-n
	}
}

// Crowded reports whether the open window has grown too long.
func (t *Timeline) Crowded() bool { return len(t.pages)-t.sealed > maxPages }

// Seal declares that no more work begins before a time. It returns the time up
// to which Busy can answer, which is up to a page earlier.
func (t *Timeline) Seal(time int64) int64 {
	t.horizon = max(t.horizon, time>>pageShift)
	for ; t.sealed < len(t.pages) && t.pages[t.sealed].index < t.horizon; t.sealed++ {
		p := t.pages[t.sealed]
		p.seal()
		p.before = t.total
		for pipe := range wavetime.NoPipe {
			t.total[pipe] = p.after(pipe)
		}
	}
	return t.horizon << pageShift
}

// Forget declares that nothing before a time will be asked about. If too much
// remains, the middle of it is kept as an average only.
func (t *Timeline) Forget(time int64) {
	keep, _ := t.search(time >> pageShift)
	t.drop(0, min(keep, t.sealed))
	if t.sealed > maxPages {
		t.drop(maxPages/4, t.sealed-maxPages/4)
	}
}

func (t *Timeline) drop(from, to int) {
	for _, p := range t.pages[from:to] {
		t.near[uint64(p.index)%64], t.spare = nil, append(t.spare, p)
	}
	t.indices = slices.Delete(t.indices, from, to)
	t.pages, t.sealed = slices.Delete(t.pages, from, to), t.sealed-(to-from)
}

// Busy returns the cycles from begin to end in which a pipe, or one that ranks
// higher, was at work.
func (t *Timeline) Busy(pipe wavetime.Pipe, begin, end int64) int64 {
	if end <= begin {
		return 0
	}
	return min(end-begin, t.rank(pipe, end)-t.rank(pipe, begin))
}

// Page returns the page of a time, or nil if none has been made. In a sealed one,
// a pipe's bits include those of the pipes above it. To set bits in an open one
// is to call Work.
func (t *Timeline) Page(time int64, sealed bool) *Page {
	if p := t.find(time >> pageShift); p != nil && p.index < t.horizon == sealed {
		return &p.busy
	}
	return nil
}

// rank counts the page's busy cycles before one of its own.
func (p *page) rank(pipe wavetime.Pipe, time int64) int64 {
	word := time >> 6 & (pageWords - 1)
	return int64(p.within[word][pipe&3]) + int64(bits.OnesCount64(p.busy[pipe&3].word(uint64(time))&(1<<(time&63)-1)))
}

// rank counts all busy cycles before one.
func (t *Timeline) rank(pipe wavetime.Pipe, time int64) int64 {
	if p := t.near[uint64(time>>pageShift)%64]; p != nil && p.index == time>>pageShift && p.index < t.horizon {
		return p.before[pipe&3] + p.rank(pipe, time)
	}
	return t.rankFar(pipe, time)
}

func (t *Timeline) rankFar(pipe wavetime.Pipe, time int64) int64 {
	at, found := t.search(time >> pageShift)
	if at >= t.sealed {
		return t.total[pipe]
	}
	next := t.pages[at]
	switch {
	case found:
		t.near[uint64(next.index)%64] = next
		return next.before[pipe] + next.rank(pipe, time)
	case at == 0:
		return next.before[pipe]
	}
	// The gap is either silence, or pages that Forget has averaged.
	previous := t.pages[at-1]
	from, to := (previous.index+1)<<pageShift, next.index<<pageShift
	missing := float64(next.before[pipe] - previous.after(pipe))
	return previous.after(pipe) + int64(missing*float64(time-from)/float64(to-from))
}
