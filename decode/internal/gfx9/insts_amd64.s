//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "record_amd64.h"

// The last stage of staged.go: the plain cases of slot.status,
// slot.immediate and Decoder.inst. Every test for a case that is not plain comes
// before the first store, so that Go can take the token over.
//
// R9 stretch, SI first byte, R11 begin, R10 the phase's table, R13 index, R15 zero
// CX position, AX token, DX 8 times its slot, DI the key of its first status, BX the link to the next

#define queued_key   4 // the high half of a queued
#define Slot(field)  (stretch_fastSlots+field)(R9)(DX*8)
#define First(field) (stretch_firsts+field)(R9)(DX*1)
#define Following    stretch_queued(R9)(BX*8)
#define FollowingKey (stretch_queued+queued_key)(R9)(BX*8)
#define Times(index) stretch_times(R9)(index*2)
#define four         0(SP)
#define FirstRefusal 8(SP)
#define LastRefusal  16(SP)
#define Ahead        24(SP)

#define PHASE_TABLE(phase) \
	ANDL  $3, phase;               \
	IMULL $instTable__size, phase; \
	LEAQ  ·instTables(SB), R10;    \
	ADDQ  phase, R10

// ISSUED reads the issue whose position is in DI. One more status may precede the
// INST token, unless it is an immediate, which would find the instruction pending.
// DI turns into a time, R8 gets that time in cycles, and BP the kind.
#define ISSUED \
	CMPL    FollowingKey, CX;                          \
	JCS     done;                                      \
	MOVL    Following, BP;                             \
	CMPW    (stretch_queued+queued_key)(R9)(BP*8), CX; \
	JCS     done;                                      \
	SHRL    $9, AX;                                    \
	MOVQ    instTable_kinds(R10)(AX*8), BP;            \
	TESTQ   BP, BP;                                    \
	JEQ     done;                                      \
	MOVWLZX Times(DI), DI;                             \
	LEAQ    (R11)(DI*4), R8

// LENGTH puts in CX the cycles from the issue to the instruction's end.
#define LENGTH \
	MOVWLZX Times(CX), CX;                       \
	SUBL    DI, CX;                              \
	SUBL    instTable_allowances(R10)(AX*8), CX; \
	CMOVLLT R15, CX;                             \
	LEAL    4(R15)(CX*4), CX

// TRIM ends the last instruction by the time in R8.
#define TRIM \
	MOVQ    R8, R15;                            \
	SUBQ    (Previous+Inst_time)(R14), R15;     \
	CMPQ    R15, four;                          \
	CMOVQLT four, R15;                          \
	MOVQ    R15, (Previous+Inst_duration)(R14); \
	CMPQ    R15, (Previous+Inst_stall)(R14);    \
	JGE     2(PC);                              \
	MOVQ    R15, (Previous+Inst_stall)(R14);    \
	ADDQ    (Previous+Inst_time)(R14), R15;     \
	MOVQ    R15, Slot(fastSlot_ready);          \
	XORL    R15, R15

// OVERLAP trims, and steps the phase unless another instruction has issued meanwhile.
#define OVERLAP \
	MOVL FollowingKey, R15;        \
	SUBL $const_queuedIssued, R15; \
	CMPL R15, CX;                  \
	MOVQ phase+16(FP), R15;        \
	SBBQ $-1, (R15);               \
	MOVL (R15), R15;               \
	PHASE_TABLE(R15);              \
	TRIM

// APPEND writes an instruction at R14 and takes its status off the queue.
#define APPEND(time, stall, duration, kind) \
	MOVQ time, Inst_time(R14);         \
	MOVQ stall, Inst_stall(R14);       \
	MOVQ duration, Inst_duration(R14); \
	MOVQ kind, Inst_code(R14);         \
	ADDQ $Next, R14;                   \
	MOVQ R14, Slot(fastSlot_inst);     \
	ADDQ duration, time;               \
	MOVQ time, Slot(fastSlot_ready);   \
	MOVQ Following, BX;                \
	MOVQ BX, First(0)

// INTERRUPT ends the time spent executing, and adds a segment that is not empty.
// It overwrites until and next.
#define INTERRUPT(until, state, length, next) \
	MOVQ    Slot(fastSlot_segment), next; \
	SUBQ    Slot(fastSlot_since), until;  \
	MOVQ    until, (next);                \
	MOVQ    EXEC, 8(next);                \
	LEAQ    16(next), until;              \
	CMOVQNE until, next;                  \
	CMPB    -8(next), state;              \
	JNE     3(PC);                        \
	ADDQ    length, -16(next);            \
	JMP     4(PC);                        \
	MOVQ    length, (next);               \
	MOVQ    state, 8(next);               \
	ADDQ    $16, next;                    \
	MOVQ    next, Slot(fastSlot_segment)

