//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "../../../internal/assembly/record_amd64.h"

// ID puts the id of a group's nth instruction in X5.
#define ID(n) \
	MOVL    (n*Next+Inst_code)(SI), AX; \
	DECQ    AX;                         \
	CMPQ    AX, BX;                     \
	JCC     done;                       \
	VPINSRD $n, 4(DI)(AX*4), X5, X5

// SI the group, CX its row, DX the end, DI ids, BX how many of them are known
//
// func fillAssembly(c *instructionColumns, insts []record.Instruction, ids []int32) int
TEXT ·fillAssembly(SB), NOSPLIT, $0-64
	MOVQ c+0(FP), AX
	MOVQ instructionColumns_times(AX), R8
	MOVQ instructionColumns_stalls(AX), R9
	MOVQ instructionColumns_durations(AX), R10
	MOVQ instructionColumns_categories(AX), R11
	MOVQ instructionColumns_codes(AX), R12
	MOVQ insts_base+8(FP), SI
	MOVQ insts_len+16(FP), DX
	MOVQ ids_base+32(FP), DI
	MOVQ ids_len+40(FP), BX
	XORL CX, CX
	DECQ BX
	JLE  done
	ANDQ $-4, DX
	JEQ  done

	// Y6 picks the two categories of a lane.
	MOVL         $0x0C040C04, AX
	VMOVD        AX, X6
	VPBROADCASTD X6, Y6

group:
	VPXOR X5, X5, X5
	ID(0)
	ID(1)
	ID(2)
	ID(3)
	VMOVDQU X5, (R12)(CX*4)

	HALVES(Inst_time, X0, Y0)
	HALVES(Next+Inst_time, X1, Y1)
	VPUNPCKLQDQ Y1, Y0, Y2
	VPUNPCKHQDQ Y1, Y0, Y3
	VMOVDQU     Y2, (R8)(CX*8)
	VMOVDQU     Y3, (R9)(CX*8)

	HALVES(Inst_duration, X0, Y0)
	HALVES(Next+Inst_duration, X1, Y1)
	VPUNPCKLQDQ  Y1, Y0, Y2
	VPUNPCKHQDQ  Y1, Y0, Y3
	VMOVDQU      Y2, (R10)(CX*8)
	VPSHUFB      Y6, Y3, Y3
	VEXTRACTI128 $1, Y3, X2
	VPUNPCKLWD   X2, X3, X3
	VMOVD        X3, (R11)(CX*1)

	ADDQ $(4*Next), SI
	ADDQ $4, CX
	CMPQ CX, DX
	JLT  group

done:
	MOVQ CX, ret+56(FP)
	VZEROUPPER
	RET
