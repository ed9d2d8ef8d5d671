package analysis

import (
	"context"

	att "github.com/attkit/attkit"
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
	tracker := legTracker(visit)
	return func(b *record.Batch) {
		steps.Add(b, tracker.AddPart)
		tracker.Settle(b)
	}
}

func legTracker(visit func(PathLeg)) *critical.Tracker {
	return &critical.Tracker{
		EarlyBelow: func(record.Address) int64 { return 0 },
		Carried:    func(wave int, begin, end int64) { visit(PathLeg{wave, begin, end}) },
	}
}

// A Follower takes one stream's batches in order, and the legs that [FollowPaths] would give.
type Follower interface {
	Follow(*record.Batch)
	FollowLeg(PathLeg)
}

// RunFollowed is [Run] for a caller that needs the records too, and would otherwise decode the
// trace again. begin is called for one stream at a time, and the followers of different
// streams run at the same time.
func RunFollowed(ctx context.Context, trace *att.Trace, options Options, begin func(*att.Stream) Follower) (*Results, error) {
	return runWith(ctx, trace, options, followers(begin))
}

type followers func(*att.Stream) Follower

func (followers) needs() needs { return needsWorkgroups }

func (followers) answer(*Results, *outcome) {}

func (f followers) begin(s *att.Stream) streamAnalyzer {
	follower := f(s)
	return streamFollower{legTracker(follower.FollowLeg), follower}
}

type streamFollower struct {
	*critical.Tracker
	follower Follower
}

func (s streamFollower) add(b *record.Batch) {
	s.Settle(b)
	s.follower.Follow(b)
}

func (streamFollower) merge([]streamKernel) {}
