//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "../../../internal/assembly/record_amd64.h"
#include "wave_amd64.h"

// This is common in common.go, with the plain cases of slot.issue,
// slot.immediate and Decoder.ready. Every test for a case that is not plain comes
// before the first store, so that Go can take the token over.
//
// R9 decoder, SI window, BX position in bits, R13 limit, AX token, DI wave,
// R8 the clock before the token, R10 the token's time

#define Slot_wave    (Decoder_slots+slot_wave)(R9)(DX*1)
#define Slot_running (Decoder_slots+slot_running)(R9)(DX*1)
#define Slot_cutAt   (Decoder_slots+slot_cutAt)(R9)(DX*1)
#define LateReady    (Decoder_layout+layout_lateReady)(R9)
#define InstField(f) (Decoder_layout+f)(R9)

#define LOAD(position, word) \
	MOVL  position, CX;     \
	SHRL  $3, CX;           \
	MOVQ  (SI)(CX*1), word; \
	MOVL  position, CX;     \
	ANDL  $4, CX;           \
	SHRXQ CX, word, word

#define UNLESS_PREFIX(value, mask, other) \
	LEAL  -value(AX), CX; \
	TESTB $mask, CL;      \
	JNE   other

#define TIME_WITH_DELTA(low, mask) \
	RORXL $low, AX, R10; \
	ANDL  $mask, R10;    \
	ADDQ  R8, R10

// RUNNING finds the wave of the slot in DX, if this time is not before its mark.
#define RUNNING \
	MOVQ  Slot_running, DI; \
	TESTQ DI, DI;           \
	JEQ   done;             \
	CMPQ  R10, Wave_mark;   \
	JLT   done

#define RAISE_CUT(time) \
	CMPQ    time, Slot_cutAt; \
	CMOVQLT Slot_cutAt, time; \
	MOVQ    time, Slot_cutAt

// ISSUE is slot.issue, for the cycles in R11.
#define ISSUE(category, executing, timed) \
	RUNNING;                         \
	NEXT_INST(R14, done);            \
	CMPB Wave_state, EXEC;           \
	JEQ  executing;                  \
	CMPB Wave_state, STALL;          \
	JNE  done;                       \
	NEXT_SEGMENT(R15, done);         \
	MOVQ R10, CX;                    \
	SUBQ Wave_since, CX;             \
	EXTEND(R15, STALL, CX);          \
	MOVQ R10, Wave_since;            \
	MOVB EXEC, Wave_state;           \
	MOVQ Wave_mark, R15;             \
	MOVQ R10, CX;                    \
	SUBQ R15, CX;                    \
	MOVQ R15, Inst_time(R14);        \
	MOVQ CX, Inst_stall(R14);        \
	ADDQ R11, CX;                    \
	MOVQ CX, Inst_duration(R14);     \
	JMP  timed;                      \
executing:                           \
	MOVQ R10, Inst_time(R14);        \
	MOVQ $0, Inst_stall(R14);        \
	MOVQ R11, Inst_duration(R14);    \
timed:                               \
	MOVB category, Inst_category(R14); \
	INCQ Wave_instsLen;              \
	MOVQ R10, Wave_mark;             \
	LEAQ const_cutMargin(R10)(R11*1), CX; \
	RAISE_CUT(CX)

// FINISH moves past a token, and past the padding and EXEC token that usually
// follow. Each kind of token has a copy, so that its branches predict better.
#define FINISH(bits) \
	MOVQ  R10, R8;          \
	ADDL  $bits, BX;        \
	SHRQ  $bits, AX;        \
	TESTB $15, AL;          \
	JNE   3(PC);            \
	ADDL  $4, BX;           \
	SHRL  $4, AX;           \
	UNLESS_PREFIX(14, 14, next); \
	SHRL  $4, AX;           \
	ANDL  $3, AX;           \
	ADDQ  AX, R8;           \
	ADDL  $8, BX;           \
	JMP   next

// func commonAssembly(d *Decoder, limit int)
TEXT ·commonAssembly(SB), NOSPLIT, $8-16
	MOVQ d+0(FP), R9
	MOVQ Decoder_window(R9), SI
	MOVQ (Decoder_scanner+Scanner_Nibble)(R9), BX
	MOVQ (Decoder_scanner+Scanner_Now)(R9), R8
	MOVQ limit+8(FP), R13
	SHLQ $2, BX
	SHLQ $2, R13

