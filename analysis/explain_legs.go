package analysis

import (
	"github.com/attkit/attkit/analysis/internal/critical"
	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

// A PathLeg is a stretch of a workgroup's critical path, and the wave that carries it. A
// workgroup's legs follow each other without a gap, so the first can begin before its wave.
type PathLeg struct {
	// Wave is the [record.Wave.ID].
	Wave       int
	Begin, End int64
}

// FollowPaths returns a function that takes the batches of one stream in order, and calls
// visit with each leg as soon as it is known. That can be after its wave has ended. It keeps
// no leg, and unlike [CriticalPath] it covers every workgroup, those that leave early too.
func FollowPaths(visit func(PathLeg)) func(*record.Batch) {
	steps := wavetime.Stream{FindWorkgroups: true}
	tracker := critical.Tracker{
		EarlyBelow: func(record.Address) int64 { return 0 },
		Carried:    func(wave int, begin, end int64) { visit(PathLeg{wave, begin, end}) },
	}
	return func(b *record.Batch) {
		steps.Add(b, tracker.AddPart)
		tracker.Settle(b)
	}
}
