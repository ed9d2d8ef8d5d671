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

// Rejoin moves a clock whose samples were unwrapped on their own into the period that
// its GPU's other clocks are in. Give it the GPU's clocks in order of time.
func (c *Clock) Rejoin(u *Unwrapper, bits int) {
	if len(c.samples) == 0 || bits == 0 {
		return
	}
	first := c.samples[0].Ticks
	shift := u.Unwrap(first&(1<<bits-1), bits) - first
	for i := range c.samples {
		c.samples[i].Ticks += shift
	}
}
