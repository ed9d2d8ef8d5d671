package access

import (
	"github.com/attkit/attkit/analysis/internal/banks"
	"github.com/attkit/attkit/analysis/internal/replay"
	"github.com/attkit/attkit/internal/gpu"
)

// A Setup is what is known of a wave's launch.
type Setup struct {
	replay.Launch
	// Waves is the size of the workgroup, or the most that it can be.
	Waves int
	// LDSBytes is the workgroup's allocation, or the most that it can be.
	LDSBytes int
}

// Checks counts how the trace bore out the replay.
type Checks struct {
	// Waves were replayed and fit the trace, Moved of them only from another position than was
	// expected. Rejected fit from none.
	Waves, Moved, Rejected      int64
	Branches, WrongBranches     int64
	Addresses, AddressesOutside int64
}

// A Replayer sums the accesses of one kernel's sample.
type Replayer struct {
	Checks
	// Program is the kernel's, and Entry where its waves start.
	Program  *replay.Program
	Entry    uint64
	Facts    gpu.Memory
	WaveSize int

	// sums and trial are indexed as the program's sites. trial is that of one wave, until it has passed its checks.
	sums, trial []Totals
	sites       []siteState
	patterns    map[banks.Pattern]*costed
	// tooMany is set once a pattern could not be kept.
	tooMany bool
	// replays counts those begun, and the rest is about the latest.
	replays int
	setup   *Setup
	checks  Checks
}

// Add replays a wave. The trace does not give its position in its workgroup, so the others are
// tried if the expected one does not fit.
func (r *Replayer) Add(w *Wave, setup *Setup) {
	var expected Checks
	for attempt := range setup.Waves {
		clear(r.trial)
		r.replays++
		r.setup, r.checks = setup, Checks{}
		branches, started := r.Program.Run(&w.Route, r.Entry, &setup.Launch, (w.Position+attempt)%setup.Waves, r.visit)
		if !started {
			return
		}
		r.checks.Branches, r.checks.WrongBranches = branches.Branches, branches.Wrong
		if branches.Wrong == 0 && r.checks.AddressesOutside == 0 {
			r.checks.Waves, r.checks.Moved = 1, int64(min(attempt, 1))
			r.Checks.Add(r.checks)
			for i := range r.trial {
				r.sums[i].add(&r.trial[i])
			}
			return
		}
		if attempt == 0 {
			expected = r.checks
		}
		if setup.Workgroup[0] == 0 { // the position makes no difference
			break
		}
	}
	expected.Rejected = 1
	r.Checks.Add(expected)
}

// Add adds other counts.
func (c *Checks) Add(other Checks) {
	c.Waves += other.Waves
	c.Moved += other.Moved
	c.Rejected += other.Rejected
	c.Branches += other.Branches
	c.WrongBranches += other.WrongBranches
	c.Addresses += other.Addresses
	c.AddressesOutside += other.AddressesOutside
}

func (r *Replayer) visit(a *replay.Access) {
	for len(r.sites) <= a.Site.Index {
		r.sites = append(r.sites, siteState{form: r.Form(r.Program.Sites[len(r.sites)])})
		r.sums, r.trial = append(r.sums, Totals{}), append(r.trial, Totals{})
	}
	t, s := &r.trial[a.Site.Index], &r.sites[a.Site.Index]
	t.Replayed++
	switch a.Site.Space {
	case replay.Shuffle:
		t.Known++
		t.Cost += int64(s.form.Ideal())
		t.Ideal += int64(s.form.Ideal())
	case replay.Global:
		r.addGlobal(t, s, a)
	default:
		r.addLDS(t, s, a)
	}
}

// Form returns what the passes of a site in LDS depend on.
func (r *Replayer) Form(site *replay.Site) *banks.Form {
	f := &banks.Form{LDSAccess: site.LDSAccess, BankRule: r.Facts.BankRule(site.LDSAccess), WaveSize: r.WaveSize, Fill: site.Space == replay.Fill}
	f.Measured = f.Measured && site.Space == replay.LDS
	return f
}

// Totals returns the sums of a site.
func (r *Replayer) Totals(site *replay.Site) Totals {
	if site.Index >= len(r.sums) {
		return Totals{}
	}
	return r.sums[site.Index]
}

// Remedies returns the buffers whose conflicts a new layout would remove. Their users index the
// program's sites. There are none unless every address in LDS is known, since any might be in a buffer.
// The arguments are those of [banks.Remedies].
func (r *Replayer) Remedies(mostBytes, allocated int) []banks.Buffer {
	patterns := make([][]*banks.Pattern, len(r.sums))
	conflicts := false
	for i := range r.sums {
		t, space := &r.sums[i], r.Program.Sites[i].Space
		if space == replay.Global {
			continue
		}
		if t.Known < t.Replayed || t.Relative || r.tooMany {
			return nil
		}
		conflicts = conflicts || space == replay.LDS && t.Cost > t.Ideal
		seen := map[*banks.Pattern]bool{}
		for _, p := range t.patterns {
			if !seen[p] {
				seen[p], patterns[i] = true, append(patterns[i], p)
			}
		}
	}
	if !conflicts {
		return nil
	}
	return banks.Remedies(patterns, mostBytes, allocated)
}
