// Package reuse keeps the hot loops over a wave's steps from allocating.
package reuse

// Grown lengthens a slice to at least n, with zeros.
func Grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}

// A Pool keeps things for later, as they were left. It is for one goroutine.
type Pool[T any] []*T

// Put hands things back.
func (p *Pool[T]) Put(things ...*T) { *p = append(*p, things...) }

// Get returns a thing that was put back, or else a zero one.
func (p *Pool[T]) Get() *T {
	last := len(*p) - 1
	if last < 0 {
		return new(T)
	}
	thing := (*p)[last]
	*p = (*p)[:last]
	return thing
}

// A Table has a value for each of some small numbers, made on first use.
type Table[T any] []*T

// At returns the value for i.
func (t *Table[T]) At(i int) *T {
	*t = Grown(*t, i+1)
	if (*t)[i] == nil {
		(*t)[i] = new(T)
	}
	return (*t)[i]
}