next:
	CMPQ BX, R13
	JGE  done
	LOAD(BX, AX)

	UNLESS_PREFIX(3, 7, notVALU)
	TIME_WITH_DELTA(3, 7)
	RORXL $2, AX, DX
	ANDL  $(31<<5), DX
	RORXL $6, AX, R11
	ANDL  $1, R11
	INCL  R11
	ISSUE(VALU, valuExecuting, valuTimed)
	FINISH(12)

notVALU:
	UNLESS_PREFIX(14, 14, notExec)
	TIME_WITH_DELTA(4, 3)
	FINISH(8)

notExec:
	UNLESS_PREFIX(2, 7, notInst)
	PEXTL   InstField(layout_instDelta+bitField_mask), AX, R10
	ADDQ    R8, R10
	PEXTL   InstField(layout_instOp+bitField_mask), AX, R12
	CMPB    (Decoder_ops+op_effect)(R9)(R12*8), $const_issues
	JNE     otherSIMD
	PEXTL   InstField(layout_instSlot+bitField_mask), AX, DX
	SHLL    $5, DX
	PEXTL   InstField(layout_instWide+bitField_mask), AX, CX
	SHLXL   CX, (Decoder_ops+op_cycles)(R9)(R12*8), R11
	MOVBLZX (Decoder_ops+op_category)(R9)(R12*8), R12
	ISSUE(R12, instExecuting, instTimed)
	FINISH(20)

otherSIMD:
	CMPB    (Decoder_ops+op_effect)(R9)(R12*8), $const_otherSIMD
	JNE     done
	MOVQ    Decoder_Core(R9), DI
	MOVQ    (const_otherSIMDList+8)(DI), R14
	CMPQ    R14, (const_otherSIMDList+16)(DI)
	JCC     done
	INCQ    (const_otherSIMDList+8)(DI)
	IMULQ   $const_otherSIMDSize, R14
	ADDQ    const_otherSIMDList(DI), R14
	MOVQ    R10, const_otherSIMDTime(R14)
	MOVL    (Decoder_ops+op_cycles)(R9)(R12*8), CX
	MOVQ    CX, const_otherSIMDDuration(R14)
	MOVBLZX const_tracedSA(DI), CX
	MOVB    CX, const_otherSIMDSA(R14)
	MOVBLZX const_tracedCU(DI), CX
	MOVB    CX, const_otherSIMDCU(R14)
	MOVBLZX (Decoder_ops+op_category)(R9)(R12*8), CX
	MOVB    CX, const_otherSIMDCategory(R14)
	FINISH(20)

notInst:
	UNLESS_PREFIX(20, 31, notReady)
	TIME_WITH_DELTA(5, 7)
	LEAL  24(BX), CX
	SHRL  $2, CX
	CMPQ  CX, Decoder_readyTaken(R9)
	JLE   readyDone
	RORXL $8, AX, R12
	ANDL  $0xFFFF, R12
	JEQ   readyDone

	// Taking a READY twice changes nothing, so Go can start the mask over.
ready:
	TZCNTL R12, DX
	SHLL   $5, DX
	MOVQ   Slot_wave, DI
	TESTQ  DI, DI
	JEQ    readySlotDone
	NEXT_SEGMENT(R15, done)
	MOVBLZX LateReady, CX
	MOVQ    R10, R11
	SUBQ    CX, R11
	CMPQ    R11, Wave_mark
	JLT     readyAfterIssue
	MOVQ    R11, Wave_mark
	CMPB    Wave_state, STALL
	JEQ     readySlotDone
	CLOSE_SEGMENT(R15, R11, CX, R14)
	MOVB    STALL, Wave_state
	JMP     readySlotDone

readyAfterIssue:
	// This is stallBeforeIssue, where the last instruction alone issued in this cycle.
	CMPQ R10, Wave_mark
	JNE  done
	MOVQ Wave_instsLen, R14
	CMPQ R14, $2
	JLT  done
	SHLQ $5, R14
	ADDQ Wave_insts, R14
	MOVQ (2*Previous+Inst_time)(R14), CX
	ADDQ (2*Previous+Inst_stall)(R14), CX
	CMPQ CX, R10
	JGE  done
	MOVQ (Previous+Inst_time)(R14), CX
	MOVQ (Previous+Inst_stall)(R14), DX
	ADDQ DX, CX
	CMPQ CX, R10
	JNE  done
	CMPB Wave_state, EXEC
	JNE  done
	TESTQ DX, DX
	JNE   retime
	MOVQ  R11, CX
	SUBQ  Wave_since, CX
	JLT   done
	EXTEND(R15, EXEC, CX)
	MOVL  $1, CX
	EXTEND(R15, STALL, CX)
	MOVQ  R10, Wave_since

