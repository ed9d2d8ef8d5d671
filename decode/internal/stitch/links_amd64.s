//go:build !purego

#include "textflag.h"
#include "record_amd64.h"

// SI instruction, R8 the first, R9 the end, R10 the last from which four remain
// AX cursor, DI its node, R11 nodes

// STRAIGHT stitches the nth instruction from SI, and expects the next in the row.
#define STRAIGHT(n, turn) \
	MOVBLZX (n*Next+Inst_category)(SI), CX; \
	MOVL    AX, (n*Next+Inst_code)(SI);     \
	INCL    AX;                             \
	CMPL    AX, (n*64)(DI)(CX*4);           \
	JNE     turn

#define TURN(n) \
	MOVL (n*64)(DI)(CX*4), CX; \
	ADDQ $(n*Next), SI;        \
	JMP  turn

// func followLinksAssembly(insts []record.Instruction, i int, nodes []node, cursor record.CodeID) (stop int, at record.CodeID)
TEXT ·followLinksAssembly(SB), NOSPLIT, $0-76
	MOVQ insts_base+0(FP), R8
	MOVQ insts_len+8(FP), R9
	MOVQ i+24(FP), SI
	MOVQ nodes_base+32(FP), R11
	MOVL cursor+56(FP), AX
	SHLQ $5, R9
	SHLQ $5, SI
	ADDQ R8, R9
	ADDQ R8, SI
	LEAQ (-4*Next)(R9), R10

node:
	MOVQ AX, DI
	SHLQ $6, DI
	ADDQ R11, DI
	CMPQ SI, R10
	JHI  single

four:
	STRAIGHT(0, turn0)
	STRAIGHT(1, turn1)
	STRAIGHT(2, turn2)
	STRAIGHT(3, turn3)
	ADDQ $(4*Next), SI
	ADDQ $(4*64), DI
	CMPQ SI, R10
	JLS  four

single:
	CMPQ SI, R9
	JCC  done
	STRAIGHT(0, turn0)
	ADDQ $Next, SI
	ADDQ $64, DI
	JMP  single

turn1:
	TURN(1)

turn2:
	TURN(2)

turn3:
	TURN(3)

turn0:
	MOVL (DI)(CX*4), CX

turn:
	TESTL CX, CX
	JLE   notPlain

follow:
	MOVL CX, AX
	ADDQ $Next, SI
	JMP  node

notPlain:
	JEQ  unknown
	LEAQ Next(SI), DX
	CMPQ SI, R8
	JEQ  unknown
	CMPQ DX, R9
	JEQ  unknown

	// This is retimeScaled. BX gets -1 if it starts earlier, and DX if it ends no later.
	MOVQ Inst_time(SI), R12
	MOVQ (Previous+Inst_time)(SI), BX
	ADDQ (Previous+Inst_duration)(SI), BX
	SUBQ R12, BX
	SARQ $63, BX
	MOVQ (Next+Inst_time)(SI), DX
	SUBQ R12, DX
	SUBQ Inst_duration(SI), DX
	LEAQ 4(BX)(BX*2), R13
	SUBQ R13, DX
	SARQ $63, DX
	LEAQ (R12)(BX*4), R12
	MOVQ R12, Inst_time(SI)
	SUBQ BX, DX
	LEAQ 4(DX*4), DX
	ADDQ DX, Inst_duration(SI)
	NEGL CX
	JMP  follow

unknown:
	DECL AX

done:
	SUBQ R8, SI
	SHRQ $5, SI
	MOVQ SI, stop+64(FP)
	MOVL AX, at+72(FP)
	RET
