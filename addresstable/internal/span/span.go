// Package span looks up addresses in sorted lists of ranges.
package span

import (
	"cmp"
	"slices"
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
	low, high := 0, len(sorted)
	for low < high {
		if middle := (low + high) / 2; sorted[middle].Start <= address {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Find returns the last span that starts at or before address, or nil if that one ends too soon.
func Find[T any](sorted []Span[T], address uint64) *Span[T] {
	if i := After(sorted, address); i > 0 && address < sorted[i-1].End {
		return &sorted[i-1]
	}
	return nil
}
