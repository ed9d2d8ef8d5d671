package detail

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/goccy/go-json"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export/report/internal/page"
	"github.com/attkit/attkit/record"
)

// A packed stream is a sequence of zigzag varints, which web/waves.js reads:
//
//	lanes: their count; for each its SIMD, its slot and a count of spans;
//	  for each span: begin - the previous end, cycles, waves, kernel
//	waves: their count; for each: id - the previous id, SIMD, slot, kernel,
//	  workgroup, complete, begin - the previous begin, cycles, instructions,
//	  instructions kept, and a count of legs of a critical path;
//	  for each leg: begin - the previous end or the wave's begin, cycles
//	the bytes in each of five columns
//	four columns with a value for each kept instruction of each wave:
//	  code - the previous code, time - the previous end, stall, issue cycles
//	the causes of waits, for each wave: their count; for each: the wait's place
//	  among the kept - the previous one's, code - the wait's, instructions back, alike
//
// Like values side by side compress best.
const columnCount = 5

// A packer builds the timeline of one dispatch.
type packer struct {
	dispatch *att.Dispatch
	timeline *Timeline
	kernels  map[record.Address]int
	code     map[Code]int64
}

func newPacker(d *att.Dispatch) *packer {
	return &packer{d, &Timeline{[]Kernel{}, []Code{}, []*Stream{}}, map[record.Address]int{}, map[Code]int64{}}
}

// add packs what was recorded within some windows, and returns the bytes that the instructions take.
func (p *packer) add(c *census, r *recorder, wanted windows, anchors []anchor) int64 {
	s := &Stream{
		SE: c.stream.SE, SA: c.info.TracedSA, CU: c.info.TracedCU, FirstWave: c.firstWave, Begin: c.life[0], End: c.life[1],
		Windows: windows{}, Anchors: []Anchor{},
	}
	p.timeline.Streams = append(p.timeline.Streams, s)
	for _, w := range wanted {
		s.Windows = append(s.Windows, r.windows.within(w)...)
	}
	for _, a := range anchors {
		if a.census == c && s.Windows.cover(window{a.life[0], a.life[0]}) {
			s.Anchors = append(s.Anchors, Anchor{
				Wave: c.firstWave + a.id, Kernel: p.kernel(c, a.kernel), SIMD: a.place.SIMD, Slot: a.place.Slot,
				Begin: a.life[0], End: a.life[1], Reason: a.reason, Clipped: !s.Windows.cover(a.life),
			})
		}
	}
	outline := p.packOutline(c)
	s.Packed = page.Compress(append([][]byte{outline}, p.packWaves(c, r, s)...)...)
	if s.Kept.Instructions == 0 {
		return 0
	}
	return int64(len(s.Packed) - len(page.Compress(outline)))
}

// codeSize returns the bytes that the table of static instructions takes in the page.
func (p *packer) codeSize() int64 {
	if len(p.timeline.Code) == 0 {
		return 0
	}
	text, _ := json.Marshal(p.timeline.Code) // plain fields always encode
	return int64(len(page.Compress(text)))
}

func (p *packer) packOutline(c *census) (out varints) {
	out.add(int64(len(c.outline.lanes)))
	for _, at := range slices.Sorted(maps.Keys(c.outline.lanes)) {
		spans := c.outline.lanes[at]
		out.add(int64(at>>8), int64(at&0xff), int64(len(spans)))
		var end int64
		for _, s := range spans {
			out.add(s.life[0]-end, s.life[1]-s.life[0], s.waves, int64(p.kernel(c, s.kernel)))
			end = s.life[1]
		}
	}
	return out
}

