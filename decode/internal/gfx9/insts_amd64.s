//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "../../../internal/assembly/record_amd64.h"

// The last stage of staged_amd64.go: the plain cases of slot.status,
// slot.immediate and Decoder.inst. Every test for a case that is not plain comes
// before the first store, so that Go can take the token over.
//
// R9 stretch, SI first byte, R11 begin, R10 the phase's table, R13 index from the end
// CX position, AX token, DX lane, BX head of its queue, R15 zero

#define Lane(field)  (stretch_lanes+field)(R9)(DX*2)
#define Queued(n)    (stretch_queued+4*n)(R9)(BX*4)
#define Times(index) stretch_times(R9)(index*2)

#define PHASE_TABLE(phase) \
	ANDL  $3, phase;                \
	IMULL $instTable__size, phase;  \
	LEAQ  ·instTables(SB), R10;     \
	ADDQ  phase, R10

// ISSUED reads the issue at the head of the queue. One more status may precede the
// INST token, unless it is an immediate, which would find the instruction pending.
// DI turns from a position into a time, R8 gets that time in cycles, and BP the kind.
#define ISSUED \
	CMPL    Queued(1), CX;                  \
	JCS     done;                           \
	CMPW    Queued(2), CX;                  \
	JCS     done;                           \
	SHRL    $9, AX;                         \
	MOVQ    instTable_kinds(R10)(AX*8), BP; \
	TESTQ   BP, BP;                         \
	JEQ     done;                           \
	MOVWLZX Times(DI), DI;                  \
	LEAQ    (R11)(DI*4), R8

// LENGTH puts in CX the cycles from the issue to the instruction's end.
#define LENGTH \
	MOVWLZX Times(CX), CX;                       \
	SUBL    DI, CX;                              \
	SUBL    instTable_allowances(R10)(AX*8), CX; \
	CMOVLLT R15, CX;                             \
	LEAL    4(R15)(CX*4), CX

// TRIM ends the last instruction by the time in R8, and steps the phase unless
// another instruction has issued meanwhile.
#define TRIM \
	MOVL    Queued(1), R15;                    \
	SUBL    $const_queuedIssued, R15;          \
	CMPL    R15, CX;                           \
	MOVQ    phase+16(FP), R15;                 \
	SBBQ    $-1, (R15);                        \
	MOVL    (R15), R15;                        \
	PHASE_TABLE(R15);                          \
	MOVQ    Lane(lane_inst), BP;               \
	MOVQ    R8, R15;                           \
	SUBQ    (Previous+Inst_time)(BP), R15;     \
	CMPQ    R15, four;                         \
	CMOVQLT four, R15;                         \
	MOVQ    R15, (Previous+Inst_duration)(BP); \
	CMPQ    R15, (Previous+Inst_stall)(BP);    \
	JGE     2(PC);                             \
	MOVQ    R15, (Previous+Inst_stall)(BP);    \
	ADDQ    (Previous+Inst_time)(BP), R15;     \
	MOVQ    R15, Lane(lane_ready);             \
	MOVQ    instTable_kinds(R10)(AX*8), BP;    \
	XORL    R15, R15

// APPEND adds an instruction and takes its status off the queue.
#define APPEND(time, stall, duration, kind) \
	MOVQ Lane(lane_inst), AX;       \
	MOVQ time, Inst_time(AX);       \
	MOVQ stall, Inst_stall(AX);     \
	MOVQ duration, Inst_duration(AX); \
	MOVQ kind, Inst_code(AX);       \
	ADDQ $32, AX;                   \
	MOVQ AX, Lane(lane_inst);       \
	ADDQ duration, time;            \
	MOVQ time, Lane(lane_ready);    \
	INCL BX;                        \
	MOVL BX, Lane(lane_head)

// INTERRUPT ends the time spent executing, and adds a segment that is not empty.
// It overwrites AX and until.
#define INTERRUPT(until, state, length) \
	MOVQ    Lane(lane_segment), AX;  \
	SUBQ    Lane(lane_since), until; \
	MOVQ    until, (AX);             \
	MOVQ    EXEC, 8(AX);             \
	LEAQ    16(AX), until;           \
	CMOVQNE until, AX;               \
	CMPB    -8(AX), state;           \
	JNE     3(PC);                   \
	ADDQ    length, -16(AX);         \
	JMP     4(PC);                   \
	MOVQ    length, (AX);            \
	MOVQ    state, 8(AX);            \
	ADDQ    $16, AX;                 \
	MOVQ    AX, Lane(lane_segment)

