//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SI step, R8 the end of the steps, R9 the step's start, R10 its length, R11 that of its gap,
// R12 the cycles until its issue, DI site, CX its start within the page, DX that byte of a row
//
// func resolveShortAssembly(page *pipes.Page, first int64, steps []wavetime.Step, sites []Hidden, start int64) int
TEXT ·resolveShortAssembly(SB), NOSPLIT, $0-80
	MOVQ   steps_base+16(FP), SI
	MOVQ   steps_len+24(FP), R8
	SHLQ   $5, R8
	ADDQ   SI, R8
	MOVQ   start+64(FP), R9
	MOVQ   sites_base+40(FP), R14
	LEAQ   ·rowOffsets(SB), R13
	MOVQ   R9, CX
	SUBQ   first+8(FP), CX
	JMP    test

	PCALIGN $32

step:
	MOVQ const_stepEnd(SI), R10
	SUBQ R9, R10
	CMPQ R10, $const_fromCycles
	JHI  done
	MOVL CX, R15
	MOVL CX, DX
	ADDQ R10, CX
	CMPQ CX, $const_pageCycles
	JHI  done
	MOVL const_stepSite(SI), DI
	CMPQ DI, sites_len+48(FP)
	JCC  done

	MOVQ    const_stepBegin(SI), R11
	MOVQ    const_stepIssued(SI), R12
	SUBQ    R9, R11
	SUBQ    R9, R12
	ADDQ    R10, R9
	CMPQ    R12, R11
	CMOVQLT R11, R12
	CMPQ    R12, R10
	CMOVQGT R10, R12

	// AX gets the work that hides waiting, and BX the work that hides issue.
	SHRL    $3, DX
	ANDL    $7, R15
	ADDQ    page+0(FP), DX
	MOVBLZX const_stepPipe(SI), BX
	MOVL    (R13)(BX*8), AX
	MOVL    4(R13)(BX*8), BX
	SHRXQ   R15, (DX)(AX*1), AX
	SHRXQ   R15, (DX)(BX*1), BX
	XORQ    BX, AX
	BZHIQ   R12, AX, AX
	XORQ    BX, AX
	BZHIQ   R10, AX, AX

	SHLQ    $4, DI
	BZHIQ   R11, AX, BX
	XORQ    BX, AX
	POPCNTQ BX, BX
	POPCNTQ AX, AX
	ADDQ    BX, Hidden_Gap(R14)(DI*1)
	ADDQ    AX, Hidden_Own(R14)(DI*1)
	ADDQ    $const_stepSize, SI

test:
	CMPQ SI, R8
	JCS  step

done:
	SUBQ steps_base+16(FP), SI
	SHRQ $5, SI
	MOVQ SI, ret+72(FP)
	RET
