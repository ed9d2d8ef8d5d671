package export_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/export/perfetto"
	"github.com/attkit/attkit/internal/demo"
)

// One trace can be exported any number of times, in any formats.
func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	capture := filepath.Join(dir, "capture")
	if err := demo.Save(capture, false); err != nil { // stands in for a real capture
		log.Fatal(err)
	}

	ctx := context.Background()
	trace, err := att.Open(ctx, []string{capture}, att.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer trace.Close()
	if _, err := arrow.Write(ctx, trace, filepath.Join(dir, "tables"), arrow.Options{Compression: arrow.Zstd}); err != nil {
		log.Fatal(err)
	}
	firstWaves := export.Selection{Waves: []export.Range{{From: 0, To: 4}}}
	diagnostics, err := perfetto.Write(ctx, trace, io.Discard, perfetto.Options{Selection: firstWaves})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range diagnostics {
		fmt.Printf("%s: %s\n", d.Severity, d.Message)
	}
	// Output: note: this export is limited to waves 0-3, and has 4 instruction-traced waves
}
