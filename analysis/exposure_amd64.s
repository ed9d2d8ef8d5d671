//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// BUSY gets a pipe's bits from the step's start on.
#define BUSY(pipe, bits) \
	MOVQ (DX)(pipe*8), bits;               \
	MOVQ const_wordSize(DX)(pipe*8), pipe; \
	SHRQ CX, pipe, bits

// SI step, R9 its start, CX that within the page, R10 its length, R11 that of its
// gap, R12 the cycles until its issue, DI site, DX word
//
// func resolveShortAssembly(page *pipes.Page, first int64, steps []step, sites []site, start int64) int
TEXT ·resolveShortAssembly(SB), NOSPLIT, $0-80
	MOVQ steps_base+16(FP), SI
	MOVQ start+64(FP), R9
	LEAQ ·hidesWaiting(SB), R13
	MOVQ R9, CX
	SUBQ first+8(FP), CX
	XORL R8, R8
	JMP  test

step:
	MOVQ step_end(SI), R10
	SUBQ R9, R10
	MOVL step_site(SI), DI
	CMPQ CX, $(const_pageCycles-64)
	JCC  done
	CMPQ R10, $64
	JCC  done
	CMPQ DI, sites_len+48(FP)
	JCC  done

	MOVQ    step_begin(SI), R11
	MOVQ    step_issued(SI), R12
	SUBQ    R9, R11
	SUBQ    R9, R12
	CMPQ    R12, R11
	CMOVQLT R11, R12
	CMPQ    R12, R10
	CMOVQGT R10, R12

	MOVL    CX, DX
	SHRL    $6, DX
	IMULL   $const_wordSize, DX
	ADDQ    page+0(FP), DX
	MOVBLZX (step_traits+traits_pipe)(SI), BX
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
	IMULQ   $site__size, DI
	ADDQ    sites_base+40(FP), DI
	BZHIQ   R11, AX, BX
	XORQ    BX, AX
	POPCNTQ BX, BX
	POPCNTQ AX, AX
	ADDQ    BX, site_hiddenGap(DI)
	ADDQ    AX, site_hiddenOwn(DI)
	ADDQ    R10, R9
	ADDQ    R10, CX
	ADDQ    $step__size, SI
	INCQ    R8

test:
	CMPQ R8, steps_len+24(FP)
	JLT  step

done:
	MOVQ R8, ret+72(FP)
	RET
