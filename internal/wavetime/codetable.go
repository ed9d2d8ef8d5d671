package wavetime

import (
	"iter"

	"github.com/attkit/attkit/record"
)

// A CodeTable keeps a value for each static instruction that one kernel ran. It
// holds zero values until they are set through At.
//
// A stream numbers its code as it meets it, so a kernel's ids lie close together,
// but anywhere among those of all kernels. A table covers only their range.
type CodeTable[T any] struct {
	// Values[i] is that of id First+i. Hot loops may use the two directly.
	First  record.CodeID
	Values []T
	// unknown is the value of id 0, unless the range begins there.
	unknown T
}

// Get returns an id's value.
func (t *CodeTable[T]) Get(id record.CodeID) (value T) {
	if i := uint(id - t.First); i < uint(len(t.Values)) {
		return t.Values[i]
	}
	if id == 0 {
		return t.unknown
	}
	return value
}

// At returns the place of an id's value, which holds until the next call.
func (t *CodeTable[T]) At(id record.CodeID) *T {
	if i := uint(id - t.First); i < uint(len(t.Values)) {
		return &t.Values[i]
	}
	return t.widen(id)
}

func (t *CodeTable[T]) widen(id record.CodeID) *T {
	switch {
	case len(t.Values) == 0:
		t.First, t.Values = id, make([]T, 1)
	case id == 0:
		return &t.unknown
	case id < t.First:
		// Taking more than is needed keeps a descending run of ids from being slow.
		first := min(id, t.First-min(t.First-1, record.CodeID(len(t.Values))))
		t.First, t.Values = first, append(make([]T, t.First-first), t.Values...)
	default:
		t.Values = append(t.Values, make([]T, int(id-t.First)+1-len(t.Values))...)
	}
	return &t.Values[id-t.First]
}

// All yields, in order of id, every value that may have been set.
func (t *CodeTable[T]) All() iter.Seq2[record.CodeID, *T] {
	return func(yield func(record.CodeID, *T) bool) {
		if t.First > 0 && !yield(0, &t.unknown) {
			return
		}
		for i := range t.Values {
			if !yield(t.First+record.CodeID(i), &t.Values[i]) {
				return
			}
		}
	}
}
