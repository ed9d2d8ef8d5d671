//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The second stage of staged.go. How many statuses a token has cannot be
// predicted, so each is taken to have two, and eight tokens are unpacked at once.

#define LOW_STATUS_BITS 0x05555500

// The place of each token's status among a group's eight, as VPUNPCK leaves them.
DATA places<>+0(SB)/8, $0x0807040306050201
GLOBL places<>(SB), RODATA|NOPTR, $8

#define CONSTANT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTD x, y

#define LOAD_TOKEN(n, x) \
	MOVWLZX (2*n)(R10), AX; \
	VPINSRD $(n&3), (SI)(AX*2), x, x

// LOWEST takes each token's lowest status out of Y2 and stores it. bit gets its
// number: the exponent of that bit as a floating-point value.
#define LOWEST(offset, bit) \
	VPSUBD     Y2, Y15, bit;     \
	VPAND      Y2, bit, bit;     \
	VPXOR      bit, Y2, Y2;      \
	VCVTDQ2PS  bit, bit;         \
	VPSRLD     $23, bit, bit;    \
	VPSUBD     Y9, bit, bit;     \
	VPMINUD    Y10, bit, bit;    \
	VPSRLVD    bit, Y1, Y5;      \
	VPSLLD     $const_statusShift, Y5, Y5; \
	VPXOR      Y0, Y5, Y5;       \
	VPUNPCKLDQ Y5, Y14, Y6;      \
	VPUNPCKHDQ Y5, Y14, Y5;      \
	VMOVDQU    Y6, offset(R11);  \
	VMOVDQU    Y5, (offset+32)(R11); \
	VPADDD     Y13, Y14, Y14

// PUSH puts a status in front of its queue. Its place takes the one that was there.
#define PUSH(slot, place) \
	MOVWLZX (issueGroup_slots+slot)(R12), DX; \
	MOVQ    (8*place)(R11), AX; \
	MOVQ    (R8)(DX*4), BX;     \
	MOVQ    AX, (R8)(DX*4);     \
	MOVQ    BX, (8*place)(R11)

#define PUSH_BOTH(token, place) \
	PUSH(4*token, place); \
	PUSH(4*token+2, (place+8))

// SI first byte, R10 the group's positions, R11 its places, R12 its issueGroup
//
// func queueStatusesAssembly(s *stretch, first *byte)
TEXT ·queueStatusesAssembly(SB), NOSPLIT, $8-16
	MOVQ s+0(FP), R9
	MOVQ first+8(FP), SI
	LEAQ stretch_issues(R9), R10
	LEAQ (stretch_queued+8)(R9), R11
	LEAQ stretch_groups(R9), R12
	MOVQ stretch_issueCount(R9), R15
	MOVQ R15, R13
	ANDL $7, R15
	SHRQ $3, R13
	MOVQ R13, R14
	SHLQ $4, R14
	INCQ R14
	TESTQ R13, R13
	JEQ  unpacked

	CONSTANT(0xC0000000, X7, Y7)
	CONSTANT(LOW_STATUS_BITS, X8, Y8)
	CONSTANT(127, X9, Y9)
	CONSTANT(28, X10, Y10) // the bit that an eleventh slot would have
	CONSTANT(0x60, X11, Y11)
	CONSTANT(8, X13, Y13)
	VPMOVZXBD places<>(SB), Y14
	VPXOR     Y15, Y15, Y15

unpack:
	VPXOR X1, X1, X1
	VPXOR X2, X2, X2
	LOAD_TOKEN(0, X1)
	LOAD_TOKEN(4, X2)
	LOAD_TOKEN(1, X1)
	LOAD_TOKEN(5, X2)
	LOAD_TOKEN(2, X1)
	LOAD_TOKEN(6, X2)
	LOAD_TOKEN(3, X1)
	LOAD_TOKEN(7, X2)
	VINSERTI128 $1, X2, Y1, Y1
	VPMOVZXWD   (R10), Y0
	VPOR        Y7, Y0, Y0
	VPSRLD      $1, Y1, Y2
	VPOR        Y1, Y2, Y2
	VPAND       Y8, Y2, Y2
	LOWEST(0, Y3)
	LOWEST(64, Y4)

	// A slot is noted as its SIMD's bits plus its status's bit number.
	VPAND     Y11, Y1, Y1
	VPADDD    Y1, Y3, Y3
	VPADDD    Y1, Y4, Y4
	VPSLLD    $16, Y4, Y4
	VPOR      Y3, Y4, Y4
	VMOVDQU   Y4, issueGroup_slots(R12)
	VPCMPGTD  Y15, Y2, Y2
	VPMOVMSKB Y2, AX
	MOVL      AX, issueGroup_crowded(R12)
	ADDQ      $16, R10
	ADDQ      $128, R11
	ADDQ      $issueGroup__size, R12
	DECQ      R13
	JNE       unpack
	VZEROUPPER

unpacked:
	// The queues are built from the last token to the first. R15 counts the tokens
	// that are taken one by one, and R14 is the next free place.
	LEAQ  (stretch_firsts-32)(R9), R8
	TESTQ R15, R15
	JNE   token

group:
	LEAQ stretch_issues(R9), AX
	CMPQ R10, AX
	JEQ  done
	SUBQ $16, R10
	SUBQ $128, R11
	SUBQ $issueGroup__size, R12
	CMPL issueGroup_crowded(R12), $0
	JNE  crowded
	PUSH_BOTH(7, 7)
	PUSH_BOTH(6, 6)
	PUSH_BOTH(5, 3)
	PUSH_BOTH(4, 2)
	PUSH_BOTH(3, 5)
	PUSH_BOTH(2, 4)
	PUSH_BOTH(1, 1)
	PUSH_BOTH(0, 0)
	JMP  group

crowded:
	MOVL $8, R15

token:
	// CX position, AX token, BX a bit for each status left, DX its SIMD's queues
	MOVWLZX -2(R10)(R15*2), CX
	MOVL    (SI)(CX*2), AX
	SHLQ    $32, CX
	MOVL    AX, DX
	ANDL    $0x60, DX
	LEAQ    (R8)(DX*4), DX
	RORXL   $1, AX, BX
	ORL     AX, BX
	NOTL    AX
	ANDL    $LOW_STATUS_BITS, BX
	JEQ     next

status:
	TZCNTL BX, DI
	SHRXL  DI, AX, BP
	SHLQ   $(32+const_statusShift), BP
	ORQ    CX, BP
	ORQ    R14, BP
	MOVQ   (DX)(DI*4), R13
	MOVQ   BP, (DX)(DI*4)
	MOVQ   R13, stretch_queued(R9)(R14*8)
	INCL   R14
	BLSRL  BX, BX
	JNE    status

next:
	DECQ R15
	JNE  token
	JMP  group

done:
	RET
