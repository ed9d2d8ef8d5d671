package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/internal/ranges"
)

// A numberList is a flag such as 1,4-6,9-. It may be repeated.
type numberList []ranges.Range

func (l *numberList) Type() string { return "LIST" }

// String returns a value that Set accepts.
func (l *numberList) String() string {
	var parts []string
	for _, r := range *l {
		if r.Last == ranges.Open {
			parts = append(parts, fmt.Sprint(r.First, "-"))
			continue
		}
		for n := r.First; n <= r.Last; n++ {
			parts = append(parts, fmt.Sprint(n))
		}
	}
	return strings.Join(parts, ",")
}

func (l *numberList) Set(text string) error {
	const longestRange = 1 << 20
	list, err := ranges.ParseList(text, 31)
	for _, r := range list {
		if r.Last != ranges.Open && r.Last-r.First > longestRange {
			return fmt.Errorf("the range %d-%d is too long; leave out its end", r.First, r.Last)
		}
	}
	*l = append(*l, list...)
	return err
}

func (l *numberList) isOpen() bool {
	return slices.ContainsFunc(*l, func(r ranges.Range) bool { return r.Last == ranges.Open })
}

// expand lists the numbers. A range without an end gives those of present that it
// holds, and always its first, since an empty list would select everything.
func (l *numberList) expand(present []int) (numbers []int) {
	for _, r := range *l {
		if r.Last != ranges.Open {
			for n := r.First; n <= r.Last; n++ {
				numbers = append(numbers, int(n))
			}
			continue
		}
		numbers = append(numbers, int(r.First))
		for _, n := range present {
			if n > int(r.First) {
				numbers = append(numbers, n)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// selectionBits keeps wave ids and times clear of overflow.
const selectionBits = 62

// waveRanges is a flag such as 1,4-6,9-. It may be repeated.
type waveRanges []export.Range

func (w *waveRanges) Type() string   { return "LIST" }
func (w *waveRanges) String() string { return "" }

func (w *waveRanges) Set(text string) error {
	list, err := ranges.ParseList(text, selectionBits)
	for _, r := range list {
		waves := export.Range{From: int64(r.First)}
		if r.Last != ranges.Open {
			waves.To = int64(r.Last) + 1
		}
		*w = append(*w, waves)
	}
	return err
}

// timeRange is a flag such as 1000-5000, which leaves out its end.
type timeRange export.Range

func (t *timeRange) Type() string   { return "FROM-TO" }
func (t *timeRange) String() string { return "" }

func (t *timeRange) Set(text string) error {
	r, err := ranges.Parse(text, selectionBits)
	if err != nil || r.Last == r.First {
		return fmt.Errorf("%q is not a range of cycles such as 20000-50000", text)
	}
	*t = timeRange{From: int64(r.First)}
	if r.Last != ranges.Open {
		t.To = int64(r.Last)
	}
	return nil
}