// func takeInstsAssembly(s *stretch, first *byte, phase *uint64, from int, barrier uint16) int
TEXT ·takeInstsAssembly(SB), NOSPLIT, $32-48
	MOVQ s+0(FP), R9
	MOVQ first+8(FP), SI
	MOVQ stretch_begin(R9), R11
	MOVQ phase+16(FP), CX
	MOVL (CX), CX
	PHASE_TABLE(CX)
	MOVQ from+24(FP), R13
	MOVQ $4, four
	XORL R15, R15

	MOVWLZX stretch_insts(R9)(R13*2), CX
	MOVWLZX (SI)(CX*2), AX
	MOVQ    AX, Ahead
	PCALIGN $64

token:
	MOVQ    Ahead, AX
	MOVWLZX (stretch_insts+2)(R9)(R13*2), DX
	MOVWLZX (SI)(DX*2), DX
	MOVQ    DX, Ahead
	RORXL   $2, AX, DX
	ANDL    $(63*8), DX

status:
	MOVL First(queued_key), DI
	MOVL First(0), BX
	MOVQ Slot(fastSlot_inst), R14
	CMPQ R14, Slot(fastSlot_instLimit)
	JCC  done
	SUBL $const_queuedIssued, DI
	CMPL DI, CX
	JCC  notIssued
	ISSUED
	CMPQ R8, Slot(fastSlot_ready)
	JLT  overlaps

append:
	LENGTH
	APPEND(R8, R15, CX, BP)

next:
	INCQ    R13
	MOVWLZX stretch_insts(R9)(R13*2), CX
	CMPW    CX, barrier+32(FP)
	JCS     token

done:
	MOVQ R13, ret+40(FP)
	RET

overlaps:
	CMPQ R8, Slot(fastSlot_mark)
	JLT  done
	OVERLAP
	JMP  append

notIssued:
	MOVQ Slot(fastSlot_segment), R12
	CMPQ R12, Slot(fastSlot_segmentLimit)
	JCC  done
	ADDL $const_queuedIssued, DI
	CMPL DI, CX
	JCS  immediate

	// R12 gets the position of the last refusal, and then the time of the first.
	MOVW DI, FirstRefusal

refused:
	MOVL DI, R12
	SUBL $const_queuedRefused, R12
	CMPL R12, CX
	JCC  done
	MOVL FollowingKey, DI
	MOVL Following, BX
	LEAL -const_queuedIssued(DI), R8
	CMPL R8, CX
	JCC  refused
	MOVL R8, DI

	ISSUED
	MOVWLZX Times(R12), R12
	CMPL    DI, R12
	JLS     done
	LEAQ    (R11)(R12*4), R12
	MOVQ    R12, LastRefusal
	MOVWLZX FirstRefusal, R12
	MOVWLZX Times(R12), R12
	LEAQ    (R11)(R12*4), R12
	CMPQ    R12, Slot(fastSlot_mark)
	JLT     done
	CMPQ    R8, Slot(fastSlot_ready)
	JGE     stalled
	OVERLAP

stalled:
	LENGTH
	MOVQ    R8, DI
	SUBQ    R12, DI
	INTERRUPT(R12, STALL, DI, AX)
	MOVQ    R8, Slot(fastSlot_since)
	MOVQ    LastRefusal, R12
	CMPQ    R12, Slot(fastSlot_ready)
	CMOVQLT Slot(fastSlot_ready), R12
	SUBQ    R12, R8
	ADDQ    R8, CX
	APPEND(R12, R8, CX, BP)
	JMP     next

immediate:
	// R12 gets the start, R8 the end, and DI the length.
	MOVWLZX Times(DI), R8
	LEAQ    (R11)(R8*4), R8
	MOVQ    Slot(fastSlot_ready), R12
	CMPQ    R12, Slot(fastSlot_message)
	CMOVQLT Slot(fastSlot_message), R12
	CMPQ    R12, R8
	JLE     waited
	CMPQ    R8, Slot(fastSlot_message)
	JLT     done
	TRIM
	MOVQ    R8, R12

waited:
	ADDQ    $4, R8
	MOVQ    R8, DI
	SUBQ    R12, DI
	MOVQ    Slot(fastSlot_mark), BP
	CMPQ    BP, R12
	CMOVQLT R12, BP
	INTERRUPT(BP, WAIT, DI, R15)
	XORL    R15, R15
	MOVQ    R8, Slot(fastSlot_since)
	MOVQ    R8, Slot(fastSlot_mark)
	MOVQ    IMMED, R8
	SHLQ    $32, R8
	APPEND(R12, DI, DI, R8)
	JMP     status