retime:
	DECQ DX
	SUBQ DX, (Previous+Inst_duration)(R14)
	MOVQ R11, (Previous+Inst_time)(R14)
	MOVQ $1, (Previous+Inst_stall)(R14)

readySlotDone:
	BLSRL R12, R12
	JNE   ready

readyDone:
	FINISH(24)

notReady:
	UNLESS_PREFIX(13, 15, notImmed)
	TIME_WITH_DELTA(4, 7)
	CMPB LateReady, $0
	JEQ  immediate

	// Go takes it if a READY follows in this cycle. The window's end is Go's too.
	LEAL 12(BX), R12

lookAhead:
	CMPQ    R12, R13
	JGE     done
	LOAD(R12, R14)
	MOVBLZX R14, CX
	TESTW   R14, (Decoder_layout+layout_shapes+shape_newCycle)(R9)(CX*4)
	JNE     immediate
	MOVWLZX (Decoder_layout+layout_shapes+shape_passableBits)(R9)(CX*4), CX
	TESTL   CX, CX
	JEQ     done
	ADDL    CX, R12
	LEAL    (4*const_readyReach)(BX), CX
	CMPL    R12, CX
	JLT     lookAhead
	JMP     done

immediate:
	RORXL $2, AX, DX
	ANDL  $(31<<5), DX
	RUNNING
	NEXT_INST(R14, done)
	CMPQ  R14, Wave_insts
	JEQ   done
	NEXT_SEGMENT(R15, done)
	MOVQ    (Previous+Inst_time)(R14), R11
	ADDQ    (Previous+Inst_duration)(R14), R11
	CMPQ    R11, R10
	CMOVQGT R10, R11
	MOVQ    R10, CX
	SUBQ    R11, CX
	MOVQ    R11, Inst_time(R14)
	MOVQ    CX, Inst_stall(R14)
	INCQ    CX
	MOVQ    CX, Inst_duration(R14)
	MOVB    IMMED, Inst_category(R14)
	INCQ    Wave_instsLen

	CMPQ    R11, Wave_mark
	CMOVQLT Wave_mark, R11
	CLOSE_SEGMENT(R15, R11, CX, R14)
	LEAQ    1(R10), CX
	MOVQ    CX, Wave_since
	MOVQ    CX, Wave_mark
	MOVB    EXEC, Wave_state
	SUBQ    R11, CX
	EXTEND(R15, WAIT, CX)
	LEAQ    (1+const_cutMargin)(R10), CX
	RAISE_CUT(CX)
	FINISH(12)

notImmed:
	UNLESS_PREFIX(8, 15, notTime)
	TIME_WITH_DELTA(4, 15)
	ADDQ $4, R10
	FINISH(8)

notTime:
	// Go takes the registers that matter: the low numbers, and userdata.
	UNLESS_PREFIX(9, 15, notReg)
	TIME_WITH_DELTA(4, 7)
	SHRL $16, AX
	CMPL AX, $const_lastKeptRegister
	JLS  done
	CMPL AX, $const_userdataRegister
	JEQ  done
	MOVQ R10, R8
	ADDL $64, BX
	JMP  next

notReg:
	UNLESS_PREFIX(81, 127, notMisc)
	MOVL  Decoder_ignoredFlags(R9), DX
	RORXL $16, AX, CX
	ANDNL CX, DX, CX
	TESTB CL, CL
	JNE   done
	TIME_WITH_DELTA(7, 511)
	FINISH(24)

notMisc:
	// Go skips long padding faster.
	TESTB $15, AL
	JNE   done
	TESTL AX, AX
	JEQ   done
	ADDL  $4, BX
	JMP   next

done:
	SHRQ $2, BX
	MOVQ BX, (Decoder_scanner+Scanner_Nibble)(R9)
	MOVQ R8, (Decoder_scanner+Scanner_Now)(R9)
	RET
