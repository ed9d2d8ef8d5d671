package clock

// An Unwrapper widens the samples of one GPU whose constant-rate clock wraps.
type Unwrapper struct {
	latest uint64
	begun  bool
}

// Unwrap returns the value nearest to the previous one that has ticks in its low
// bits. With 0 bits, for a clock that does not wrap, it returns ticks.
func (u *Unwrapper) Unwrap(ticks uint64, bits int) uint64 {
	switch {
	case bits == 0:
		return ticks
	case u.begun:
		u.latest += uint64(int64((ticks-u.latest)<<(64-bits)) >> (64 - bits))
	default:
		u.latest, u.begun = ticks+1<<bits, true // room for earlier samples of other engines
	}
	return u.latest
}
