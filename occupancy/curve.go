package occupancy

// A Curve describes the waves resident in some part of a shader engine.
type Curve struct {
	// Waves counts the waves, and WaveCycles sums their time resident.
	Waves      int64 `json:"waves" unit:"count" doc:"Waves"`
	WaveCycles int64 `json:"wave_cycles" unit:"cycles" doc:"Sum of the waves' lifetimes"`
	// Peak is the most that were resident at once.
	Peak int `json:"peak_waves" unit:"waves" doc:"Most that were resident at once"`
	// Begin is the first start and End the last end, in the stream's cycles.
	Begin int64 `json:"begin" unit:"cycles" doc:"First start, from the stream's own zero"`
	End   int64 `json:"end" unit:"cycles" doc:"Last end, from the stream's own zero"`
	// Resident[i] is the mean number of waves during the Step cycles from
	// Origin+i*Step. All curves of one stream share Origin and Step.
	Origin   int64     `json:"origin" unit:"cycles" doc:"Time of the series' first point"`
	Step     int64     `json:"step" unit:"cycles" doc:"Time between the series' points"`
	Resident []float64 `json:"resident,omitempty" unit:"waves" doc:"Mean number of resident waves during the step"`
}

// Mean returns the mean number of resident waves between Begin and End.
func (c Curve) Mean() float64 {
	if c.End <= c.Begin {
		return 0
	}
	return float64(c.WaveCycles) / float64(c.End-c.Begin)
}

// A bin sums the starts (+1) and ends (-1) that fall in it, and their signed
// times from the origin. Both add up when bins are joined, so the means stay
// exact however often the resolution is halved.
type bin struct {
	change, moment int64
}

// A tally builds a Curve.
type tally struct {
	Curve
	level int
	bins  []bin
}

// A scale maps times to bins.
type scale struct {
	origin int64
	shift  uint
	bins   int
}

func (t *tally) start(s *scale, time int64, inferred bool) {
	if t.Waves == 0 || time < t.Begin {
		t.Begin = time
	}
	t.Waves++
	t.WaveCycles -= time
	t.level++
	if inferred {
		t.Peak++ // it was there all along
	}
	t.Peak = max(t.Peak, t.level)
	t.record(s, time, 1)
}

func (t *tally) end(s *scale, time int64) {
	t.End = max(t.End, time)
	t.WaveCycles += time
	t.level--
	t.record(s, time, -1)
}

func (t *tally) record(s *scale, time, sign int64) {
	if s.bins == 0 {
		return
	}
	offset := max(0, time-s.origin)
	index := int(offset >> s.shift)
	if missing := index + 1 - len(t.bins); missing > 0 {
		t.bins = append(t.bins, make([]bin, missing)...)
	}
	t.bins[index].change += sign
	t.bins[index].moment += sign * offset
}

// coarsen joins each two bins.
func (t *tally) coarsen() {
	for i, b := range t.bins {
		t.bins[i] = bin{}
		t.bins[i/2].change += b.change
		t.bins[i/2].moment += b.moment
	}
	t.bins = t.bins[:(len(t.bins)+1)/2]
}

// curve finishes the tally, with the given number of points.
func (t *tally) curve(s *scale, points int) Curve {
	c := t.Curve
	if points == 0 {
		return c
	}
	c.Origin, c.Step, c.Resident = s.origin, 1<<s.shift, make([]float64, points)
	var level int64
	for i, b := range t.bins {
		area := level*c.Step + b.change*int64(i+1)*c.Step - b.moment
		c.Resident[i] = float64(area) / float64(c.Step)
		level += b.change
	}
	return c
}

// Resample returns the mean resident waves in each of some equal parts of a range of
// cycles, so that the curves of different streams can get one scale.
func (c *Curve) Resample(from, cycles int64, parts int) []float64 {
	columns := make([]float64, parts)
	for i, waves := range c.Resident {
		// The first and last points are means over more time than the waves were there.
		begin, end := c.Origin+int64(i)*c.Step, c.Origin+int64(i+1)*c.Step
		begin, end = max(begin, c.Begin), min(end, c.End)
		for column := range columns {
			length := float64(cycles) / float64(parts)
			left := float64(from) + float64(float64(column)*length)
			if overlap := min(float64(end), left+length) - max(float64(begin), left); overlap > 0 {
				columns[column] += waves * float64(c.Step) / float64(end-begin) * overlap / length
			}
		}
	}
	return columns
}
