//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "record_amd64.h"
#include "wave_amd64.h"

// This is common in common.go, with the plain cases of slot.issue,
// slot.immediate and Decoder.ready. Every test for a case that is not plain comes
// before the first store, so that Go can take the token over.
//
// R9 decoder, SI window, BX position in bits, AX token, R8 its time, DX 32 times its
// slot, DI wave, BP trailers. On entering a route, CX has the token's first byte.

#define Three   R13
#define NotFour R11
#define End     0(SP)

#define Slot_wave    (Decoder_slots+slot_wave)(R9)(DX*1)
#define Slot_running (Decoder_slots+slot_running)(R9)(DX*1)
#define Slot_cutAt   (Decoder_slots+slot_cutAt)(R9)(DX*1)
#define Layout(f)    (Decoder_layout+f)(R9)
#define Op(f)        (Decoder_ops+f)(R9)(R12*8)
#define Opening(f)   (Decoder_layout+layout_openings+f)(R9)(CX*4)
#define Delta        (Decoder_layout+layout_deltas)(R9)(CX*8)
#define Shape(f, byte) (Decoder_layout+layout_shapes+f)(R9)(byte*4)

// LOAD gets at least 60 bits.
#define LOAD(position, word) \
	SHRXL Three, position, CX;   \
	MOVQ  (SI)(CX*1), word;      \
	ANDNL position, NotFour, CX; \
	SHRXQ CX, word, word

// BEGIN starts on the token in AX.
#define BEGIN \
	CMPQ    BX, End;                               \
	JGE     stop;                                  \
	MOVBLZX AL, CX;                                \
	ADDQ    Delta, R8;                             \
	LEAL    -const_valuPrefix(AX), DX; \
	TESTB   $7, DL; \
	JEQ     valu;                                  \
	JMP     route

// FINISH moves past a token and its trailer, which leaves at least 48 bits in AX.
// The load does not wait for the table. Each kind of token has a copy, so that its
// branches predict better.
#define FINISH(bits) \
	ADDL    $bits, BX;                  \
	LOAD(BX, R14);                      \
	SHRQ    $bits, AX;                  \
	ANDL    $0xFFF, AX;                 \
	MOVBLZX trailer_bits(BP)(AX*2), CX; \
	MOVBLZX trailer_delta(BP)(AX*2), DX; \
	SHRXQ   CX, R14, AX;                \
	ADDL    CX, BX;                     \
	ADDQ    DX, R8;                     \
	BEGIN

// RUNNING finds the wave of the slot in DX, if this time is not before its mark,
// and points R14 past its last instruction.
#define RUNNING \
	MOVQ  Slot_running, DI; \
	TESTQ DI, DI;           \
	JEQ   done;             \
	CMPQ  R8, Wave_mark;    \
	JLT   done;             \
	NEXT_INST(R14, done)

#define RAISE_CUT(time) \
	CMPQ    time, Slot_cutAt; \
	CMOVQLT Slot_cutAt, time; \
	MOVQ    time, Slot_cutAt

// UNSTALLED and AFTER_STALL time an issue of the cycles in R10.
#define UNSTALLED \
	MOVQ R8, Inst_time(R14);  \
	MOVQ $0, Inst_stall(R14); \
	MOVQ R10, Inst_duration(R14)

#define AFTER_STALL \
	CMPB Wave_state, STALL;   \
	JNE  done;                \
	NEXT_SEGMENT(R15, done);  \
	MOVQ R8, CX;              \
	SUBQ Wave_since, CX;      \
	EXTEND(R15, STALL, CX);   \
	MOVQ R8, Wave_since;      \
	MOVB EXEC, Wave_state;    \
	MOVQ Wave_mark, R15;      \
	MOVQ R8, CX;              \
	SUBQ R15, CX;             \
	MOVQ R15, Inst_time(R14); \
	MOVQ CX, Inst_stall(R14); \
	ADDQ R10, CX;             \
	MOVQ CX, Inst_duration(R14)

#define ISSUED(category) \
	MOVB category, Inst_category(R14); \
	INCQ Wave_instsLen;                \
	MOVQ R8, Wave_mark

// NEXT_RECORD points R14 at a new record in a list of the batch.
#define NEXT_RECORD(list, size) \
	MOVQ  Decoder_Core(R9), DI;  \
	MOVQ  (list+8)(DI), R14;     \
	CMPQ  R14, (list+16)(DI);    \
	JCC   done;                  \
	INCQ  (list+8)(DI);          \
	IMULQ $size, R14;            \
	ADDQ  list(DI), R14

