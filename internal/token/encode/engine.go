package encode

import "github.com/attkit/attkit/internal/token"

// Userdata writes words to the register that carries the profiler's markers.
func (s *Stream) Userdata(time int64, words ...uint32) { s.register(time, token.RegUserdata, words...) }

func (s *Stream) register(time int64, number uint64, words ...uint32) {
	for _, word := range words {
		fields := Fields{"register": number, "value": uint64(word)}
		if s.gfx9() {
			fields["write"], fields["class"], fields["not_engine"] = 1, 3, 1
		}
		s.Token(time, token.Reg, fields)
	}
}

func userdataHeader(opcode, subtype, data uint32) uint32 {
	return opcode | subtype<<token.UserdataSubtype.Low() | data<<token.UserdataData.Low()
}

// EnableMarkers writes the word before which markers do not count.
func (s *Stream) EnableMarkers(time int64) { s.Userdata(time, token.UserdataEnable) }

func (s *Stream) marker(time int64, subtype uint32, payload uint64) {
	s.Userdata(time, userdataHeader(token.OpcodeCodeObject, subtype, 0), uint32(payload))
}

// Load announces a code object that was loaded before the trace began.
func (s *Stream) Load(time int64, id, address, size uint64) {
	s.describe(time, id, address, size, token.CommitBeforeTrace)
}

// LoadNow announces a code object that is loaded at this time.
func (s *Stream) LoadNow(time int64, id, address, size uint64) {
	s.describe(time, id, address, size, 0)
}

// Unload announces that a code object is gone.
func (s *Stream) Unload(time int64, id uint64) { s.describe(time, id, 0, 0, token.CommitUnload) }

func (s *Stream) describe(time int64, id, address, size, flags uint64) {
	s.marker(time, token.MarkerSizeLo, size)
	s.marker(time, token.MarkerSizeHi, size>>32)
	s.marker(time, token.MarkerAddressLo, address)
	s.marker(time, token.MarkerAddressHi, address>>32)
	if id >= 1<<(32-token.CommitIDShift) {
		s.marker(time, token.MarkerIDLo, id)
		s.marker(time, token.MarkerIDHi, id>>32)
		id = 0
	}
	s.marker(time, token.MarkerCommit, id<<token.CommitIDShift|flags)
}

// RealtimeFrequency announces the frequency of the constant-rate clock.
func (s *Stream) RealtimeFrequency(time int64, kHz uint32) {
	s.Userdata(time, userdataHeader(token.OpcodeAgentInfo, token.AgentRealtimeKHz, kHz))
}

// CounterInterval announces the cycles between counter samples.
func (s *Stream) CounterInterval(time int64, cycles uint32) {
	s.Userdata(time, userdataHeader(token.OpcodeAgentInfo, token.AgentCounterInterval, cycles))
}

// Realtime adds a sample of the constant-rate clock. On gfx9 it counts only
// after EnableMarkers.
func (s *Stream) Realtime(time int64, ticks uint64) {
	switch s.format.Generation {
	case 9:
		s.register(time, token.RegUserdataRT, token.OpcodeRealtime, uint32(ticks), uint32(ticks>>32), uint32(ticks))
	case 10:
		s.Token(time, token.Stamp, Fields{"type": token.Gfx10StampRealtime, "value": ticks})
	default:
		s.Token(time, token.Stamp, Fields{"realtime": 1, "value": ticks})
	}
}

// Counters adds a gfx9 counter sample that decodes to the given time.
func (s *Stream) Counters(time int64, cu, bank uint64, values [4]uint64) {
	s.Token(time+4*int64(cu), token.Perf, Fields{
		"cu": cu, "bank": bank, "count0": values[0], "count1": values[1], "count2": values[2], "count3": values[3],
	})
}

// LosePackets adds the hardware's report that it dropped tokens.
func (s *Stream) LosePackets(time int64) {
	switch s.format.Generation {
	case 9:
		s.Token(time, token.Misc, Fields{"kind": token.Gfx9MiscPacketsLost})
	case 10:
		s.Token(time, token.Misc, Fields{"flags": 1})
	default:
		s.Token(time, token.Stamp, Fields{"lost": 1})
	}
}

// A Launch describes a dispatch.
type Launch struct {
	// Address is absolute, and a multiple of 256.
	Address      uint64
	Workgroup    [3]uint32
	Rsrc1, Rsrc2 uint32
	Wave32       bool
}

// Launch starts a dispatch. Waves that start later run its kernel.
func (s *Stream) Launch(time int64, l Launch) {
	write := func(number, value uint64) {
		if s.gfx9() {
			s.Token(time, token.RegCS, Fields{"not_engine": 1, "register": number, "value": value})
		} else {
			s.Token(time, token.Reg, Fields{"compute": 1, "register": number, "value": value})
		}
	}
	write(token.RegProgramLo, l.Address>>8&(1<<32-1))
	write(token.RegProgramHi, l.Address>>40)
	write(token.RegRsrc1, uint64(l.Rsrc1))
	write(token.RegRsrc2, uint64(l.Rsrc2))
	for axis, size := range l.Workgroup {
		write(token.RegThreadsX+uint64(axis), uint64(size))
	}
	switch {
	case s.gfx9():
		write(token.RegInitiator, token.InitiatorLaunch)
	case l.Wave32:
		s.Token(time, token.RegInit, Fields{"type": 2, "value": token.InitiatorLaunch | token.InitiatorWave32})
	default:
		s.Token(time, token.RegInit, Fields{"type": 2, "value": token.InitiatorLaunch})
	}
}
