package match

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func opcodes(random *rand.Rand, length, kinds int) []rune {
	text := make([]rune, length)
	for i := range text {
		text[i] = 1 + rune(random.IntN(kinds))
	}
	return text
}

func randomLoops(random *rand.Rand, count, longest, kinds int) []Loop {
	loops := make([]Loop, count)
	for i := range loops {
		loops[i] = NewLoop(opcodes(random, 1+random.IntN(longest), kinds), 1+random.IntN(3))
	}
	return loops
}

// pairPlainly is the definition of Loops: it sorts all pairs.
func pairPlainly(before, after []Loop, leastOverlap int) []int {
	type candidate struct{ i, j, likeness, depths int }
	var all []candidate
	for i, a := range before {
		for j, b := range after {
			overlap := 0
			for _, x := range a.shares {
				if at := slices.IndexFunc(b.shares, func(y share) bool { return y.opcode == x.opcode }); at >= 0 {
					overlap += int(min(x.parts, b.shares[at].parts))
				}
			}
			if overlap >= leastOverlap {
				all = append(all, candidate{i, j, levelOf(overlap), (a.depth - b.depth) * (a.depth - b.depth)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(b.likeness-a.likeness, a.depths-b.depths) })
	partners := slices.Repeat([]int{-1}, len(before))
	for _, c := range all {
		if partners[c.i] < 0 && !slices.Contains(partners, c.j) {
			partners[c.i] = c.j
		}
	}
	return partners
}

func TestLoopsPairTheMostAlikeFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 300 {
		longest, kinds := []int{3, 12, 300}[round%3], 2+random.IntN(10)
		before, after := randomLoops(random, random.IntN(40), longest, kinds), randomLoops(random, random.IntN(40), longest, kinds)
		partners, finished := Loops(before, after, 0.4)
		require.True(t, finished)
		require.Equal(t, pairPlainly(before, after, 0.4*whole), partners, "round %d", round)
	}
}

func TestLikeLoopsTakeFewComparisons(t *testing.T) {
	const count = 5000
	for _, longest := range []int{1, 8, 60} {
		loops := randomLoops(rand.New(rand.NewPCG(2, 2)), count, longest, 20)
		m := newMarket(loops, loops, 0.4)
		partners, _ := m.pair(loops, MaxComparisons)
		assert.True(t, slices.IsSorted(partners) && partners[0] == 0, "each loop is its own partner")
		assert.Less(t, m.comparisons, 30*count)
	}
}

func TestPairingThatStopsAtItsLimitDoesNotGuess(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	before, after := randomLoops(random, 200, 30, 12), randomLoops(random, 200, 30, 12)
	all, _ := Loops(before, after, 0.4)
	some, finished := newMarket(before, after, 0.4).pair(before, 40_000)
	assert.False(t, finished)
	assert.NotEqual(t, all, some)
	assert.GreaterOrEqual(t, slices.Max(some), 0)
	for i, j := range some {
		assert.Contains(t, []int{-1, all[i]}, j)
	}
}

func longestCommon(a, b []rune) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		diagonal := 0
		for j, y := range b {
			if x == y {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], max(diagonal, row[j], row[j+1])
		}
	}
	return row[len(b)]
}

func edited(random *rand.Rand, text []rune, edits, kinds int) []rune {
	text = slices.Clone(text)
	for range edits {
		if at := random.IntN(len(text) + 1); at < len(text) && random.IntN(2) == 0 {
			text = slices.Delete(text, at, at+1)
		} else {
			text = slices.Insert(text, at, opcodes(random, 1, kinds)...)
		}
	}
	return text
}

func TestCommonSequencesAreLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for round := range 60 {
		kinds := []int{2, 20, 2000}[round%3]
		a := opcodes(random, random.IntN(2000), kinds)
		b := [][]rune{edited(random, a, 900, kinds), opcodes(random, random.IntN(2000), kinds), opcodes(random, round%3, kinds), a[len(a)/2:]}[round%4]
		if round%5 == 0 {
			a, b = b, a
		}
		spent := Aligner{squares: uncutEdits * uncutEdits}
		runs, found := spent.Common(a, b)
		require.True(t, found)
		var reached Run
		for _, r := range runs {
			require.True(t, r.Before >= reached.Before && r.After >= reached.After)
			require.Equal(t, a[r.Before:][:r.Length], b[r.After:][:r.Length])
			reached = Run{r.Before + r.Length, r.After + r.Length, reached.Length + r.Length}
		}
		require.Equal(t, longestCommon(a, b), reached.Length, "round %d", round)
	}
}

func TestLikeSequencesGoUncutAndCostLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	a := opcodes(random, 50_000, 20)
	b := edited(random, a, 400, 20)
	var al, uncut Aligner
	runs, _ := al.Common(a, b)
	uncut.alignUncut(a, b, Run{})
	assert.Equal(t, uncut.runs, runs)
	assert.Less(t, al.words, int64(20*len(a)))
}

func TestLongUnlikeSequences(t *testing.T) {
	// Only the first half of one is the second half of the other, which no narrow band shows.
	random := rand.New(rand.NewPCG(7, 7))
	const half = uncutEdits * 2 / 3
	shared := opcodes(random, half, 20)
	var al Aligner
	runs, found := al.Common(slices.Concat(shared, slices.Repeat([]rune{21}, half)), slices.Concat(slices.Repeat([]rune{22}, half), shared))
	require.True(t, found)
	paired := 0
	for _, r := range runs {
		assert.Equal(t, r.Before+half, r.After)
		paired += r.Length
	}
	assert.Equal(t, half, paired)
}

func TestSequencesPastTheLimitAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	a, b := opcodes(random, 20_000, 20), opcodes(random, 20_000, 20)
	const limit = 20_000 * 1000
	var al Aligner
	_, found := al.common(a, b, limit)
	assert.False(t, found)
	assert.Less(t, al.words, int64(limit/16))
	_, found = al.common(a, edited(random, a, 900, 20), limit)
	assert.True(t, found)
}
