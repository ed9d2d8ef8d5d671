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
		switch r.Last {
		case r.First:
			parts = append(parts, fmt.Sprint(r.First))
		case ranges.Open:
			parts = append(parts, fmt.Sprint(r.First, "-"))
		default:
			parts = append(parts, fmt.Sprint(r.First, "-", r.Last))
		}
	}
	return strings.Join(parts, ",")
}

func (l *numberList) Set(text string) error {
	list, err := ranges.ParseList(text, 31)
	*l = append(*l, list...)
	return err
}

// keeps reports whether a number is listed, or none is.
func (l *numberList) keeps(n int) bool {
	return len(*l) == 0 || slices.ContainsFunc(*l, func(r ranges.Range) bool { return r.First <= uint64(n) && uint64(n) <= r.Last })
}

// selectionBits keeps wave ids and times clear of overflow.
const selectionBits = 62

// waveRanges is a flag such as 1,4-6,9-. It may be repeated.
type waveRanges []export.Range

func (w *waveRanges) Type() string { return "LIST" }

func (w *waveRanges) String() string {
	var list numberList
	for _, r := range *w {
		list = append(list, ranges.Range{First: uint64(r.From), Last: ranges.Open})
		if r.To > 0 {
			list[len(list)-1].Last = uint64(r.To - 1)
		}
	}
	return list.String()
}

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

func (t *timeRange) Type() string { return "FROM-TO" }

func (t *timeRange) String() string {
	switch {
	case *t == timeRange{}:
		return ""
	case t.To == 0:
		return fmt.Sprint(t.From, "-")
	}
	return fmt.Sprint(t.From, "-", t.To)
}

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
