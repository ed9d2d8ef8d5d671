//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The first stage of staged.go.

// A block's times cannot overflow if it begins at this one or before.
#define LATEST_BEGIN $(0xFFFF-32*255)

#define CONSTANT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTW x, y

// CLASSIFY looks at 16 words. It marks the ISSUE and INST tokens and the words
// that are framed, and stores the times. The word after an ISSUE is that token's
// second half; if it looks like another ISSUE, it counts as not framed.
#define CLASSIFY(offset, issuesBefore, issues, insts, framed) \
	VMOVDQU    offset(SI)(DX*2), Y0;           \
	VPAND      Y8, Y0, insts;                  \
	VPCMPEQW   Y9, insts, Y1;                  \
	VPCMPEQW   Y10, insts, insts;              \
	VPERM2I128 $0x21, Y1, issuesBefore, Y2;    \
	VPALIGNR   $14, Y2, Y1, Y2;                \
	VMOVDQA    Y1, issues;                     \
	VPXOR      Y1, Y2, framed;                 \
	VPOR       insts, framed, framed;          \
	VPANDN     insts, Y2, insts;               \
	VPAND      Y11, Y0, Y1;                    \
	VPCMPEQW   Y15, Y1, Y1;                    \
	VPOR       Y1, framed, framed;             \
	VPOR       Y12, Y1, Y1;                    \
	VPAND      Y1, Y0, Y0;                     \
	VPANDN     Y0, Y2, Y0;                     \
	VPSRLW     $4, Y0, Y0;                     \
	ADD_UP;                                    \
	VMOVDQU    Y0, (stretch_times+offset)(R9)(DX*2)

// ADD_UP turns the deltas in Y0 into times, and moves the clock in Y14 on.
#define ADD_UP \
	VPSLLDQ    $2, Y0, Y1;        \
	VPADDW     Y1, Y0, Y0;        \
	VPSLLDQ    $4, Y0, Y1;        \
	VPADDW     Y1, Y0, Y0;        \
	VPSLLDQ    $8, Y0, Y1;        \
	VPADDW     Y1, Y0, Y0;        \
	VPSHUFB    Y13, Y0, Y1;       \
	VPERM2I128 $0x08, Y1, Y1, Y2; \
	VPADDW     Y14, Y0, Y0;       \
	VPADDW     Y2, Y0, Y0;        \
	VPERMQ     $0x4E, Y1, Y2;     \
	VPADDW     Y1, Y2, Y2;        \
	VPADDW     Y2, Y14, Y14

// LIST appends the positions of the 8 words that a byte marks.
#define LIST(byte, list) \
	MOVBLZX   byte, CX;         \
	VPMOVZXBW (R8)(CX*8), X1;   \
	VPADDW    X0, X1, X1;       \
	VMOVDQU   X1, (list);       \
	POPCNTL   CX, CX;           \
	LEAQ      (list)(CX*2), list

// LIST_BOTH takes a mask of 16 words: 8 bits for ISSUE, 8 for INST, and again.
#define LIST_BOTH(mask, low, high) \
	LIST(low, R10);             \
	LIST(high, R11);            \
	SHRL   $16, mask;           \
	VPADDW eight, X0, X0;       \
	LIST(low, R10);             \
	LIST(high, R11)

#define eight 0(SP)

// frameTokens takes the stream in blocks of 32 words, which are classified and
// timed all at once. A token of any other type ends its block.
//
// SI first byte, DX position, R13 limit, R10 and R11 the ends of issues and insts,
// R12 the number of others, Y14 the clock, Y7 the ISSUE tokens of the last 16 words
//
// func frameTokensAssembly(s *stretch, first *byte, words int) int
TEXT ·frameTokensAssembly(SB), NOSPLIT, $16-32
	MOVQ s+0(FP), R9
	MOVQ first+8(FP), SI
	MOVQ words+16(FP), R13
	LEAQ ·setBits(SB), R8
	LEAQ stretch_issues(R9), R10
	LEAQ stretch_insts(R9), R11
	XORL R12, R12
	XORL DX, DX
	XORL R14, R14
	CONSTANT(8, X8, Y8)
	VMOVDQU X8, eight
	CONSTANT(15, X8, Y8)
	CONSTANT(13, X9, Y9)
	CONSTANT(10, X10, Y10)
	CONSTANT(const_notFiller, X11, Y11)
	CONSTANT(0x10, X12, Y12)   // the delta of any token but filler
	CONSTANT(0x0F0E, X13, Y13) // picks the last word of a lane
	VPXOR Y15, Y15, Y15

