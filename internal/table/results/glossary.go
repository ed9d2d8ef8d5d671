package results

import (
	"fmt"
	"strings"

	"github.com/attkit/attkit/internal/table"
)

// A term is the unit and meaning of a JSON field. One without a unit is a
// statistic, which has the unit of the field that holds it.
type term struct{ unit, doc string }

// describe finds a field in the glossary: first under its table's last word and
// then by itself. outer has the structs around it.
func describe(tableName string, outer []string, name string) (table.Column, error) {
	column := table.Column{Name: strings.Join(append(outer[:len(outer):len(outer)], name), "_")}
	scope := tableName[strings.LastIndex(tableName, "_")+1:]
	var docs []string
	for _, word := range append(outer[:len(outer):len(outer)], name) {
		t, found := glossary[scope+"."+word]
		if !found {
			t, found = glossary[word]
		}
		if !found {
			return column, fmt.Errorf("the column %s of the table %s has no description", column.Name, tableName)
		}
		if docs, scope = append(docs, t.doc), word; t.unit != "" {
			column.Unit = t.unit
		}
	}
	if column.Unit == "" { // a change that is the row's own
		column.Unit, docs = "cycles", append([]string{"Time for each wave"}, docs...)
	}
	column.Doc = strings.Join(docs, ": ")
	return column, nil
}

