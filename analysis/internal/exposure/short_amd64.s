//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// BUSY gets a pipe's bits from the step's start on.
#define BUSY(pipe, bits) \
	IMULL $const_rowSize, pipe; \
	SHRXQ R15, (DX)(pipe*1), bits

// SI step, R9 its start, CX that within the page, R10 its length, R11 that of its
// gap, R12 the cycles until its issue, DI site, DX its byte of a row, R15 its bit
//
// func resolveShortAssembly(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int
TEXT ·resolveShortAssembly(SB), NOSPLIT, $0-80
	MOVQ steps_base+16(FP), SI
	MOVQ start+64(FP), R9
	LEAQ ·hidesWaiting(SB), R13
	MOVQ R9, CX
	SUBQ first+8(FP), CX
	XORL R8, R8
	JMP  test

step:
	MOVQ const_stepEnd(SI), R10
	SUBQ R9, R10
	MOVL const_stepSite(SI), DI
	CMPQ CX, $(const_pageCycles-const_fromCycles)
	JCC  done
	CMPQ R10, $const_fromCycles
	JHI  done
	CMPQ DI, sites_len+48(FP)
	JCC  done

	MOVQ    const_stepBegin(SI), R11
	MOVQ    const_stepIssued(SI), R12
	SUBQ    R9, R11
	SUBQ    R9, R12
	CMPQ    R12, R11
	CMOVQLT R11, R12
	CMPQ    R12, R10
	CMOVQGT R10, R12

	MOVL    CX, DX
	MOVL    CX, R15
	SHRL    $3, DX
	ANDL    $7, R15
	ADDQ    page+0(FP), DX
	MOVBLZX const_stepPipe(SI), BX
	MOVBLZX (R13)(BX*1), R14
	BUSY(R14, AX)
	BZHIQ   R12, AX, AX
	DECL    BX
	JMI     count
	BUSY(BX, R14)
	BZHIQ   R12, R14, BX
	BZHIQ   R10, R14, R14
	XORQ    BX, R14
	ORQ     R14, AX

count:
	IMULQ   $Hidden__size, DI
	ADDQ    sites_base+40(FP), DI
	BZHIQ   R11, AX, BX
	XORQ    BX, AX
	POPCNTQ BX, BX
	POPCNTQ AX, AX
	ADDQ    BX, Hidden_Gap(DI)
	ADDQ    AX, Hidden_Own(DI)
	ADDQ    R10, R9
	ADDQ    R10, CX
	ADDQ    $const_stepSize, SI
	INCQ    R8

test:
	CMPQ R8, steps_len+24(FP)
	JLT  step

done:
	MOVQ R8, ret+72(FP)
	RET
