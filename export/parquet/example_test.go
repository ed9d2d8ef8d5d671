package parquet_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/attkit/attkit/export/parquet"
	"github.com/attkit/attkit/internal/demo"
)

func ExampleWrite() {
	trace, dir, done := demo.Open() // stands in for att.Open
	defer done()
	_, err := parquet.Write(context.Background(), trace, dir, parquet.Options{Run: "baseline", Host: "node3", Rank: new(12)})
	written, _ := fs.Glob(os.DirFS(dir), "waves/*/*/*")
	fmt.Println(written, err)
	// Output: [waves/run=baseline/host=node3/rank=12] <nil>
}
