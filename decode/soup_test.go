package decode_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/record"
)

var soups = flag.Uint64("soups", 12, "number of random streams of each generation on which to compare the loops")

// Tokens in any order, closely timed, reach the cases that hardware rarely makes.
func TestEveryLoopAgreesOnTokenSoup(t *testing.T) {
	eachSoup(t, decodeEveryWay)
}

func TestTokenSoupGivesSoundBatches(t *testing.T) {
	eachSoup(t, func(t testing.TB, stream []byte, options decode.Options) {
		assert.NotEmpty(t, decodeBytes(t, stream, options).Waves)
	})
}

func eachSoup(t *testing.T, test func(testing.TB, []byte, decode.Options)) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		options := busyProgram(t, generation)
		for seed := range *soups {
			t.Log("seed", seed)
			test(t, newSoup(generation, seed).bytes(), options)
		}
	})
}

// A soup is a synthetic stream. Each seed has its own mix, so that some are nearly
// well-formed, and others are ruled by one kind of oddity.
type soup struct {
	*rand.Rand
	stream     *encode.Stream
	generation int
	time       int64
	slots      int
	// pending lists the gfx9 issues that have no INST token yet.
	pending []record.Place
}

func newSoup(generation int, seed uint64) *soup {
	random := rand.New(rand.NewPCG(seed, uint64(generation)))
	return &soup{Rand: random, stream: launched(generation), generation: generation, time: 100, slots: 1 + random.IntN(token.Gfx9Slots)}
}

func pick[T any](s *soup, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *soup) bytes() []byte {
	usual, oddities := s.rdnaUsual, []func(){s.start, s.end, s.elsewhere, s.silence, s.rdnaOp, s.rdnaOther, s.rdnaStamp}
	if s.generation == 9 {
		usual, oddities = s.gfx9Usual, []func(){s.start, s.end, s.elsewhere, s.silence, s.gfx9Crowd, s.gfx9Kind, s.gfx9Other, s.gfx9Save, s.gfx9Idle}
	}
	rates := make([]float64, len(oddities))
	for i := range rates {
		rates[i] = pick(s, 0, 0.0005, 0.002, 0.002, 0.02, 0.2)
	}
	for range 8 * s.slots {
		s.start()
	}
	for range 20_000 {
		usual()
		for i, oddity := range oddities {
			if s.Float64() < rates[i] {
				oddity()
			}
		}
	}
	stream := s.stream.Bytes()
	if s.IntN(4) == 0 {
		noise := stream[len(stream)/2+s.IntN(len(stream)/2):]
		for i := range noise[:min(len(noise), pick(s, 3, 40, 9000))] {
			noise[i] = byte(s.Uint32())
		}
	}
	return stream
}

func (s *soup) place() record.Place {
	p := record.Place{Slot: uint8(s.IntN(s.slots))}
	if s.generation == 9 {
		p.SIMD = uint8(s.IntN(1 + s.slots%4))
	}
	return p
}

func (s *soup) start()   { s.stream.Start(s.time, s.place()) }
func (s *soup) end()     { s.stream.Wave(s.place()).End(s.time) }
func (s *soup) silence() { s.time += 4 * pick(s, 3, 200, 1000, s.Int64N(80_000)) }

func (s *soup) elsewhere() {
	s.stream.Start(s.time, record.Place{CU: 1 + uint8(s.IntN(3)), Slot: uint8(s.IntN(8))}).End(s.time + 4*s.Int64N(9))
}

func (s *soup) gfx9Usual() {
	s.time += pick[int64](s, 0, 0, 4, 4, 8)
	if len(s.pending) > s.IntN(3) {
		s.stream.Wave(s.pending[0]).Token(s.time, token.Inst, encode.Fields{"kind": pick[uint64](s, 5, 5, 1, 6, 0, 12, 2)})
		s.pending = s.pending[1:]
		return
	}
	s.gfx9Issue(pick(s, 1, 1, 1, 2))
}

func (s *soup) gfx9Crowd() { s.gfx9Issue(s.IntN(2 * s.slots)) }

func (s *soup) gfx9Issue(statuses int) {
	simd, all := s.place().SIMD, uint64(0)
	for range statuses {
		p := record.Place{SIMD: simd, Slot: s.place().Slot}
		if all>>(2*p.Slot)&3 == 0 {
			status := pick[uint64](s, token.Gfx9Issued, token.Gfx9Issued, token.Gfx9Issued, token.Gfx9Refused, token.Gfx9Immediate)
			if all |= status << (2 * p.Slot); status == token.Gfx9Issued {
				s.pending = append(s.pending, p)
			}
		}
	}
	s.stream.Token(s.time, token.Issue, encode.Fields{"simd": uint64(simd), "statuses": all})
}

