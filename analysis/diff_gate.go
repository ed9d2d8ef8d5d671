package analysis

import "github.com/attkit/attkit/record"

// A GateFigure is the figure that a [Gate] follows.
type GateFigure string

// The figures.
const (
	GateOnDispatch GateFigure = "dispatch" // [KernelDiff.DispatchCycles]
	GateOnWave     GateFigure = "wave"     // [KernelDiff.MeanWave]
)

// A Gate is a comparison held to a limit.
type Gate struct {
	FailAbove float64 `json:"fail_above"`
	// Failed is set unless every kernel was judged, and none is slower.
	Failed bool `json:"failed"`
	// Kernels names those whose figure rose by more than FailAbove.
	Kernels  []string   `json:"kernels"`
	On       GateFigure `json:"on"`
	Unjudged []Unjudged `json:"unjudged"`
}

// Unjudged is something that a [Gate] could not judge.
type Unjudged struct {
	// Kernel is empty for a part of a trace whose kernel is unknown.
	Kernel string `json:"kernel" unit:"text" doc:"Name of the kernel"`
	Reason string `json:"reason" unit:"text" doc:"Why it could not be judged"`
}

// Gate holds every kernel's figure to a rise of at most a share, whatever the noise.
func (d *Diff) Gate(failAbove float64, on GateFigure) Gate {
	g := Gate{FailAbove: failAbove, On: on, Kernels: []string{}, Unjudged: []Unjudged{}}
	for i := range d.Kernels {
		k := &d.Kernels[i]
		figure := &k.DispatchCycles
		if on == GateOnWave {
			figure = k.MeanWave
		}
		switch {
		case k.Verdict == VerdictUnknown:
			g.Unjudged = append(g.Unjudged, Unjudged{k.Kernel, k.Reason})
		case figure == nil:
			g.Unjudged = append(g.Unjudged, Unjudged{k.Kernel, "a trace holds no wave from its start to its end"})
		case figure.Delta > failAbove*figure.Before:
			g.Kernels = append(g.Kernels, k.Kernel)
		}
	}
	for _, k := range d.Unmatched {
		g.Unjudged = append(g.Unjudged, Unjudged{k.Kernel, "it is only in the trace " + k.Side + "; leave it out with --kernel if that is meant"})
	}
	// A stream that is lost whole may have held a kernel that neither trace now shows.
	for _, diagnostic := range d.Diagnostics {
		if diagnostic.Severity == record.Error && len(g.Unjudged) == 0 {
			g.Unjudged = append(g.Unjudged, Unjudged{Reason: diagnostic.Path + " is not whole; record it again"})
		}
	}
	g.Failed = len(g.Kernels)+len(g.Unjudged) > 0
	return g
}