func (p *packer) packWaves(c *census, r *recorder, s *Stream) [][]byte {
	slices.SortFunc(r.waves, func(a, b *keptWave) int { return cmp.Compare(a.ID, b.ID) })
	codeOf := &codeIndex{packer: p, stream: r, known: make([]int64, categories+len(r.code))}
	var count, table varints
	var columns [columnCount]varints
	for i, size := range r.columnSizes() {
		columns[i] = make(varints, 0, size)
	}
	previous := &keptWave{Wave: record.Wave{ID: -c.firstWave}}
	for _, w := range r.waves {
		rows := w.rows.within(s.Windows, w.Begin)
		kept := rows.count
		if kept == 0 {
			continue
		}
		codeOf.pack(rows, &columns[0], &columns[4])
		columns[1], columns[2], columns[3] = append(columns[1], rows.gaps...), append(columns[2], rows.stalls...), append(columns[3], rows.issues...)
		var complete int64
		if w.Complete {
			complete = 1
		}
		table.add(int64(w.ID-previous.ID), int64(w.Place.SIMD), int64(w.Place.Slot), int64(p.kernel(c, w.Kernel)), int64(w.Workgroup),
			complete, w.Begin-previous.Begin, max(w.End-w.Begin, 0), w.instructions, kept)
		table.addLegs(r.legs[w.ID], w.Begin, s.Windows)
		if kept == w.instructions {
			s.Kept.Add(Kept{Whole: 1, Instructions: kept})
		} else {
			s.Kept.Add(Kept{Partial: 1, Instructions: kept})
		}
		previous = w
	}
	for _, column := range columns {
		table.add(int64(len(column)))
	}
	count.add(s.Kept.Whole + s.Kept.Partial)
	return [][]byte{append(count, table...), columns[0], columns[1], columns[2], columns[3], columns[4]}
}

// addLegs adds those of a wave's legs that are in a window, from the wave's begin on.
func (v *varints) addLegs(legs []window, begin int64, kept windows) {
	legs = slices.DeleteFunc(slices.Clone(legs), func(leg window) bool { return !kept.overlap(leg) })
	v.add(int64(len(legs)))
	end := begin
	for _, leg := range legs {
		from := max(leg[0], end)
		v.add(from-end, leg[1]-from)
		end = leg[1]
	}
}

func (p *packer) kernel(c *census, id record.KernelID) int {
	address := c.kernels[id]
	index, ok := p.kernels[address]
	if !ok {
		index = len(p.timeline.Kernels)
		p.kernels[address] = index
		p.timeline.Kernels = append(p.timeline.Kernels, Kernel{p.dispatch.KernelName(address), address.CodeObject, address.PC})
	}
	return index
}

// columnSizes returns about the most bytes that each column takes.
func (r *recorder) columnSizes() (sizes [columnCount]int) {
	for _, w := range r.waves {
		for i, column := range [...]varints{w.rows.keys, w.rows.gaps, w.rows.stalls, w.rows.issues, w.rows.causes} {
			sizes[i] += len(column)
		}
	}
	return sizes
}

// A codeIndex places a stream's instructions in the timeline's table.
type codeIndex struct {
	*packer
	stream *recorder
	// known has indexes plus one, by key.
	known []int64
	waits varints
}

func (x *codeIndex) of(key int64) int64 {
	if x.known[key] == 0 {
		x.place(key)
	}
	return x.known[key] - 1
}

func (x *codeIndex) place(key int64) {
	in := instructionOf(key)
	entry := describe(x.dispatch, x.stream.code[in.Code], cmp.Or(in.Category, x.stream.categories[in.Code]))
	if x.code[entry] == 0 {
		x.timeline.Code = append(x.timeline.Code, entry)
		x.code[entry] = int64(len(x.timeline.Code))
	}
	x.known[key] = x.code[entry]
}

// straight counts the leading keys that each follow the one before, as their known indexes do.
func (x *codeIndex) straight(keys varints, key int64) int64 {
	const one = 2 // as a varint
	known := x.known[key:]
	for i, delta := range keys {
		if delta != one || known[i+1] != known[i]+1 || known[i] == 0 {
			return int64(i)
		}
	}
	return int64(len(keys))
}

// pack adds a wave to the columns of code and of causes.
func (x *codeIndex) pack(r rows, codes, causes *varints) {
	var key, index, lastWait, causeCount int64
	x.waits = x.waits[:0]
	for row := int64(0); row < r.count; {
		wait := r.nextWait()
		for end := min(wait+1, r.count); row < end; {
			// In straight code both numbers go up by one.
			n := x.straight(r.keys[:end-row], key)
			if n > 0 && row > 0 {
				*codes = append(*codes, r.keys[:n]...)
				r.keys, row, key, index = r.keys[n:], row+n, key+n, index+n
				continue
			}
			key += r.keys.next()
			next := x.of(key)
			*codes, index, row = binary.AppendVarint(*codes, next-index), next, row+1
		}
		for ; wait < r.count && r.nextWait() == wait; lastWait, causeCount = wait, causeCount+1 {
			x.waits.add(r.causes.next()-lastWait, x.of(r.causes.next())-index, r.causes.next(), r.causes.next())
		}
	}
	causes.add(causeCount)
	*causes = append(*causes, x.waits...)
}