func (s *soup) gfx9Kind() {
	p := s.place()
	if len(s.pending) > 0 && s.IntN(4) > 0 {
		p, s.pending = s.pending[0], s.pending[1:]
	}
	s.stream.Wave(p).Token(s.time, token.Inst, encode.Fields{"kind": pick(s, 15, 15, 7, s.Uint64N(32))})
}

func (s *soup) gfx9Other() {
	switch kind := pick(s, token.Perf, token.Perf, token.Event, token.Misc, token.NewPC); kind {
	case token.Misc:
		s.stream.Token(s.time, kind, encode.Fields{"kind": 2 + s.Uint64N(4)})
	case token.NewPC:
		s.stream.Wave(s.place()).Token(s.time, kind, encode.Fields{"words": (base + entry) / 4})
	default:
		s.stream.Token(s.time, kind, nil)
	}
}

// gfx9Idle is a silence made of filler alone, with no time reset.
func (s *soup) gfx9Idle() {
	for range pick(s, 1, 1, 1, 30, s.IntN(400)) {
		s.time += 1020
		s.stream.Token(s.time, token.Misc, nil)
	}
}

// gfx9Save asks all waves to save, and brings most of them back.
func (s *soup) gfx9Save() {
	if s.IntN(8) > 0 {
		return
	}
	s.stream.Token(s.time, token.Misc, encode.Fields{"kind": token.Gfx9MiscContextSave})
	for range 8 * s.slots {
		w := s.stream.Wave(s.place())
		w.Token(s.time, token.Start, encode.Fields{"count": 66})
		w.Token(s.time, token.Start, encode.Fields{"count": 68})
		w.Token(s.time, token.Inst, encode.Fields{"kind": 7})
	}
}

func (s *soup) rdnaUsual() {
	s.time += pick[int64](s, 0, 0, 1, 1, 1, 2, 9)
	switch w, choice := s.stream.Wave(s.place()), s.IntN(10); {
	case choice < 4:
		w.Token(s.time, token.VALU, encode.Fields{"wide": s.Uint64N(2)})
	case choice < 5:
		w.Token(s.time, token.Inst, encode.Fields{"op": pick[uint64](s, 0, 1, 11, 43, 82), "wide": s.Uint64N(2)})
	case choice < 6:
		s.stream.Token(s.time, token.Ready, encode.Fields{"mask": s.Uint64N(1<<s.slots) & s.Uint64N(1<<s.slots)})
	case choice < 7:
		w.Issue(s.time, immed)
	default:
		s.stream.Token(s.time, pick(s, token.ALUExec, token.MemExec, token.Nop), nil)
	}
}

func (s *soup) rdnaOp() {
	s.stream.Wave(s.place()).Token(s.time, token.Inst, encode.Fields{"op": s.Uint64N(128), "wide": s.Uint64N(2)})
}

func (s *soup) rdnaOther() {
	switch kind := pick(s, token.Nop, token.Reg, token.Misc, token.Util, token.Alloc, token.EventSync, token.ImmedMask); kind {
	case token.Nop:
		for range s.IntN(40) {
			s.stream.Token(s.time, kind, nil)
		}
	case token.Reg:
		s.stream.Token(s.time, kind, encode.Fields{"register": pick[uint64](s, 1, 0x40, token.RegUserdata), "compute": s.Uint64N(2)})
	case token.Misc:
		s.stream.Token(s.time, kind, encode.Fields{"flags": pick[uint64](s, 0, 1, 2, 16)})
	case token.ImmedMask:
		s.stream.Token(s.time, kind, encode.Fields{"mask": s.Uint64N(1 << s.slots)})
	default:
		s.stream.Token(s.time, kind, nil)
	}
}

func (s *soup) rdnaStamp() {
	fields := encode.Fields{"value": pick(s, 0, 5, s.Uint64N(1<<36))}
	if s.generation == 10 {
		fields["type"] = s.Uint64N(4)
	} else {
		fields["realtime"], fields["lost"] = s.Uint64N(2), s.Uint64N(8)/7
	}
	s.stream.Token(s.time, token.Stamp, fields)
}
