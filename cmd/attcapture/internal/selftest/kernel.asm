// The kernel of "attcapture selftest". It touches no memory and has no arguments,
// and every wave takes the same path, which selftest.go knows.
	.text
	.globl selftest
	.p2align 8
	.type selftest,@function
selftest:
	s_mov_b32 s0, 16
.Lloop:
	v_add_f32 v0, v0, v0
	s_and_b32 s1, s0, 1
	s_cbranch_scc0 .Leven
	v_mul_f32 v0, v0, v0
.Leven:
	s_sub_u32 s0, s0, 1
	s_cmp_lg_u32 s0, 0
	s_cbranch_scc1 .Lloop
	s_endpgm
.Lend:
	.size selftest, .Lend - selftest
	.fill 256, 4, 0xbf800000 // s_nop, since the GPU fetches ahead

	.rodata
	.p2align 6
	.macro descriptor extra:vararg
	.amdhsa_kernel selftest
	.amdhsa_next_free_vgpr 4
	.amdhsa_next_free_sgpr 8
	\extra
	.end_amdhsa_kernel
	.endm

	.if UNIFIED_REGISTERS
	descriptor .amdhsa_accum_offset 4
	.else
	descriptor
	.endif