restart:
	// A token begins at DX, and R14 is the clock.
	VMOVD        R14, X14
	VPBROADCASTW X14, Y14
	VPXOR        Y7, Y7, Y7

block:
	PREFETCHT0 256(SI)(DX*2)
	CLASSIFY(0, Y7, Y6, Y3, Y4)
	VPACKSSWB Y3, Y6, Y3
	VPMOVMSKB Y3, AX
	CLASSIFY(32, Y6, Y7, Y3, Y5)
	VPACKSSWB Y3, Y7, Y3
	VPMOVMSKB Y3, BX
	VPACKSSWB Y5, Y4, Y4
	VPMOVMSKB Y4, DI
	CMPL      DI, $-1
	JEQ       list

	// Keep the tokens before the first word that is not framed, number R15.
	VPERMQ    $0xD8, Y4, Y4
	VPMOVMSKB Y4, R15
	NOTL      R15
	TZCNTL    R15, R15
	MOVL      $-1, CX
	BZHIL     R15, CX, CX
	MOVQ      $0x00FF00FF00FF00FF, BP
	PDEPQ     BP, CX, CX
	IMULQ     $0x101, CX
	ANDL      CX, AX
	SHRQ      $32, CX
	ANDL      CX, BX

list:
	VMOVD        DX, X0
	VPBROADCASTW X0, X0
	LIST_BOTH(AX, AL, AH)
	VPADDW       eight, X0, X0
	LIST_BOTH(BX, BL, BH)
	CMPL         DI, $-1
	JNE          interrupted
	ADDQ         $32, DX
	VMOVD        X14, R14
	CMPW         R14, LATEST_BEGIN
	JHI          lastBlock
	CMPQ         DX, R13
	JLT          block

lastBlock:
	// An ISSUE in the last word has its second half in the next.
	MOVW      R14, stretch_times(R9)(DX*2)
	VPMOVMSKB Y7, AX
	SHRL      $31, AX
	ADDQ      AX, DX
	JMP       done

interrupted:
	ADDQ    R15, DX
	MOVWLZX (SI)(DX*2), AX
	ANDL    $15, AX
	TESTQ   DX, DX
	JEQ     other
	MOVWLZX (stretch_times-2)(R9)(DX*2), R14
	CMPL    AX, $13
	JNE     other
	INCQ    DX
	JMP     resume

other:
	MOVWLZX (SI)(DX*2), AX
	MOVL    $1, BX // the delta's mask
	TESTB   $15, AL
	JNE     listOther
	MOVL    $255, BX
	MOVL    AX, CX
	SHRL    $13, CX
	CMPL    CX, $1 // a time reset
	JEQ     done

listOther:
	CMPQ R12, $const_maxOthers
	JEQ  done
	MOVW DX, stretch_others(R9)(R12*2)
	INCQ R12

	RORXL        $4, AX, CX
	ANDL         BX, CX
	ADDL         CX, R14
	VMOVD        R14, X0
	VPBROADCASTW X0, X0
	VMOVQ        X0, stretch_times(R9)(DX*2)
	SHLL         $2, AX
	LEAQ         ·sizes(SB), CX
	SHRXQ        AX, (CX), AX
	ANDL         $15, AX
	ADDQ         AX, DX

resume:
	CMPL R14, LATEST_BEGIN
	JHI  done
	CMPQ DX, R13
	JLT  restart

done:
	LEAQ stretch_issues(R9), AX
	SUBQ AX, R10
	SHRQ $1, R10
	MOVQ R10, stretch_issueCount(R9)
	LEAQ stretch_insts(R9), AX
	SUBQ AX, R11
	SHRQ $1, R11
	MOVQ R11, stretch_instCount(R9)
	MOVQ R12, stretch_otherCount(R9)
	MOVQ DX, ret+24(FP)
	VZEROUPPER
	RET
