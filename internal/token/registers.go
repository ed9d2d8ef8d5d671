package token

// The compute registers that describe a dispatch, in every generation.
const (
	RegInitiator  = 0x00
	RegThreadsX   = 0x07
	RegThreadsY   = 0x08
	RegThreadsZ   = 0x09
	RegProgramLo  = 0x0C
	RegProgramHi  = 0x0D
	RegPacketLo   = 0x0E
	RegPacketHi   = 0x0F
	RegRsrc1      = 0x12
	RegRsrc2      = 0x13
	RegRsrc3      = 0x2D
	RegNowhere    = 0x7F
	RegUserdata   = 0xC342 // carries the profiler's markers
	RegUserdataRT = 0xC343 // carries realtime samples on gfx9
)

// The bits of the dispatch initiator.
const (
	InitiatorLaunch           = 1 << 0
	InitiatorInvalidateScalar = 1 << 10
	InitiatorInvalidateVector = 1 << 11
	InitiatorRestore          = 1 << 14
	InitiatorWave32           = 1 << 15
)

// The profiler's protocol on the userdata register: after the enable word,
// each word is a header or the payload that a header announced.
const (
	UserdataEnable = 0x434F5200

	UserdataOpcode  Field = 0<<8 | 8
	UserdataSubtype Field = 8<<8 | 4
	UserdataData    Field = 12<<8 | 20

	OpcodeCodeObject = 4
	OpcodeRealtime   = 5
	OpcodeAgentInfo  = 6

	MarkerCommit    = 0
	MarkerSizeLo    = 1
	MarkerAddressLo = 2
	MarkerAddressHi = 3
	MarkerSizeHi    = 4
	MarkerIDLo      = 5
	MarkerIDHi      = 6
	MarkerNoPayload = 7

	CommitUnload      = 1 << 0
	CommitBeforeTrace = 1 << 1
	CommitIDShift     = 2

	AgentRealtimeKHz     = 0
	AgentCounterInterval = 1
)
