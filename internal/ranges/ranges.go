// Package ranges reads and writes ranges of whole numbers, such as "4-6".
package ranges

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Open is the Last of a range that has no end.
const Open = math.MaxUint64

// A Range is the numbers from First to Last, both included.
type Range struct{ First, Last uint64 }

// Parse reads "4", "4-6", "4-" or "-6". A missing start is 0, and a missing end is
// [Open]. The numbers that are given must fit in so many bits.
func Parse(text string, bits int) (Range, error) {
	first, last, isRange := strings.Cut(strings.TrimSpace(text), "-")
	if !isRange {
		last = first
	}
	r := Range{0, Open}
	var firstErr, lastErr error
	if first != "" {
		r.First, firstErr = strconv.ParseUint(first, 10, bits)
	}
	if last != "" {
		r.Last, lastErr = strconv.ParseUint(last, 10, bits)
	}
	if first+last == "" || firstErr != nil || lastErr != nil || r.Last < r.First {
		return Range{}, fmt.Errorf("%q is not a number or a range such as 4-6", text)
	}
	return r, nil
}

// ParseList reads ranges that commas separate, as [Parse] does.
func ParseList(text string, bits int) ([]Range, error) {
	var list []Range
	for item := range strings.SplitSeq(text, ",") {
		r, err := Parse(item, bits)
		if err != nil {
			return nil, err
		}
		list = append(list, r)
	}
	return list, nil
}

// Format writes a set of numbers for a message, as in "0-3, 8". After 12 ranges it
// ends with "and more".
func Format(numbers []int) string {
	const most = 12
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var parts []string
	for first := 0; first < len(numbers); {
		if len(parts) == most {
			return strings.Join(parts, ", ") + " and more"
		}
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		part := fmt.Sprint(numbers[first])
		if last > first {
			part += fmt.Sprint("-", numbers[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ", ")
}
