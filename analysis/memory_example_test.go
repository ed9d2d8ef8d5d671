package analysis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/demo"
)

func ExampleMemory() {
	// This stands in for a capture: it is the trace of `attdecode demo -o DIR`.
	dir, err := os.MkdirTemp("", "example")
	if err != nil || demo.Save(dir, false) != nil {
		log.Fatal("cannot write the synthetic trace")
	}
	defer os.RemoveAll(dir)

	trace, err := att.Open(context.Background(), []string{dir}, att.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()
	results, err := analysis.Run(context.Background(), trace, analysis.Options{Parts: analysis.PartMemory | analysis.PartRegisters})
	if err != nil {
		log.Fatal(err)
	}
	first, kernel := results.Memory.LDS[0], results.Registers.Kernels[0]
	fmt.Println("the first LDS instruction is a", first.Kind, "whose addresses are known:", first.KnownShare == 1)
	fmt.Println("the live registers fit:", *kernel.PeakVector <= *kernel.AllocatedVGPRs)
	// Output:
	// the first LDS instruction is a write whose addresses are known: true
	// the live registers fit: true
}