// The definitions are in docs/analysis.md.
var glossary = map[string]term{
	// What a row is about.
	"process":     {"text", "Path prefix of the traced process's files"},
	"agent":       {"id", "GPU within the process"},
	"dispatch":    {"id", "Number of the dispatch; unique only within a process"},
	"se":          {"index", "Shader engine"},
	"sa":          {"index", "Shader array"},
	"cu":          {"index", "Compute unit; on RDNA the workgroup processor"},
	"simd":        {"index", "SIMD within the compute unit"},
	"slot":        {"index", "Wave slot within the SIMD"},
	"gpu":         {"name", "Chip, or else generation"},
	"kernel":      {"text", "Name of the kernel"},
	"kernel_id":   {"id", "Row of the kernels table"},
	"code_object": {"id", "Code object within the process"},
	"pc":          {"address", "ELF virtual address in the code object"},
	"start_pc":    {"address", "First instruction"},
	"end_pc":      {"address", "Last instruction"},
	"text":        {"text", "Instruction in LLVM's syntax"},
	"mnemonic":    {"name", "Opcode"},
	"function":    {"text", "Symbol that contains the instruction"},
	"source":      {"text", "Source lines, innermost first; empty if unknown"},
	"name":        {"text", "Name"},
	"file":        {"text", "Source file; empty if unknown"},
	"line":        {"index", "Source line, from 1; 0 if unknown"},
	"class":       {"name", "Way in which waves spend time"},
	"loop_id":     {"id", "Innermost loop; null outside loops"},
	"depth":       {"count", "Level of nesting, 1 for the outermost"},

	"severity":          {"name", "note, warning or error"},
	"kind":              {"name", "Kind"},
	"message":           {"text", "Cause and remedy"},
	"diagnostics.path":  {"text", "File or folder concerned"},
	"diagnostics.count": {"count", "Times that it occurred"},

	// Statistics of the field around them.
	"count":    {"count", "number of values"},
	"mean":     {"", "mean"},
	"std_dev":  {"", "standard deviation"},
	"min":      {"", "least"},
	"p10":      {"", "10th percentile"},
	"median":   {"", "median"},
	"p90":      {"", "90th percentile"},
	"max":      {"", "greatest"},
	"exact":    {"boolean", "whether the percentiles are exact, not within 0.4%"},
	"before":   {"", "in the first trace"},
	"after":    {"", "in the second trace"},
	"delta":    {"", "after less before"},
	"relative": {"fraction", "delta over before"},
	"noise":    {"", "the delta that the spread between workgroups could explain"},

	// Kernels and costs.
	"dispatches":              {"count", "Dispatches in which it ran"},
	"waves":                   {"count", "Waves"},
	"empty_waves":             {"count", "Waves for which the trace has no instruction"},
	"empty_cycles":            {"cycles", "Sum of those waves' lifetimes"},
	"wave_cycles":             {"cycles", "Sum of the waves' lifetimes"},
	"instructions":            {"count", "Instructions executed"},
	"unresolved_instructions": {"count", "Instructions executed that have no address"},
	"hits":                    {"count", "Executions"},
	"latency":                 {"cycles", "Stall and issue"},
	"stall":                   {"cycles", "Time from the first attempt to issue until the issue"},
	"issue":                   {"cycles", "Latency less stall"},
	"idle":                    {"cycles", "Gaps before the instruction"},
	"cycles":                  {"cycles", "Wave time, summed over the waves without overlap"},
	"exposed":                 {"cycles", "Wave time that no other work on the SIMD hides"},
	"taken":                   {"count", "Times that the branch was taken; null for no branch"},
	"block_pc":                {"address", "Start of the basic block"},
	"target_pc":               {"address", "Where the branch goes"},
	"silent":                  {"boolean", "Leaves no trace when it runs"},
	"covered":                 {"fraction", "Wave time that has a source line"},
	"largest_line":            {"fraction", "Wave time of the line that has most"},
	"useful":                  {"boolean", "Whether the lines tell the code's parts apart"},

	// Loops.
	"loops.loop_id":        {"id", "Row of the loops table"},
	"loops.end_pc":         {"address", "Backward branch"},
	"parent_id":            {"id", "Loop around it"},
	"header_pc":            {"address", "Instruction with which every iteration begins"},
	"entries":              {"count", "Times that a wave came into the loop"},
	"iterations":           {"count", "Iterations, over all waves"},
	"trips":                {"count", "Iterations of one entry"},
	"iteration_cycles":     {"cycles", "Length of one iteration"},
	"prologue_cycles":      {"cycles", "Wave time before the loop"},
	"epilogue_cycles":      {"cycles", "Wave time after the loop"},
	"barrier_cycles":       {"cycles", "Wave time at barriers"},
	"memory_cycles":        {"cycles", "Wave time in the memory classes"},
	"matrix_instructions":  {"count", "Matrix instructions executed"},
	"matrix_cycles":        {"cycles", "Time in the matrix unit, by AMD's tables"},
	"unknown_opcodes":      {"text", "Matrix opcodes whose cycles are unknown"},
	"simd_utilization":     {"fraction", "Matrix cycles over the SIMDs' time"},
	"wave_utilization":     {"fraction", "Matrix cycles over the waves' time"},
	"min_wave_utilization": {"fraction", "Lowest utilisation by one wave"},
	"max_wave_utilization": {"fraction", "Highest utilisation by one wave"},
	"waves_per_simd":       {"waves", "Waves on one SIMD"},
	"simds.cycles":         {"cycles", "Time in which the SIMD held a wave of the kernel or worked for one"},
	"backlog_cycles":       {"cycles", "Time in which the matrix unit worked on after the last wave"},
	"utilization":          {"fraction", "Share of the time in which the unit was at work"},

	// Waits and waves.
	"shared":                {"boolean", "Some of the stall is an equal share among unordered operations"},
	"distance_cycles":       {"cycles", "Mean time from its issue to the start of the wait"},
	"distance_instructions": {"count", "Mean instructions from it to the wait"},
	"barriers.stall":        {"cycles", "Wave time at the barrier"},
	"meetings":              {"count", "Times that traced waves met at the barrier"},
	"lateness":              {"cycles", "Mean time by which the last wave trailed the others"},
	"wave":                  {"index", "Wave within its workgroup, in order of start"},
	"sites.cycles":          {"cycles", "Extra time at the instruction"},
	"all":                   {"cycles", "Lifetime of all waves"},
	"detailed":              {"cycles", "Lifetime of the waves traced in detail"},
	"cut_waves":             {"count", "Detailed waves whose end is missing"},
	"from":                  {"cycles", "Shortest lifetime in the bin"},
	"to":                    {"cycles", "Shortest lifetime beyond the bin"},
	"all_waves":             {"count", "Waves on any compute unit"},
	"detailed_waves":        {"count", "Waves traced in detail"},
	"median_wave":           {"", "Median wave"},
	"lifetime":              {"cycles", "Time from start to end"},
	"excess":                {"cycles", "Lifetime beyond the median wave's"},

	// Occupancy and counters.
	"begin":               {"cycles", "First start, from the stream's own zero"},
	"end":                 {"cycles", "Last end, from the stream's own zero"},
	"origin":              {"cycles", "Time of the series' first point"},
	"step":                {"cycles", "Time between the series' points"},
	"resident":            {"waves", "Mean number of resident waves during the step"},
	"peak_waves":          {"waves", "Most that were resident at once"},
	"ramp_cycles":         {"cycles", "Time until three quarters of the peak were resident"},
	"tail_cycles":         {"cycles", "Time after three quarters of the peak were last resident"},
	"kernels.cycles":      {"cycles", "Longest time on any engine from first start to last end"},
	"engines":             {"count", "Shader engines that ran it"},
	"compute_units":       {"count", "Compute units that ran it"},
	"mean_waves_per_simd": {"waves", "Mean over the units that ran it"},
	"peak_waves_per_simd": {"waves", "Most that one SIMD held"},
	"ramp_share":          {"fraction", "Ramps over the engines' time"},
	"tail_share":          {"fraction", "Tails over the engines' time"},
	"imbalance":           {"fraction", "Share of the time by which the mean engine finished sooner"},
	"resources":           {"", "Allocated"},
	"workgroup_size":      {"threads", "workgroup in x, y and z"},
	"wave_size":           {"threads", "lanes of a wave"},
	"vgprs":               {"registers", "vector registers"},
	"sgprs":               {"registers", "scalar registers"},
	"lds_bytes":           {"bytes", "LDS of a workgroup"},
	"scratch":             {"boolean", "scratch memory"},
	"limit":               {"waves", "Most waves that a SIMD can hold"},
	"limiters":            {"text", "what sets it"},
	"slots":               {"", "by the hardware's slots"},
	"by_vgprs":            {"", "by vector registers"},
	"by_sgprs":            {"", "by scalar registers"},
	"by_lds":              {"", "by LDS"},
	"by_workgroups":       {"", "by the workgroups that a unit can hold"},
	"index":               {"index", "Position in the capture's list of counters"},
	"total":               {"count", "Sum of the samples"},
	"values":              {"count", "Sum of the samples during the step"},

	// Markers.
	"marker_id":   {"id", "Number that the code sends"},
	"path":        {"text", "Names of the regions around it and its own, joined by ;"},
	"cut_regions": {"count", "Regions still open when their wave ended"},
	"self_cycles": {"cycles", "Wave time outside the regions inside it"},
	"duration":    {"cycles", "Length of one region"},

	// Comparison.
	"side":                  {"name", "The trace that has it"},
	"kernel_after":          {"text", "Name of the kernel in the second trace"},
	"kernels.detailed":      {"boolean", "Whether the waves compared are those traced in detail"},
	"mean_wave":             {"cycles", "Mean lifetime"},
	"spread":                {"cycles", "Standard deviation of the lifetimes"},
	"loops.spread":          {"cycles", "Standard deviation of the iterations"},
	"dispatch_cycles":       {"cycles", "Time of one dispatch"},
	"dispatch_waves":        {"count", "Waves of one dispatch on the traced engines"},
	"instructions_per_wave": {"count", "Instructions that a wave executes"},
	"matrix_utilization":    {"fraction", "Matrix cycles over the SIMDs' time"},
	"start_pc_before":       {"address", "First instruction in the first trace"},
	"start_pc_after":        {"address", "First instruction in the second trace"},
	"pc_before":             {"address", "Address in the first trace"},
	"pc_after":              {"address", "Address in the second trace"},
}
