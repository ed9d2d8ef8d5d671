// How assembly finds its way around a Wave, which it holds in DI.
// common_amd64.go does not compile unless these offsets are true.

#define Wave_insts     0(DI)
#define Wave_instsLen  8(DI)
#define Wave_instsCap  16(DI)
#define Wave_states    24(DI)
#define Wave_statesLen 32(DI)
#define Wave_statesCap 40(DI)
#define Wave_since     48(DI)
#define Wave_mark      56(DI)
#define Wave_state     64(DI)

// NEXT_INST points reg past the wave's last instruction, if there is room for
// one more.
#define NEXT_INST(reg, full) \
	MOVQ Wave_instsLen, reg; \
	CMPQ reg, Wave_instsCap; \
	JCC  full;               \
	SHLQ $5, reg;            \
	ADDQ Wave_insts, reg

// NEXT_SEGMENT points reg past the wave's last segment, if it has one and there
// is room for two more.
#define NEXT_SEGMENT(reg, full) \
	MOVQ  Wave_statesLen, reg; \
	TESTQ reg, reg;            \
	JEQ   full;                \
	INCQ  reg;                 \
	CMPQ  reg, Wave_statesCap; \
	JCC   full;                \
	DECQ  reg;                 \
	SHLQ  $4, reg;             \
	ADDQ  Wave_states, reg

// EXTEND is Track.extend. It keeps next, from NEXT_SEGMENT, past the last segment.
#define EXTEND(next, state, length) \
	CMPB  -8(next), state;   \
	JNE   3(PC);             \
	ADDQ  length, -16(next); \
	JMP   7(PC);             \
	TESTQ length, length;    \
	JEQ   5(PC);             \
	MOVQ  length, (next);    \
	MOVB  state, 8(next);    \
	ADDQ  $16, next;         \
	INCQ  Wave_statesLen

// CLOSE_SEGMENT ends the open segment at a time. It overwrites its last two registers.
#define CLOSE_SEGMENT(next, time, state, length) \
	MOVBLZX Wave_state, state;  \
	MOVQ    time, length;       \
	SUBQ    Wave_since, length; \
	MOVQ    time, Wave_since;   \
	EXTEND(next, state, length)
