package export_test

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/export"
	"github.com/attkit/attkit/export/arrow"
	"github.com/attkit/attkit/export/csv"
	"github.com/attkit/attkit/export/jsonl"
	"github.com/attkit/attkit/export/packed"
	"github.com/attkit/attkit/export/perfetto"
	"github.com/attkit/attkit/export/pprof"
	"github.com/attkit/attkit/export/viewer"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table/arrowfile"
	"github.com/attkit/attkit/internal/testkit/corpus"
	"github.com/attkit/attkit/internal/testkit/exporttest"
	"github.com/attkit/attkit/record"
)

type writer func(context.Context, *att.Trace, string, export.Selection) ([]att.Diagnostic, error)

func arrowWith(compression arrow.Compression) writer {
	return func(ctx context.Context, t *att.Trace, dir string, s export.Selection) ([]att.Diagnostic, error) {
		return arrow.Write(ctx, t, dir, arrow.Options{Selection: s, Compression: compression})
	}
}

var writers = map[string]writer{
	"arrow": arrowWith(arrow.Uncompressed), "zstd": arrowWith(arrow.Zstd), "lz4": arrowWith(arrow.LZ4),
	"jsonl": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) ([]att.Diagnostic, error) {
		return jsonl.Write(ctx, t, dir, jsonl.Options{Selection: s})
	},
	"csv": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) ([]att.Diagnostic, error) {
		return csv.Write(ctx, t, dir, csv.Options{Selection: s})
	},
	"packed": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) ([]att.Diagnostic, error) {
		return packed.Write(ctx, t, dir, packed.Options{Selection: s})
	},
	"viewer": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) ([]att.Diagnostic, error) {
		return viewer.Write(ctx, t, dir, viewer.Options{Selection: s})
	},
	"perfetto": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) (found []att.Diagnostic, err error) {
		err = staging.WriteFile(filepath.Join(dir, "file"), func(w io.Writer) error {
			found, err = perfetto.Write(ctx, t, w, perfetto.Options{Selection: s})
			return err
		})
		return found, err
	},
	"pprof": func(ctx context.Context, t *att.Trace, dir string, s export.Selection) (found []att.Diagnostic, err error) {
		err = staging.WriteFile(filepath.Join(dir, "file"), func(w io.Writer) error {
			found, err = pprof.Write(ctx, t, w, pprof.Options{Selection: s})
			return err
		})
		return found, err
	},
}

func TestEveryFormat(t *testing.T) {
	inputs := []string{exporttest.Demo(t), exporttest.Eventful(t)}
	selection := export.Selection{Time: export.Range{From: 1500, To: 12_000}}
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			var dirs []string
			for _, jobs := range []int{1, 4} {
				dirs = append(dirs, t.TempDir())
				diagnostics, err := write(t.Context(), exporttest.Open(t, att.Options{Jobs: jobs}, inputs...), dirs[len(dirs)-1], selection)
				require.NoError(t, err)
				assert.Subset(t, exporttest.Kinds(diagnostics), []record.DiagnosticKind{record.PacketsLost, record.LeftOut})
			}
			earlier := exporttest.Files(t, dirs[0])
			require.NotEmpty(t, earlier)
			assert.True(t, reflect.DeepEqual(earlier, exporttest.Files(t, dirs[1])), "the number of jobs changes the files")

			ctx, cancel := context.WithCancel(t.Context())
			interrupted := exporttest.Open(t, att.Options{Jobs: 1, Progress: func(int64, int64) { cancel() }}, inputs...)
			_, err := write(ctx, interrupted, dirs[0], export.Selection{})
			require.ErrorIs(t, err, context.Canceled)
			assert.True(t, reflect.DeepEqual(earlier, exporttest.Files(t, dirs[0])), "an interrupted export changed the earlier one")
		})
	}
}

func TestWaveIDsSurviveSelection(t *testing.T) {
	trace, dir := exporttest.Open(t, att.Options{}, exporttest.Eventful(t)), t.TempDir()
	_, err := arrow.Write(t.Context(), trace, dir, arrow.Options{Selection: export.Selection{Waves: []export.Range{{From: 2, To: 3}}}})
	require.NoError(t, err)
	waves, err := arrowfile.Read(filepath.Join(dir, "waves.arrow"))
	require.NoError(t, err)
	assert.Equal(t, [][]any{{int64(2)}, {int64(1)}}, [][]any{waves.Columns["wave"], waves.Columns["se"]})
	instructions, err := arrowfile.Read(filepath.Join(dir, "instructions.arrow"))
	require.NoError(t, err)
	assert.Equal(t, []any{int64(2), int64(2), int64(2), int64(2)}, instructions.Columns["wave"])
}

// readByClients has pyarrow, DuckDB, pandas and Polars compare every form of the
// tables with each other, and compares what they sum with the decoder's records.
func readByClients(t *testing.T, inputs ...string) {
	python, trace, dir := exporttest.Python(t), exporttest.Open(t, att.Options{}, inputs...), t.TempDir()
	for _, name := range []string{"arrow", "zstd", "lz4", "jsonl", "csv"} {
		_, err := writers[name](t.Context(), trace, filepath.Join(dir, name), export.Selection{})
		require.NoError(t, err)
	}
	var want strings.Builder
	for _, s := range exporttest.Streams(t, trace) {
		for _, w := range s.Waves {
			var times, stalls, durations, addresses int64
			for _, inst := range w.Instructions {
				times, stalls, durations, addresses = times+inst.Time, stalls+inst.Stall, durations+inst.Duration, addresses+int64(s.Code[inst.Code].Address.PC)
			}
			fmt.Fprintln(&want, s.Source.Index, w.Begin, w.End, len(w.Instructions), times, stalls, durations, addresses)
		}
	}
	assert.Equal(t, want.String(), exporttest.Run(t, exec.Command(python, "testdata/read_tables.py", dir)))
}

func TestClientsReadSyntheticTables(t *testing.T) { readByClients(t, exporttest.Eventful(t)) }

func TestClientsReadRealTables(t *testing.T) {
	readByClients(t, corpus.Case(t, "gfx950-counters-32se"), corpus.Case(t, "gfx1201-lds-sync"), corpus.Case(t, "gfx1100-rgp-vmem"))
}
