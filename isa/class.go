package isa

import "github.com/attkit/attkit/isa/internal/encoding"

// Class is the kind of event that an instruction leaves in a thread trace.
type Class uint8

// The classes.
const (
	ClassUnknown Class = iota // not an instruction
	ClassSMEM                 // scalar memory
	ClassSALU                 // scalar arithmetic, and jumps through a register
	ClassVMEM                 // global, scratch, buffer and image memory
	ClassFLAT                 // memory through a generic address
	ClassLDS                  // local data share
	ClassVALU                 // vector arithmetic, matrix instructions included
	ClassImmed                // done at issue: waits, barriers, messages, no-ops
	ClassBVH                  // ray tracing
	ClassBranch               // a branch to a constant target
	ClassSilent               // leaves no event: scheduling hints and exports
)

var classNames = [...]string{"unknown", "SMEM", "SALU", "VMEM", "FLAT", "LDS", "VALU", "IMMED", "BVH", "branch", "silent"}

// String returns a short name such as "VALU" or "branch".
func (c Class) String() string {
	if int(c) >= len(classNames) {
		c = ClassUnknown
	}
	return classNames[c]
}

// Traits is a set of facts about an instruction's opcode.
type Traits uint32

// The traits.
const (
	EndProgram      Traits = 1 << iota // s_endpgm*
	WaitCount                          // s_waitcnt*, s_wait_idle, and s_wait_*cnt but for s_wait_xcnt
	WaitRegister                       // the s_waitcnt_* forms that can name a register
	Barrier                            // waits for the workgroup: s_barrier, s_barrier_wait
	BarrierSignal                      // s_barrier_signal*
	SendMessage                        // s_sendmsg*
	TraceData                          // s_ttracedata*
	Wakeup                             // s_wakeup
	Load                               // *_load*, and ds_read*, as ds_load* was called before gfx11
	Store                              // *_store*, and ds_write*
	Atomic                             // *_atomic_*, and the read-modify-write ds_* opcodes
	Scratch                            // scratch_*
	Matrix                             // v_mfma_*, v_smfmac_*, v_wmma_*, v_swmmac_*
	ScaledMatrix                       // v_mfma_scale_*, v_wmma_scale*
	Conditional                        // s_cbranch_*
	Indirect                           // jumps that a trace follows by address: s_setpc, s_swappc, s_call, s_rfe, s_add_pc
	Call                               // s_swappc, s_call
	WaitTranslation                    // s_wait_xcnt, which waits for addresses to be translated, and for no data
	WideMove                           // v_mov_b64 on gfx1250, which takes two cycles but is traced as one
)

// Has reports whether t has any of the given traits.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// A meaning is what holds for a mnemonic in every encoding.
type meaning struct {
	mnemonic string
	traits   Traits
	class    Class // zero for the format's usual class
	role     role  // zero for the format's usual role

	cycles     uint8 // in the matrix pipe; zero if not known
	cycles8Bit uint8 // if not zero, replaces cycles when A or B has an 8-bit format
}

// A slot is one opcode of one format of one target. Both indices are zero if
// the opcode is not assigned.
type slot struct{ meaning, form uint16 }

// formats holds what is true of a format's opcodes unless their meaning says otherwise.
var formats = [encoding.NumFormats]struct {
	mnemonic string
	traits   Traits
	class    Class
	role     role
}{
	encoding.SOP1:     {"unknown_sop1", 0, ClassSALU, 0},
	encoding.SOP2:     {"unknown_sop2", 0, ClassSALU, 0},
	encoding.SOPC:     {"unknown_sopc", 0, ClassSALU, 0},
	encoding.SOPK:     {"unknown_sopk", 0, ClassSALU, 0},
	encoding.SOPP:     {"unknown_sopp", 0, ClassImmed, 0},
	encoding.SMEM:     {"unknown_smem", 0, ClassSMEM, roleScalar},
	encoding.VOP1:     {"unknown_vop1", 0, ClassVALU, 0},
	encoding.VOP2:     {"unknown_vop2", 0, ClassVALU, 0},
	encoding.VOPC:     {"unknown_vopc", 0, ClassVALU, 0},
	encoding.VOP3:     {"unknown_vop3", 0, ClassVALU, 0},
	encoding.VOP3P:    {"unknown_vop3p", 0, ClassVALU, 0},
	encoding.VOP3PX:   {"unknown_vop3px", 0, ClassVALU, 0},
	encoding.VOP3PX16: {"unknown_vop3px", 0, ClassVALU, 0},
	encoding.VOPD3:    {"unknown_vopd", 0, ClassVALU, 0},
	encoding.VOPD3Y:   {"unknown_vopd", 0, ClassVALU, 0},
	encoding.VOPD:     {"unknown_vopd", 0, ClassVALU, 0},
	encoding.VOPDY:    {"unknown_vopd", 0, ClassVALU, 0},
	encoding.VINTRP:   {"unknown_vintrp", 0, ClassVALU, 0},
	encoding.VINTERP:  {"unknown_vinterp", 0, ClassVALU, 0},
	encoding.LDSDIR:   {"unknown_ldsdir", 0, ClassLDS, roleExport},
	encoding.DS:       {"unknown_ds", 0, ClassLDS, roleLDS},
	encoding.FLAT:     {"unknown_flat", 0, ClassFLAT, roleLoad},
	encoding.SCRATCH:  {"unknown_scratch", Scratch, ClassVMEM, roleLoad},
	encoding.GLOBAL:   {"unknown_global", 0, ClassVMEM, roleLoad},
	encoding.MUBUF:    {"unknown_buffer", 0, ClassVMEM, roleLoad},
	encoding.MTBUF:    {"unknown_tbuffer", 0, ClassVMEM, roleLoad},
	encoding.MIMG:     {"unknown_image", 0, ClassVMEM, roleLoad},
	encoding.VSAMPLE:  {"unknown_sample", 0, ClassVMEM, roleSample},
	encoding.EXP:      {"unknown_export", 0, ClassSilent, roleExport},
}