// func commonAssembly(d *Decoder, limit int)
TEXT ·commonAssembly(SB), NOSPLIT, $8-16
	MOVQ d+0(FP), R9
	MOVQ Decoder_window(R9), SI
	MOVQ (Decoder_scanner+scanner_Nibble)(R9), BX
	MOVQ (Decoder_scanner+scanner_Now)(R9), R8
	MOVQ limit+8(FP), R13
	SHLQ $2, BX
	SHLQ $2, R13
	MOVQ R13, End
	MOVL $3, Three
	MOVL $~4, NotFour
	LEAQ ·trailers(SB), BP

load:
	LOAD(BX, AX)
	BEGIN

	PCALIGN $64

valu:
	// slot.updateCut makes up for the cut time, which is not raised here.
	RORXL   $2, AX, DX
	ANDL    $(31<<5), DX
	MOVBLZX Opening(opening_length), R10
	RUNNING
	CMPB    Wave_state, EXEC
	JNE     valuAfterStall
	UNSTALLED
	ISSUED(VALU)
	FINISH(12)

valuAfterStall:
	AFTER_STALL
	ISSUED(VALU)
	FINISH(12)

route:
	MOVBLZX Opening(opening_route), DX
	CMPL    DX, $const_toInst
	JEQ     inst
	CMPL    DX, $const_toTrailer
	JEQ     trailer
	CMPL    DX, $const_toReady
	JEQ     ready
	CMPL    DX, $const_toImmed
	JEQ     immed
	CMPL    DX, $const_toMisc
	JEQ     misc
	CMPL    DX, $const_toReg
	JEQ     register
	CMPL    DX, $const_toStamp
	JEQ     stamp
	CMPL    DX, $const_toPadding
	JEQ     padding
	CMPL    DX, $const_toPass
	JEQ     pass

done:
	// Go adds the token's delta itself.
	MOVBLZX AL, CX
	SUBQ    Delta, R8

stop:
	SHRQ $2, BX
	MOVQ BX, (Decoder_scanner+scanner_Nibble)(R9)
	MOVQ R8, (Decoder_scanner+scanner_Now)(R9)
	RET

inst:
	PEXTL   Layout(layout_instOp+bitField_mask), AX, R12
	CMPB    Op(op_effect), $const_issues
	JNE     otherSIMD
	PEXTL   Layout(layout_instSlot+bitField_mask), AX, DX
	SHLL    $5, DX
	MOVBLZX Opening(opening_length), R10
	IMULL   Op(op_cycles), R10
	RUNNING
	CMPB    Wave_state, EXEC
	JNE     instAfterStall
	UNSTALLED

instTimed:
	MOVBLZX Op(op_category), CX
	ISSUED(CX)
	LEAQ    const_cutMargin(R8)(R10*1), CX
	RAISE_CUT(CX)
	FINISH(20)

instAfterStall:
	AFTER_STALL
	JMP instTimed

otherSIMD:
	CMPB    Op(op_effect), $const_otherSIMD
	JNE     done
	NEXT_RECORD(const_otherSIMDList, const_otherSIMDSize)
	MOVQ    R8, const_otherSIMDTime(R14)
	MOVL    Op(op_cycles), CX
	MOVQ    CX, const_otherSIMDDuration(R14)
	MOVBLZX const_tracedSA(DI), CX
	MOVB    CX, const_otherSIMDSA(R14)
	MOVBLZX const_tracedCU(DI), CX
	MOVB    CX, const_otherSIMDCU(R14)
	MOVBLZX Op(op_category), CX
	MOVB    CX, const_otherSIMDCategory(R14)
	FINISH(20)

trailer:
	FINISH(8)

ready:
	LEAL  24(BX), CX
	SHRL  $2, CX
	CMPQ  CX, Decoder_readyTaken(R9)
	JLE   readyDone
	RORXL $8, AX, R12
	ANDL  $0xFFFF, R12
	JEQ   readyDone

	// Taking a READY twice changes nothing, so Go can start the mask over.
readySlot:
	TZCNTL R12, DX
	SHLL   $5, DX
	MOVQ   Slot_wave, DI
	TESTQ  DI, DI
	JEQ    readySlotDone
	NEXT_SEGMENT(R15, done)
	MOVBLZX Layout(layout_lateReady), CX
	MOVQ    R8, R10
	SUBQ    CX, R10
	CMPQ    R10, Wave_mark
	JLT     readyAfterIssue
	MOVQ    R10, Wave_mark
	CMPB    Wave_state, STALL
	JEQ     readySlotDone
	CLOSE_SEGMENT(R15, R10, CX, R14)
	MOVB    STALL, Wave_state
	JMP     readySlotDone

