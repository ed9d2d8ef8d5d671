//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "record_amd64.h"

// SI and DI the ends of insts and steps, R8 the offset from them, R9 cursor, BX site
//
// func layAssembly(steps []Step, insts []record.Instruction, siteOf []SiteID, first record.CodeID, sites []Site, cursor, limit int64) int
TEXT ·layAssembly(SB), NOSPLIT, $0-128
	MOVQ steps_base+0(FP), DI
	MOVQ insts_base+24(FP), SI
	MOVQ insts_len+32(FP), R8
	MOVQ siteOf_base+48(FP), R13
	MOVQ cursor+104(FP), R9
	SHLQ $5, R8
	ADDQ R8, SI
	ADDQ R8, DI
	NEGQ R8
	JEQ  done

instruction:
	MOVL Inst_code(SI)(R8*1), AX
	SUBL first+72(FP), AX
	CMPQ AX, siteOf_len+56(FP)
	JCC  done
	MOVL (R13)(AX*4), AX
	CMPQ AX, sites_len+88(FP)
	JCC  done
	TESTL AX, AX
	JEQ  done

	// R10 gets the step's begin, and R11 its end.
	MOVQ    Inst_time(SI)(R8*1), R10
	MOVQ    Inst_stall(SI)(R8*1), CX
	MOVQ    Inst_duration(SI)(R8*1), DX
	LEAQ    (R10)(CX*1), R12
	LEAQ    (R10)(DX*1), R11
	CMPQ    R10, R9
	CMOVQLT R9, R10
	CMPQ    R11, R10
	CMOVQLT R10, R11
	CMPQ    R11, limit+112(FP)
	JGT     done

	IMUL3Q $Site__size, AX, BX
	ADDQ   sites_base+80(FP), BX
	MOVQ   R10, Step_Begin(DI)(R8*1)
	MOVQ   R11, Step_End(DI)(R8*1)
	MOVQ   R12, Step_Issued(DI)(R8*1)
	MOVL   AX, Step_Site(DI)(R8*1)
	MOVL   Site_Role(BX), AX
	MOVL   AX, Step_Role(DI)(R8*1)
	INCQ   Site_Hits(BX)
	ADDQ   DX, Site_Latency(BX)
	ADDQ   CX, Site_Stall(BX)
	SUBQ   R10, R9
	SUBQ   R9, Site_Gap(BX)
	MOVQ   R11, R9
	SUBQ   R10, R11
	ADDQ   R11, Site_Own(BX)
	CMPB   Inst_category(SI)(R8*1), $const_jump
	JEQ    taken

next:
	ADDQ $Next, R8
	JNE  instruction

done:
	SARQ $5, R8
	ADDQ insts_len+32(FP), R8
	MOVQ R8, ret+120(FP)
	RET

taken:
	INCQ Site_Taken(BX)
	JMP  next
