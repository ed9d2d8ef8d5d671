package analysis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/record"
)

func ExampleRun() {
	// This stands in for a capture: it is the trace of `attdecode demo -o DIR`.
	dir, err := os.MkdirTemp("", "example")
	if err != nil || demo.Save(dir, false) != nil {
		log.Fatal("cannot write the synthetic trace")
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	trace, err := att.Open(ctx, []string{dir}, att.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()
	results, err := analysis.Run(ctx, trace, analysis.Options{Parts: analysis.PartLoops | analysis.PartWaits})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("trips of the main loop:", results.Loops.Loops[0].Trips.Mean)
	fmt.Println("the longest wait is for:", results.Waits.Waits[0].Causes[0].Class)
	// Output:
	// trips of the main loop: 32
	// the longest wait is for: vector_memory
}

// legCounter is a [analysis.Follower] that counts a stream's legs.
type legCounter struct{ legs int }

func (*legCounter) Follow(*record.Batch)         {}
func (c *legCounter) FollowLeg(analysis.PathLeg) { c.legs++ }

func ExampleRunFollowed() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil || demo.Save(dir, false) != nil {
		log.Fatal("cannot write the synthetic trace")
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	trace, err := att.Open(ctx, []string{dir}, att.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()
	counters := make([]legCounter, len(trace.Streams()))
	results, err := analysis.RunFollowed(ctx, trace, analysis.Options{Parts: analysis.PartWaits}, func(s *att.Stream) analysis.Follower {
		return &counters[s.Index]
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("barriers:", len(results.Waits.Barriers), "legs in the first stream:", counters[0].legs)
	// Output:
	// barriers: 2 legs in the first stream: 455
}
