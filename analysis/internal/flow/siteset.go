package flow

import (
	"iter"
	"math/bits"

	"github.com/attkit/attkit/internal/wavetime"
	"github.com/attkit/attkit/internal/wavetime/reuse"
)

// A siteSet is a set of sites that lie close together, as those of a loop do. Unlike
// a plain bit set it takes no room for the sites before its first. The zero value is empty.
type siteSet struct {
	// first is the number of words left out.
	first int
	words []uint64
}

func (s *siteSet) has(id wavetime.SiteID) bool {
	i := uint(int(id>>6) - s.first)
	return i < uint(len(s.words)) && s.words[i]>>(id&63)&1 != 0
}

func (s *siteSet) add(id wavetime.SiteID) {
	word := int(id >> 6)
	if uint(word-s.first) >= uint(len(s.words)) {
		s.widen(word)
	}
	s.words[word-s.first] |= 1 << (id & 63)
}

func (s *siteSet) widen(word int) {
	if len(s.words) == 0 {
		s.first = word
	}
	if word < s.first {
		// Taking more than is needed keeps a descending run of sites from being slow.
		first := min(word, max(0, s.first-len(s.words)))
		s.first, s.words = first, append(make([]uint64, s.first-first), s.words...)
	}
	s.words = reuse.Grown(s.words, word-s.first+1)
}

func (s *siteSet) all() iter.Seq[wavetime.SiteID] {
	return func(yield func(wavetime.SiteID) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(wavetime.SiteID((s.first+i)<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
