package detail

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/attkit/attkit/record"
)

type varints []byte

func (v *varints) add(values ...int64) {
	for _, value := range values {
		*v = binary.AppendVarint(*v, value)
	}
}

// next removes the first value and returns it.
func (v *varints) next() int64 {
	if first := int64((*v)[0]); first < 0x80 {
		*v = (*v)[1:]
		return first>>1 ^ -(first & 1)
	}
	value, size := binary.Varint(*v)
	*v = (*v)[size:]
	return value
}

// categories is how many keys stand for instructions without an address. The others are a CodeID plus that.
const categories = 1 << 8

func keyOf(in *record.Instruction) int64 {
	if in.Code == 0 {
		return int64(in.Category)
	}
	return int64(in.Code) + categories
}

// instructionOf is the inverse of keyOf.
func instructionOf(key int64) record.Instruction {
	if key < categories {
		return record.Instruction{Category: record.Category(key)}
	}
	return record.Instruction{Code: record.CodeID(key - categories)}
}

// rows are some of a wave's instructions. Their times are already as the page has them, so
// packing a wave mostly copies it.
type rows struct {
	count int64
	// span is from the earliest end to the latest start, so a window that covers it has every row.
	span window
	// keys has each one less the one before. gaps has the time less the end before.
	keys, gaps, stalls, issues varints
	// causes has four values for each: the row of its wait, its key, instructions back, alike.
	causes varints

	lastKey, lastEnd int64
}

func (r *rows) reset(begin int64) {
	*r = rows{0, window{math.MaxInt64, math.MinInt64}, r.keys[:0], r.gaps[:0], r.stalls[:0], r.issues[:0], r.causes[:0], 0, begin}
}

func (r *rows) clone() rows {
	c := *r
	for _, column := range []*varints{&c.keys, &c.gaps, &c.stalls, &c.issues, &c.causes} {
		*column = slices.Clone(*column)
	}
	return c
}

func (r *rows) add(instructions []record.Instruction) {
	for len(instructions) > 0 {
		n := r.addShort(instructions)
		if n < len(instructions) {
			r.addOne(&instructions[n])
			n++
		}
		instructions = instructions[n:]
	}
}

func (r *rows) addOne(in *record.Instruction) {
	r.keys.add(keyOf(in) - r.lastKey)
	r.gaps.add(in.Time - r.lastEnd)
	r.stalls.add(in.Stall)
	r.issues.add(in.Duration - in.Stall)
	r.count, r.lastKey, r.lastEnd = r.count+1, keyOf(in), in.End()
	r.span = window{min(r.span[0], in.End()), max(r.span[1], in.Time)}
}

// addShort adds the leading instructions whose four values take a byte each, and counts them.
func (r *rows) addShort(instructions []record.Instruction) int {
	var columns [4][256]byte
	instructions = instructions[:min(len(instructions), len(columns[0]))]
	key, end, span, n := r.lastKey, r.lastEnd, r.span, 0
	for ; n < len(instructions); n++ {
		in := &instructions[n]
		step, gap, stall, issue := zigzag(keyOf(in)-key), zigzag(in.Time-end), zigzag(in.Stall), zigzag(in.Duration-in.Stall)
		if step|gap|stall|issue >= 0x80 {
			break
		}
		at := uint8(n)
		columns[0][at], columns[1][at], columns[2][at], columns[3][at] = byte(step), byte(gap), byte(stall), byte(issue)
		key, end = keyOf(in), in.End()
		span[0], span[1] = min(span[0], end), max(span[1], in.Time)
	}
	r.keys, r.gaps = append(r.keys, columns[0][:n]...), append(r.gaps, columns[1][:n]...)
	r.stalls, r.issues = append(r.stalls, columns[2][:n]...), append(r.issues, columns[3][:n]...)
	r.count, r.lastKey, r.lastEnd, r.span = r.count+int64(n), key, end, span
	return n
}

func zigzag(value int64) uint64 { return uint64(value<<1 ^ value>>63) }

func (r *rows) addCauses(row int64, causes []cause) {
	for _, c := range causes {
		r.causes.add(row, keyOf(&record.Instruction{Code: c.code}), c.back, c.alike)
	}
}

// within returns the rows that touch some windows, of a wave that began at a time.
func (r rows) within(kept windows, begin int64) (part rows) {
	if kept.cover(window{min(r.span[0], r.span[1]), max(r.span[0], r.span[1])}) {
		return r
	}
	part.reset(begin)
	key, end := int64(0), begin
	for row := range r.count {
		key += r.keys.next()
		in := instructionOf(key)
		in.Time, in.Stall = end+r.gaps.next(), r.stalls.next()
		in.Duration = in.Stall + r.issues.next()
		end = in.End()
		wanted := kept.overlap(window{in.Time, end})
		for r.nextWait() == row {
			if _, key, back, alike := r.causes.next(), r.causes.next(), r.causes.next(), r.causes.next(); wanted {
				part.causes.add(part.count, key, back, alike)
			}
		}
		if wanted {
			part.addOne(&in)
		}
	}
	return part
}

// nextWait returns the row of the first cause, or count if there is none.
func (r *rows) nextWait() int64 {
	if len(r.causes) == 0 {
		return r.count
	}
	row, _ := binary.Varint(r.causes)
	return row
}
