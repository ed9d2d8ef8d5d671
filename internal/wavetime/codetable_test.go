package wavetime_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/record"
)

func TestTableEqualsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var table wavetime.CodeTable[int]
		want, got := map[record.CodeID]int{}, map[record.CodeID]int{}
		lowest := record.CodeID(random.IntN(3) * random.IntN(100))
		for range random.IntN(30) {
			id := (lowest + record.CodeID(random.IntN(40))) * record.CodeID(min(1, random.IntN(9)))
			*table.At(id)++
			want[id]++
		}
		for id, value := range table.All() {
			if *value != 0 {
				got[id] += *value
			}
		}
		assert.Equal(t, want, got)
		for id := range record.CodeID(300) {
			assert.Equal(t, want[id], table.Get(id))
		}
	}
}

func TestTableCoversOnlyItsRange(t *testing.T) {
	var table wavetime.CodeTable[int]
	for _, id := range []record.CodeID{1_000_005, 0, 1_000_009, 1_000_000} {
		*table.At(id)++
	}
	assert.Less(t, len(table.Values), 20)
}
