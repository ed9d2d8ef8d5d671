package detail

// densityBins bounds a density's memory. Its bins double in width to stay within it.
const densityBins = 1 << 12

// A density estimates the cost of keeping any stretch of a stream's time.
type density struct {
	// Each bin spans 1<<shift cycles.
	shift int
	bins  []float64
}

// add spreads a cost evenly over a window.
func (d *density) add(w window, cost float64) {
	w = window{max(w[0], 0), max(w[0], w[1], 0)}
	for w[1]>>d.shift >= densityBins {
		for i, value := range d.bins {
			d.bins[i] = 0
			d.bins[i/2] += value
		}
		d.bins, d.shift = d.bins[:(len(d.bins)+1)/2], d.shift+1
	}
	if missing := int(w[1]>>d.shift) + 1 - len(d.bins); missing > 0 {
		d.bins = append(d.bins, make([]float64, missing)...)
	}
	perCycle := cost / float64(w[1]-w[0]+1)
	d.each(w, func(bin int, cycles float64) { d.bins[bin] += float64(perCycle * cycles) })
}

// cost returns the estimate for a window.
func (d *density) cost(w window) (sum float64) {
	width := float64(int64(1) << d.shift)
	d.each(window{max(w[0], 0), w[1]}, func(bin int, cycles float64) { sum += d.bins[bin] * cycles / width })
	return sum
}

// each visits the bins that a window touches, with the cycles that it has in each.
func (d *density) each(w window, visit func(bin int, cycles float64)) {
	for bin := w[0] >> d.shift; bin <= w[1]>>d.shift && bin < int64(len(d.bins)); bin++ {
		first := bin << d.shift
		last := first | (1<<d.shift - 1)
		visit(int(bin), float64(min(last, w[1])-max(first, w[0])+1))
	}
}
