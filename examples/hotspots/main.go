// Hotspots shows the two ways to use a trace from Go. It asks package analysis what
// limits each kernel, and then walks the records for the instructions at which
// waves stalled longest.
//
//	go run ./examples/hotspots CAPTURE
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/record"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: hotspots CAPTURE...")
	}
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, paths []string, out io.Writer) error {
	trace, err := att.Open(ctx, paths, att.Options{})
	if err != nil {
		return err
	}
	defer trace.Close()
	if err := printFindings(ctx, trace, out); err != nil {
		return err
	}
	if err := printStalls(ctx, trace, out); err != nil {
		return err
	}
	// Lost or damaged data is no error, so a result is not whole without these.
	for _, d := range trace.Diagnostics() {
		fmt.Fprintf(out, "%s: %q\n", d.Severity, d.Message)
	}
	return nil
}

func printFindings(ctx context.Context, trace *att.Trace, out io.Writer) error {
	explanation, err := analysis.Explain(ctx, trace)
	if err != nil {
		return err
	}
	for _, kernel := range explanation.Kernels {
		fmt.Fprintf(out, "%q, bound: %s\n", kernel.Name, kernel.BoundReason)
		for _, finding := range kernel.Findings {
			fmt.Fprintf(out, "  %s (at most %.0f%% to gain)\n    %s\n", finding.Title, 100*finding.AtMost, finding.Change)
		}
	}
	return nil
}

// A site is one instruction of one code object.
type site struct {
	object *addresstable.Object
	pc     uint64
}

func printStalls(ctx context.Context, trace *att.Trace, out io.Writer) error {
	stalls := map[site]int64{}
	// Ids are local to a stream. Summing by id, and looking up addresses once at
	// the stream's end, keeps maps out of the inner loop.
	var byID []int64
	err := trace.Walk(ctx, func(stream *att.Stream, batch *record.Batch) error {
		byID = append(byID, make([]int64, len(batch.Code)-len(byID))...)
		for _, wave := range batch.Waves {
			for _, inst := range wave.Instructions {
				byID[inst.Code] += inst.Stall
			}
		}
		if batch.Last {
			for id := 1; id < len(byID); id++ { // id 0 is "address unknown"
				at := batch.Code[id].Address
				stalls[site{stream.Dispatch.Object(at.CodeObject), at.PC}] += byID[id]
			}
			byID = nil
		}
		return nil
	})
	if err != nil {
		return err
	}

	sites := slices.SortedFunc(maps.Keys(stalls), func(a, b site) int {
		return cmp.Or(cmp.Compare(stalls[b], stalls[a]), cmp.Compare(a.pc, b.pc))
	})
	fmt.Fprintln(out, "Stall cycles")
	for _, s := range sites[:min(len(sites), 10)] {
		fmt.Fprintf(out, "%12d  %#x  %s\n", stalls[s], s.pc, s.object.Text(s.pc))
	}
	return nil
}