readyAfterIssue:
	// This is stallBeforeIssue, where the last instruction alone issued in this cycle.
	CMPQ R8, Wave_mark
	JNE  done
	MOVQ Wave_instsLen, R14
	CMPQ R14, $2
	JLT  done
	SHLQ $5, R14
	ADDQ Wave_insts, R14
	MOVQ (2*Previous+Inst_time)(R14), CX
	ADDQ (2*Previous+Inst_stall)(R14), CX
	CMPQ CX, R8
	JGE  done
	MOVQ (Previous+Inst_time)(R14), CX
	MOVQ (Previous+Inst_stall)(R14), DX
	ADDQ DX, CX
	CMPQ CX, R8
	JNE  done
	CMPB Wave_state, EXEC
	JNE  done
	TESTQ DX, DX
	JNE   retime
	MOVQ  R10, CX
	SUBQ  Wave_since, CX
	JLT   done
	EXTEND(R15, EXEC, CX)
	MOVL  $1, CX
	EXTEND(R15, STALL, CX)
	MOVQ  R8, Wave_since

retime:
	DECQ DX
	SUBQ DX, (Previous+Inst_duration)(R14)
	MOVQ R10, (Previous+Inst_time)(R14)
	MOVQ $1, (Previous+Inst_stall)(R14)

readySlotDone:
	BLSRL R12, R12
	JNE   readySlot

readyDone:
	FINISH(24)

immed:
	CMPB Layout(layout_lateReady), $0
	JEQ  immediate

	// Go takes it if a READY follows in this cycle. The window's end is Go's too.
	LEAL 12(BX), R12

lookAhead:
	CMPQ    R12, End
	JGE     done
	LOAD(R12, R14)
	MOVBLZX R14, CX
	TESTW   R14, Shape(shape_newCycle, CX)
	JNE     immediate
	MOVWLZX Shape(shape_passableBits, CX), CX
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
	CMPQ  R14, Wave_insts
	JEQ   done
	NEXT_SEGMENT(R15, done)
	MOVQ    (Previous+Inst_time)(R14), R10
	ADDQ    (Previous+Inst_duration)(R14), R10
	CMPQ    R10, R8
	CMOVQGT R8, R10
	MOVQ    R8, CX
	SUBQ    R10, CX
	MOVQ    R10, Inst_time(R14)
	MOVQ    CX, Inst_stall(R14)
	INCQ    CX
	MOVQ    CX, Inst_duration(R14)
	MOVB    IMMED, Inst_category(R14)
	INCQ    Wave_instsLen

	CMPQ    R10, Wave_mark
	CMOVQLT Wave_mark, R10
	CLOSE_SEGMENT(R15, R10, CX, R14)
	LEAQ    1(R8), CX
	MOVQ    CX, Wave_since
	MOVQ    CX, Wave_mark
	MOVB    EXEC, Wave_state
	SUBQ    R10, CX
	EXTEND(R15, WAIT, CX)
	LEAQ    (1+const_cutMargin)(R8), CX
	RAISE_CUT(CX)
	FINISH(12)

register:
	// Go takes the registers that matter: the low numbers, and userdata.
	MOVL AX, DX
	SHRL $16, DX
	CMPL DX, $const_lastKeptRegister
	JLS  done
	CMPL DX, $const_userdataRegister
	JEQ  done
	ADDL $64, BX
	JMP  load

misc:
	MOVL  Decoder_ignoredFlags(R9), DX
	RORXL $16, AX, R10
	ANDNL R10, DX, DX
	TESTB DL, DL
	JNE   done

pass:
	MOVWLZX Shape(shape_newCycle, CX), DX
	PEXTL   DX, AX, DX
	ADDQ    DX, R8
	MOVBLZX Opening(opening_bits), DX
	ADDL    DX, BX
	JMP     load

stamp:
	// R10 gets the value. Go takes a report of a loss, and a step that may be impossible.
	TESTL   AX, Layout(layout_stampLost)
	JNE     done
	MOVBLZX Opening(opening_bits), R12
	LEAL    const_stampValueBit(BX), DX
	LOAD(DX, R10)
	LEAL    -const_stampValueBit(R12), CX
	BZHIQ   CX, R10, R10
	JEQ     stampDone
	TESTL   AX, Layout(layout_stampRealtime)
	JNE     realtime
	CMPQ    R10, $(1<<const_busyStepBits)
	JCC     done
	ADDQ    R10, R8

stampDone:
	ADDL R12, BX
	JMP  load

realtime:
	NEXT_RECORD(const_realtimeList, const_realtimeSize)
	MOVQ R8, const_realtimeTime(R14)
	MOVQ R10, const_realtimeTicks(R14)
	JMP  stampDone

padding:
	BTSQ   $48, AX
	TZCNTQ AX, CX
	ANDL   $60, CX
	ADDL   CX, BX
	JMP    load
