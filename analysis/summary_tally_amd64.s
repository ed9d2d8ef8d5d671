//go:build !purego

#include "textflag.h"
#include "record_amd64.h"

#define CODE(n, code) \
	MOVL (n*Next+Inst_code)(SI), code; \
	SUBL R10, code;                    \
	CMPQ code, R8;                     \
	JCC  done;                         \
	SHLQ $5, code

#define ADD(halves, code) \
	VPERM2I128 $halves, Y5, Y4, Y0; \
	VPADDQ     (DI)(code*1), Y0, Y0; \
	VMOVDQU    Y0, (DI)(code*1)

// SI the group, R9 the end of the last, Y14 ones, Y15 the reach before the group
//
// func tallyFours(byCode []tally, first record.CodeID, insts []record.Instruction, reach int64) (done int, after int64)
TEXT ·tallyFours(SB), NOSPLIT, $0-80
	MOVQ         byCode_base+0(FP), DI
	MOVQ         byCode_len+8(FP), R8
	MOVL         first+24(FP), R10
	MOVQ         insts_base+32(FP), SI
	MOVQ         insts_len+40(FP), R9
	MOVQ         reach+56(FP), AX
	VMOVQ        AX, X15
	VPBROADCASTQ X15, Y15
	VPCMPEQQ     Y14, Y14, Y14
	VPSRLQ       $63, Y14, Y14
	ANDQ         $-4, R9
	JEQ          done
	SHLQ         $5, R9
	ADDQ         SI, R9

	PCALIGN $32

group:
	CODE(0, AX)
	CODE(1, BX)
	CODE(2, CX)
	CODE(3, DX)

	// Y0 gets the times, Y1 the stalls, and Y2 the ends.
	HALVES(Inst_time, X4, Y4)
	HALVES(Next+Inst_time, X5, Y5)
	HALVES(Inst_duration, X2, Y2)
	HALVES(Next+Inst_duration, X3, Y3)
	VPUNPCKLQDQ Y5, Y4, Y0
	VPUNPCKHQDQ Y5, Y4, Y1
	VPUNPCKLQDQ Y3, Y2, Y2
	VPADDQ      Y0, Y2, Y2

	// Y2 gets the reach after each instruction, and Y3 that before it.
	VPSHUFD  $0x44, Y2, Y3
	RAISE(Y3, Y2)
	VPERMQ   $0x54, Y2, Y3
	RAISE(Y3, Y2)
	VPERMQ   $0xFF, Y2, Y6
	RAISE(Y15, Y2)
	VPERMQ   $0x90, Y2, Y3
	VPBLENDD $3, Y15, Y3, Y3
	RAISE(Y6, Y15)

	// Y2 gets the cycles, and Y3 the idle time.
	RAISE(Y3, Y0)
	VPSUBQ      Y3, Y2, Y2
	VPSUBQ      Y3, Y0, Y3
	VPUNPCKLQDQ Y1, Y14, Y4
	VPUNPCKLQDQ Y2, Y3, Y5
	ADD(0x20, AX)
	ADD(0x31, CX)
	VPUNPCKHQDQ Y1, Y14, Y4
	VPUNPCKHQDQ Y2, Y3, Y5
	ADD(0x20, BX)
	ADD(0x31, DX)

	ADDQ $(4*Next), SI
	CMPQ SI, R9
	JNE  group

done:
	SUBQ  insts_base+32(FP), SI
	SHRQ  $5, SI
	MOVQ  SI, done+64(FP)
	VMOVQ X15, AX
	MOVQ  AX, after+72(FP)
	VZEROUPPER
	RET
