package detail

import (
	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/record"
)

// allRollEntries bounds the waves and legs in the rolls of all streams together.
var allRollEntries = 1 << 19

// A RollCall takes the census during the analyses' pass, which saves one of its own. It is
// not yet known then which waves the analyses will name, so it lists them all. A stream that
// has too many is read again. The zero value has taken none.
type RollCall struct {
	censuses map[*att.Stream]*census
}

// A roll lists a stream's waves that have instructions, as they ended, and its critical paths.
type roll struct {
	room  int
	waves []listedWave
	legs  []analysis.PathLeg
}

type listedWave struct {
	candidate
	// span is the time that its instructions lie in.
	span window
}

// NewRollCall returns one that is of use if [Collect] gets all of the same dispatches.
func NewRollCall(dispatches []*att.Dispatch) *RollCall {
	call := &RollCall{newCensuses(dispatches)}
	for _, c := range call.censuses {
		c.roll = &roll{room: int(float64(c.outline.limit) * float64(allRollEntries) / allSpans)}
	}
	return call
}

// Begin is for [analysis.RunFollowed].
func (r *RollCall) Begin(s *att.Stream) analysis.Follower {
	if c := r.censuses[s]; c != nil {
		return c
	}
	return absent{}
}

type absent struct{}

func (absent) Follow(*record.Batch)       {}
func (absent) FollowLeg(analysis.PathLeg) {}

func (c *census) FollowLeg(leg analysis.PathLeg) {
	if c.rollHasRoom() {
		c.roll.legs = append(c.roll.legs, leg)
	}
}

// rollHasRoom drops a roll that is full.
func (c *census) rollHasRoom() bool {
	if c.roll != nil && len(c.roll.waves)+len(c.roll.legs) >= c.roll.room {
		c.roll = nil
	}
	return c.roll != nil
}

// wavesIn returns the IDs of the waves that may have instructions in some windows.
func (r *roll) wavesIn(wanted windows) map[int]bool {
	ids := map[int]bool{}
	for i := range r.waves {
		if w := &r.waves[i]; wanted.overlap(w.span) {
			ids[w.id] = true
		}
	}
	return ids
}
