// Package span looks up addresses in sorted lists of ranges.
package span

import (
	"cmp"
	"slices"
	"sort"
)

// Span is a value that holds for the addresses in [Start, End).
type Span[T any] struct {
	Start, End uint64
	Value      T
}

// Sort orders spans by their start, and keeps the order of equals.
func Sort[T any](spans []Span[T]) {
	slices.SortStableFunc(spans, func(a, b Span[T]) int { return cmp.Compare(a.Start, b.Start) })
}

// After returns the index of the first span that starts after address.
func After[T any](sorted []Span[T], address uint64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i].Start > address })
}

// Find returns the last span that starts at or before address, or nil if that one ends too soon.
func Find[T any](sorted []Span[T], address uint64) *Span[T] {
	if i := After(sorted, address); i > 0 && address < sorted[i-1].End {
		return &sorted[i-1]
	}
	return nil
}
