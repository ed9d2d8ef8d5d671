package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/attkit/attkit/isa/internal/survey"
)

// A rule applies to the mnemonics that match, from a generation on.
type rule struct {
	pattern *regexp.Regexp
	from    int
	result  string
}

func when(pattern, result string) rule { return since(9, pattern, result) }

func since(generation int, pattern, result string) rule {
	return rule{regexp.MustCompile("^(" + pattern + ")$"), generation, result}
}

// classRules are the exceptions to a format's class. The first match wins.
var classRules = []rule{
	when(`s_branch|s_cbranch_(scc|vcc|exec|cdbg).*`, "ClassBranch"),
	when(`s_delay_alu|buffer_nop|s_set_vgpr_msb`, "ClassSilent"),
	since(12, `s_wait_alu`, "ClassSilent"),
	when(`s_round_mode|s_denorm_mode|s_set_gpr_idx_.*|s_setprio_inc_wg|s_code_end`, "ClassSALU"),
	when(`s_waitcnt_.*|s_version|s_setvskip|s_sendmsg_rtn_.*|s_barrier_.*|s_wakeup_barrier|s_sleep_var`, "ClassImmed"),
	when(`image_bvh.*`, "ClassBVH"),
	since(12, `ds_bvh.*`, "ClassBVH"),
}

// traitRules all apply.
var traitRules = []rule{
	when(`s_endpgm.*`, "EndProgram"),
	when(`s_waitcnt.*|s_wait_[^x].*cnt|s_wait_idle`, "WaitCount"),
	when(`s_wait_xcnt`, "WaitTranslation"),
	when(`s_waitcnt_(vs|vm|exp|lgkm)cnt`, "WaitRegister"),
	when(`s_barrier|s_barrier_wait`, "Barrier"),
	when(`s_barrier_signal.*`, "BarrierSignal"),
	when(`s_sendmsg.*`, "SendMessage"),
	when(`s_ttracedata.*`, "TraceData"),
	when(`s_wakeup`, "Wakeup"),
	when(`.*_load(_.*)?|ds_read.*`, "Load"),
	when(`.*_store(_.*)?|ds_write[^x]*`, "Store"),
	when(`.*_atomic_.*|ds_(pk_|cond_)?(add|sub|rsub|inc|dec|min|max|and|or|xor|mskor|`+
		`cmpst|cmpstore|wrxchg|storexchg|condxchg|wrap)(2|2st64|32)?_.*`, "Atomic"),
	when(`scratch_.*`, "Scratch"),
	when(`v_(mfma_(scale_)?[fi]|smfmac_|wmma_(scale(16)?_)?(b?f|i)|swmmac_).*`, "Matrix"),
	when(`v_mfma_scale_.*|v_wmma_scale.*`, "ScaledMatrix"),
	since(12, `v_mov_b64`, "WideMove"),
	when(`s_cbranch_(scc|vcc|exec|cdbg).*`, "Conditional"),
	when(`s_(set_?pc|swap_?pc|add_pc|call|rfe).*|s_cbranch_(._fork|join)`, "Indirect"),
	when(`s_(swap_?pc|call).*`, "Call"),
}

// roleRules say how an opcode uses the wait counters, where its format does
// not. The first match wins.
var roleRules = []rule{
	when(`s_waitcnt`, "roleWaitPacked"),
	when(`s_waitcnt_vmcnt`, "roleWaitVM"),
	when(`s_waitcnt_vscnt`, "roleWaitVS"),
	when(`s_waitcnt_lgkmcnt`, "roleWaitLGKM"),
	when(`s_waitcnt_expcnt|s_wait_expcnt`, "roleWaitExp"),
	when(`s_wait_loadcnt`, "roleWaitLoad"),
	when(`s_wait_storecnt`, "roleWaitStore"),
	when(`s_wait_samplecnt`, "roleWaitSample"),
	when(`s_wait_bvhcnt`, "roleWaitBVH"),
	when(`s_wait_dscnt`, "roleWaitDS"),
	when(`s_wait_kmcnt`, "roleWaitKM"),
	when(`s_wait_asynccnt`, "roleWaitAsync"),
	when(`s_wait_tensorcnt`, "roleWaitTensor"),
	when(`s_wait_xcnt`, "roleWaitX"),
	when(`s_wait_loadcnt_dscnt`, "roleWaitLoadDS"),
	when(`s_wait_storecnt_dscnt`, "roleWaitStoreDS"),
	when(`s_wait_idle`, "roleWaitIdle"),
	when(`s_sendmsg_rtn_.*`, "roleScalarTwice"),
	when(`s_sendmsg.*|s_get_barrier_state|s_barrier_signal_isfirst|s_barrier_leave`, "roleScalar"),
	when(`.*prefetch.*|buffer_nop`, "roleUncounted"),
	when(`.*_load_async_.*|ds_atomic_async_.*`, "roleAsyncLoad"),
	when(`.*_store_async_.*`, "roleAsyncStore"),
	when(`tensor_(load|store)_.*`, "roleTensor"),
	when(`tensor_.*`, "roleUncounted"),
	when(`s_.*(dwordx\d+|_x2)|s_(buffer_)?load_b(64|96|128|256|512)|s_mem(real)?time`, "roleScalarTwice"),
	when(`ds_gws_.*`, "roleGDS"),
	when(`image_bvh.*`, "roleBVH"),
	when(`image_(sample|gather|get_lod|msaa_load).*`, "roleSample"),
	when(`(buffer|flat|global|image)_atomic_.*`, "roleAtomic"),
	when(`(t?buffer|flat|global|scratch|image)_store.*|global_wb.*`, "roleStore"),
}

// meaningOf returns what a trace needs to know of an opcode, as a literal of
// isa's type meaning. It is worked out here, from names, so that nothing has
// to read names at run time.
func meaningOf(op *survey.Opcode) string {
	first := func(rules []rule) string { return append(matches(rules, op), "0")[0] }
	traits := cmp.Or(strings.Join(matches(traitRules, op), " | "), "0")
	var t timing
	if strings.Contains(traits, "Matrix") {
		t = timingOf(op)
	}
	return fmt.Sprintf("{%q, %s, %s, %s, %d, %d}", op.Mnemonic, traits, first(classRules), first(roleRules), t.cycles, t.with8BitAOrB)
}

func matches(rules []rule, op *survey.Opcode) (results []string) {
	for _, r := range rules {
		if op.Target.Generation >= r.from && r.pattern.MatchString(op.Mnemonic) {
			results = append(results, r.result)
		}
	}
	return results
}
