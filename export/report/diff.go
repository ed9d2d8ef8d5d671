package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/export/report/internal/page"
	"github.com/attkit/attkit/internal/display"
)

// maxChanges bounds each list of a comparison, all of which have the largest change first.
const maxChanges = 100

// A diffPart compares one trace with the first.
type diffPart struct {
	Kernels   []kernelDiff               `json:"kernels"`
	Unmatched []analysis.UnmatchedKernel `json:"unmatched_kernels"`
	// LeftOut counts the kernels missing from the two lists.
	LeftOut int `json:"kernels_left_out"`
}

type kernelDiff struct {
	analysis.KernelDiff
	// The tones of its changes. Each list matches that of the same name.
	Tones struct {
		Dispatch     tone   `json:"dispatch_cycles"`
		MeanWave     tone   `json:"mean_wave"`
		Classes      []tone `json:"classes"`
		Instructions []tone `json:"instructions"`
	} `json:"tones"`
}

// A tone is how the page shows a change. Without one it is plain.
type tone string

// toneOf calls a change better or worse only if it counts, and exceeds a noise that was measured.
func toneOf(c analysis.Change, counts bool) tone {
	switch {
	case c.Delta != 0 && !c.Changed():
		return "noise"
	case c.Delta == 0 || c.Noise == nil || !counts:
		return ""
	case c.Delta < 0:
		return "better"
	}
	return "worse"
}

func newKernelDiff(d analysis.KernelDiff) kernelDiff {
	d.Kernel, d.KernelAfter = shortName(d.Kernel), shortName(d.KernelAfter)
	d.Loops, d.Opcodes, d.Instructions = first(d.Loops, maxChanges), first(d.Opcodes, maxChanges), first(d.Instructions, maxChanges)
	k := kernelDiff{KernelDiff: d}
	moved := d.Verdict == analysis.VerdictFaster || d.Verdict == analysis.VerdictSlower
	wavesTell := moved && !d.WaveMisleads()
	k.Tones.Dispatch = toneOf(d.DispatchCycles, moved)
	if d.MeanWave != nil {
		k.Tones.MeanWave = toneOf(*d.MeanWave, false)
	}
	k.Tones.Classes = mapped(d.Classes, func(c analysis.ClassChange) tone { return toneOf(c.Change, wavesTell) })
	k.Tones.Instructions = mapped(d.Instructions, func(c analysis.InstructionChange) tone { return toneOf(c.Change, wavesTell) })
	return k
}

// compare compares each later trace with the first, and ranks them if there are several.
func (root *index) compare(ctx context.Context, p *page.Page, inputs []Input) (err error) {
	for i := 1; i < len(inputs); i++ {
		diff, err := analysis.Compare(ctx, inputs[0].Trace, inputs[i].Trace)
		if err != nil {
			return fmt.Errorf("comparing %s with %s: %w", inputs[0].Name, inputs[i].Name, err)
		}
		part := diffPart{Kernels: mapped(first(diff.Kernels, maxChanges), newKernelDiff), Unmatched: first(diff.Unmatched, maxChanges)}
		part.LeftOut = len(diff.Kernels) - len(part.Kernels) + len(diff.Unmatched) - len(part.Unmatched)
		for u := range part.Unmatched {
			part.Unmatched[u].Kernel = shortName(part.Unmatched[u].Kernel)
		}
		for _, k := range diff.Kernels {
			root.Traces[0].setCounterpart(k.KernelID, k.KernelID)
			root.Traces[i].setCounterpart(k.KernelIDAfter, k.KernelID)
		}
		if root.Traces[i].DiffPart, err = p.AddJSON(part, nil); err != nil {
			return err
		}
	}
	if len(inputs) > 2 {
		root.Ranking, err = rank(ctx, inputs)
	}
	return err
}

func (t *traceIndex) setCounterpart(id, inFirst int) {
	if at, listed := slices.BinarySearchFunc(t.Kernels, id, func(k kernelEntry, id int) int { return k.ID - id }); listed {
		t.Kernels[at].Counterpart = &inFirst
	}
}

type ranking struct {
	analysis.Ranking
	// Traces has the place of each variant among the report's traces.
	Traces []int `json:"traces"`
}

func rank(ctx context.Context, inputs []Input) (*ranking, error) {
	r, err := analysis.Rank(ctx, mapped(inputs, func(in Input) analysis.NamedTrace { return analysis.NamedTrace{Name: in.Name, Trace: in.Trace} }))
	if err != nil {
		return nil, err
	}
	r.Diagnostics = nil
	return &ranking{*r, mapped(r.Variants, func(v analysis.Variant) int {
		return slices.IndexFunc(inputs, func(in Input) bool { return in.Name == v.Name })
	})}, nil
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// mapped returns a list that is [] in JSON if it is empty.
func mapped[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i := range list {
		converted[i] = convert(list[i])
	}
	return converted
}

func shortName(name string) string { return display.Shorten(name, maxNameLength) }
