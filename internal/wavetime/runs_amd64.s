//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "record_amd64.h"

#define ADD(halves, n) \
	VPERM2I128 $halves, Y5, Y4, Y7;   \
	VPADDQ     (n*Next)(R8), Y7, Y7; \
	VMOVDQU    Y7, (n*Next)(R8)

#define STORE(x, y, offset) \
	VMOVDQU      x, (offset)(DI); \
	VEXTRACTI128 $1, y, (2*Next+offset)(DI)

// SI the group, DI its steps, R8 its sums, AX the instructions done,
// Y12 limit, Y13 the mask of code and category, Y14 the category of a jump, Y15 cursor
//
// func layFours(steps *Step, insts *record.Instruction, codes *record.CodeID, origins *Origin, sums *runSums, n int, cursor, limit int64) (done int, end int64)
TEXT ·layFours(SB), NOSPLIT, $0-80
	MOVQ         steps+0(FP), DI
	MOVQ         insts+8(FP), SI
	MOVQ         codes+16(FP), BX
	MOVQ         origins+24(FP), DX
	MOVQ         sums+32(FP), R8
	MOVQ         n+40(FP), R9
	MOVQ         cursor+48(FP), AX
	VMOVQ        AX, X15
	VPBROADCASTQ X15, Y15
	MOVQ         limit+56(FP), AX
	VMOVQ        AX, X12
	VPBROADCASTQ X12, Y12
	MOVQ         $(const_jump<<32), AX
	VMOVQ        AX, X14
	VPBROADCASTQ X14, Y14
	VPCMPEQQ     Y13, Y13, Y13
	VPSRLQ       $24, Y13, Y13
	ANDQ         $-4, R9
	XORL         AX, AX

	PCALIGN $32

group:
	// Y0 gets the times, Y1 the stalls, Y8 the durations, and Y3 codes and categories.
	HALVES(Inst_time, X4, Y4)
	HALVES(Next+Inst_time, X5, Y5)
	HALVES(Inst_duration, X2, Y2)
	HALVES(Next+Inst_duration, X3, Y3)
	VPUNPCKLQDQ Y5, Y4, Y0
	VPUNPCKHQDQ Y5, Y4, Y1
	VPUNPCKLQDQ Y3, Y2, Y8
	VPUNPCKHQDQ Y3, Y2, Y3

	// Y2 gets the latest end that each instruction, or one before it in the group, has.
	VPADDQ  Y0, Y8, Y2
	RAISE(Y0, Y2)
	VPSHUFD $0x44, Y2, Y4
	RAISE(Y4, Y2)
	VPERMQ  $0x54, Y2, Y4
	RAISE(Y4, Y2)

	// Every code must be the expected one, no category a jump, and no end past the limit.
	VPAND     Y13, Y3, Y3
	VPMOVZXDQ (BX)(AX*4), Y4
	VPOR      Y14, Y4, Y4
	VPCMPEQD  Y4, Y3, Y3
	VPCMPGTQ  Y12, Y2, Y4
	VPOR      Y4, Y3, Y3
	VMOVMSKPS Y3, CX
	CMPL      CX, $0x55
	JNE       done

	// Y2 gets the steps' ends, Y3 their starts, Y9 their issues, and Y0 their begins.
	VPERMQ   $0xFF, Y2, Y6
	RAISE(Y15, Y2)
	VPERMQ   $0x90, Y2, Y3
	VPBLENDD $3, Y15, Y3, Y3
	RAISE(Y6, Y15)
	VPADDQ   Y0, Y1, Y9
	RAISE(Y3, Y0)

	VPUNPCKLQDQ Y2, Y0, Y4
	VPUNPCKHQDQ Y2, Y0, Y5
	STORE(X4, Y4, Step_Begin)
	STORE(X5, Y5, Next+Step_Begin)
	VMOVDQU     (DX)(AX*8), Y6
	VPUNPCKLQDQ Y6, Y9, Y4
	VPUNPCKHQDQ Y6, Y9, Y5
	STORE(X4, Y4, Step_Issued)
	STORE(X5, Y5, Next+Step_Issued)

	// Y3 gets the gaps, and Y2 the own time.
	VPSUBQ      Y3, Y0, Y3
	VPSUBQ      Y0, Y2, Y2
	VPUNPCKLQDQ Y8, Y1, Y4
	VPUNPCKLQDQ Y2, Y3, Y5
	ADD(0x20, 0)
	ADD(0x31, 2)
	VPUNPCKHQDQ Y8, Y1, Y4
	VPUNPCKHQDQ Y2, Y3, Y5
	ADD(0x20, 1)
	ADD(0x31, 3)

	ADDQ $(4*Next), SI
	ADDQ $(4*Next), DI
	ADDQ $(4*Next), R8
	ADDQ $4, AX
	CMPQ AX, R9
	JNE  group

done:
	MOVQ  AX, done+64(FP)
	VMOVQ X15, AX
	MOVQ  AX, end+72(FP)
	VZEROUPPER
	RET
