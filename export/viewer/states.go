package viewer

import (
	"container/heap"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/record"
)

// runLength is how many changes are sorted in memory.
var runLength = 1 << 20

// A change is a time, the state that a wave leaves and the one that it enters.
type change uint64

const stateBits = 3

func (c change) time() int64        { return int64(c >> (2 * stateBits)) }
func (c change) from() record.State { return record.State(c >> stateBits & (1<<stateBits - 1)) }
func (c change) to() record.State   { return record.State(c & (1<<stateBits - 1)) }

// stateCounts writes the wstates files: how many waves are in each state over
// time. They sum over all engines, which arrive one after another, so the changes
// are sorted in runs on disk and merged.
type stateCounts struct {
	folder         *staging.Folder
	changes, spare []change
	runs           *staging.Part
	// runEnds are offsets in runs.
	runEnds []int64
}

func newStateCounts(folder *staging.Folder) *stateCounts {
	return &stateCounts{folder: folder, runs: folder.Part(), runEnds: []int64{0}}
}

func (s *stateCounts) add(time int64, from, to record.State) {
	s.changes = append(s.changes, (change(time)<<stateBits|change(from))<<stateBits|change(to))
	if len(s.changes) == runLength {
		s.saveRun()
	}
}

func (s *stateCounts) saveRun() {
	s.sort()
	for _, c := range s.changes {
		s.runs.Buf = binary.LittleEndian.AppendUint64(s.runs.Buf, uint64(c))
		s.runs.Spill()
	}
	s.runEnds = append(s.runEnds, s.runEnds[len(s.runEnds)-1]+8*int64(len(s.changes)))
	s.changes = s.changes[:0]
}

// sort orders the changes by time. A radix sort is several times faster here
// than slices.Sort, which would take most of an export's time.
func (s *stateCounts) sort() {
	const digitBits = 11
	if len(s.changes) == 0 {
		return
	}
	first := slices.Min(s.changes).time()
	width := bits.Len64(uint64(slices.Max(s.changes).time() - first))
	s.spare = slices.Grow(s.spare[:0], len(s.changes))[:len(s.changes)]
	for shift := 0; shift < width; shift += digitBits {
		var next [1 << digitBits]int32
		digit := func(c change) int64 { return (c.time() - first) >> (shift & 63) & (1<<digitBits - 1) }
		for _, c := range s.changes {
			next[digit(c)]++
		}
		var total int32
		for i, count := range next {
			next[i], total = total, total+count
		}
		sorted := s.spare
		for _, c := range s.changes {
			sorted[next[digit(c)]] = c
			next[digit(c)]++
		}
		s.changes, s.spare = sorted, s.changes
	}
}

func (s *stateCounts) write(ctx context.Context) error {
	var counter stateCounter
	for state := range counter.curves {
		counter.curves[state] = curve{times: newList(s.folder), counts: newList(s.folder)}
	}
	if len(s.runEnds) == 1 {
		s.sort()
		counter.add(s.changes)
	} else if err := s.merge(ctx, &counter); err != nil {
		return err
	}
	counter.settle()
	for state := record.StateIdle; state <= record.StateStall; state++ {
		if c := counter.curves[state]; c.times.count > 0 {
			file, name := s.folder.Part(), fmt.Sprintf("wstates%d.json", state)
			c.counts.moveTo(file, fmt.Sprintf(`{"name":%q,"state":[`, name), "]")
			c.times.moveTo(file, `,"time":[`, "]}\n")
			file.Keep(name)
		}
	}
	return nil
}

// A run is a sorted stretch of the file, and its next changes.
type run struct {
	rest    *io.SectionReader
	pending []change
	buffer  []change
}

func (r *run) refill(bytes []byte) error {
	n, err := io.ReadFull(r.rest, bytes)
	r.buffer = r.buffer[:0]
	for word := range slices.Chunk(bytes[:n&^7], 8) {
		r.buffer = append(r.buffer, change(binary.LittleEndian.Uint64(word)))
	}
	r.pending = r.buffer
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return nil
	}
	return err
}

type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return h[i].pending[0].time() < h[j].pending[0].time() }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*run)) }
func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// merge works in rounds. Each takes, from every run that has begun, the buffered
// changes up to a time, and sorts them together.
func (s *stateCounts) merge(ctx context.Context, counter *stateCounter) error {
	s.saveRun()
	defer s.runs.Remove()
	file := s.runs.Open()
	if file == nil {
		return s.folder.Err()
	}
	defer file.Close()
	bytes := make([]byte, 8*max(runLength/len(s.runEnds), min(runLength, 512)))
	var runs runHeap
	advance := func(r *run) (err error) {
		if len(r.pending) == 0 {
			err = r.refill(bytes)
		}
		if len(r.pending) > 0 {
			heap.Push(&runs, r)
		}
		return err
	}
	for i, end := range s.runEnds[1:] {
		if err := advance(&run{rest: io.NewSectionReader(file, s.runEnds[i], end-s.runEnds[i])}); err != nil {
			return err
		}
	}
	for len(runs) > 0 && ctx.Err() == nil && s.folder.Err() == nil {
		var taken []*run
		limit := runs[0].pending[len(runs[0].pending)-1].time()
		for len(runs) > 0 && runs[0].pending[0].time() <= limit {
			r := heap.Pop(&runs).(*run)
			taken, limit = append(taken, r), min(limit, r.pending[len(r.pending)-1].time())
		}
		s.changes = s.changes[:0]
		for _, r := range taken {
			n, _ := slices.BinarySearch(r.pending, change(limit+1)<<(2*stateBits))
			s.changes, r.pending = append(s.changes, r.pending[:n]...), r.pending[n:]
			if err := advance(r); err != nil {
				return err
			}
		}
		if len(taken) > 1 {
			s.sort()
		}
		counter.add(s.changes)
	}
	return ctx.Err()
}

// A stateCounter turns changes, in order of time, into curves.
type stateCounter struct {
	curves [1 << stateBits]curve
	time   int64
	// touched has a bit for each state that was entered or left at time.
	touched uint8
}

type curve struct {
	times, counts *list
	waves         int64
}

func (c *stateCounter) add(changes []change) {
	for _, next := range changes {
		if next.time() != c.time {
			c.settle()
			c.time = next.time()
		}
		c.curves[next.from()].waves--
		c.curves[next.to()].waves++
		c.touched |= 1<<next.from() | 1<<next.to()
	}
}

func (c *stateCounter) settle() {
	for c.touched &^= 1 << record.StateEmpty; c.touched != 0; c.touched &= c.touched - 1 {
		curve := &c.curves[bits.TrailingZeros8(c.touched)]
		curve.times.number(c.time)
		curve.counts.number(curve.waves)
	}
}