#define UNLESS_OPEN(closedLane) \
	MOVQ Lane(lane_ready), R12; \
	INCQ R12;                   \
	JOS  closedLane

#define four 0(SP)

// func takeInsts(s *stretch, first *byte, phase *uint64, from, to int) int
TEXT ·takeInsts(SB), NOSPLIT, $8-48
	MOVQ s+0(FP), R9
	MOVQ first+8(FP), SI
	MOVQ stretch_begin(R9), R11
	MOVQ phase+16(FP), CX
	MOVL (CX), CX
	PHASE_TABLE(CX)
	MOVQ from+24(FP), R13
	MOVQ $4, four
	XORL R15, R15

	PCALIGN $64

token:
	MOVWLZX stretch_insts(R9)(R13*2), CX
	MOVWLZX (SI)(CX*2), AX
	MOVL    AX, DX
	ANDL    $0x7E0, DX
	MOVL    Lane(lane_head), BX

status:
	MOVL Queued(0), DI
	SUBL $const_queuedIssued, DI
	CMPL DI, CX
	JCC  notIssued
	ISSUED
	CMPQ R8, Lane(lane_ready)
	JLT  overlaps

append:
	LENGTH
	APPEND(R8, R15, CX, BP)

next:
	INCQ R13
	CMPQ R13, to+32(FP)
	JLT  token

done:
	MOVQ R13, ret+40(FP)
	RET

overlaps:
	UNLESS_OPEN(done)
	CMPQ R8, Lane(lane_mark)
	JLT  done
	TRIM
	JMP  append

notIssued:
	UNLESS_OPEN(done)
	MOVL Queued(0), R14
	CMPL R14, CX
	JCS  immediate

	// R12 and R14 get the times of the first and the last refusal.
	MOVWLZX R14, R12

refused:
	MOVL Queued(0), R14
	SUBL $const_queuedRefused, R14
	CMPL R14, CX
	JCC  done
	INCL BX
	MOVL Queued(0), DI
	SUBL $const_queuedIssued, DI
	CMPL DI, CX
	JCC  refused

	ISSUED
	MOVWLZX Times(R12), R12
	MOVWLZX Times(R14), R14
	LEAQ    (R11)(R12*4), R12
	LEAQ    (R11)(R14*4), R14
	CMPQ    R12, Lane(lane_mark)
	JLT     done
	CMPQ    R8, R14
	JLE     done
	CMPQ    R8, Lane(lane_ready)
	JGE     stalled
	TRIM

stalled:
	LENGTH
	MOVQ    R8, DI
	SUBQ    R12, DI
	INTERRUPT(R12, STALL, DI)
	MOVQ    R8, Lane(lane_since)
	CMPQ    R14, Lane(lane_ready)
	CMOVQLT Lane(lane_ready), R14
	SUBQ    R14, R8
	LEAQ    (R8)(CX*1), CX
	CMOVQLT R15, R8
	CMPQ    CX, four
	CMOVQLT four, CX
	APPEND(R14, R8, CX, BP)
	JMP     next

immediate:
	// R12 gets the start, R8 the end, and DI the length.
	MOVWLZX Times(R14), R8
	LEAQ    (R11)(R8*4), R8
	MOVQ    Lane(lane_ready), R12
	CMPQ    R12, Lane(lane_message)
	CMOVQLT Lane(lane_message), R12
	CMPQ    R12, R8
	JGT     done
	ADDQ    $4, R8
	MOVQ    R8, DI
	SUBQ    R12, DI
	MOVQ    Lane(lane_mark), R14
	CMPQ    R14, R12
	CMOVQLT R12, R14
	MOVQ    AX, BP
	INTERRUPT(R14, WAIT, DI)
	MOVQ    R8, Lane(lane_since)
	MOVQ    R8, Lane(lane_mark)
	MOVQ    IMMED, R8
	SHLQ    $32, R8
	APPEND(R12, DI, DI, R8)
	MOVQ    BP, AX
	JMP     status
