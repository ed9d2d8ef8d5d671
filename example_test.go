package att_test

import (
	"context"
	"fmt"
	"log"
	"os"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/demo"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// This example counts the matrix instructions that each kernel executed.
func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	if err := demo.Save(dir, false); err != nil { // what `attdecode demo -o DIR` writes
		log.Fatal(err)
	}

	ctx := context.Background()
	trace, err := att.Open(ctx, []string{dir}, att.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()

	counts := map[string]int{}
	err = trace.Walk(ctx, func(stream *att.Stream, batch *record.Batch) error {
		for _, wave := range batch.Waves {
			kernel := stream.Dispatch.KernelName(batch.Kernels[wave.Kernel])
			for _, inst := range wave.Instructions {
				if batch.Code[inst.Code].Inst.Traits.Has(isa.Matrix) {
					counts[kernel]++
				}
			}
		}
		return nil
	})
	fmt.Println(counts, err, trace.Diagnostics())
	// Output: map[synthetic_tiled_gemm:28672] <nil> []
}

func ExampleTrace_Select() {
	trace, _, done := demo.Open()
	defer done()

	waves := 0
	window := trace.Select(att.Selection{Streams: trace.Streams()[:1], From: 10_000, To: 20_000})
	_, err := window.Walk(context.Background(), func(_ *att.Stream, batch *record.Batch) error {
		for _, wave := range batch.Waves {
			if wave.First {
				waves++
			}
		}
		return nil
	})
	fmt.Println(waves, err)
	// Output: 12 <nil>
}
