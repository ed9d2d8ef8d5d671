package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/goccy/go-json"
	"github.com/spf13/cobra"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/display"
	"github.com/attkit/attkit/record"
)

func init() { commands = append(commands, newTokens) }

func newTokens(a *app) *cobra.Command {
	return a.withLineLimit(&cobra.Command{
		Use:   "tokens INPUT...",
		Short: "Dump the raw tokens of each stream",
		Long: `Prints each token's byte offset (".5" is the middle of a byte), time, kind and
fields. With --json each line is an object. Tokens belong to no kernel, so
--kernel keeps the streams in which a matching kernel ran.`,
		Args: needsInput,
		RunE: a.onTrace(a.tokens),
	})
}

func (a *app) tokens(ctx context.Context, trace *att.Trace) error {
	// A decoding pass finds the damage and the kernels, which tokens do not show.
	// Its failure does not stop the dump: a stream it refuses is worth looking at.
	ran := map[*att.Stream]bool{}
	passErr := trace.Walk(ctx, func(s *att.Stream, b *record.Batch) error {
		ran[s] = ran[s] || len(b.Occupancy) > 0
		return nil
	})
	a.progress.clear()
	dumped := false
	for _, s := range trace.Streams() {
		if a.kernel == "" || ran[s] {
			count, err := a.dumpTokens(ctx, s)
			if err != nil {
				return err
			}
			dumped = dumped || count > 0
		}
	}
	if !dumped {
		return cmp.Or(passErr, errors.New("the input has no raw stream, so no tokens; give the .att files, not a viewer directory"))
	}
	return nil
}

// dumpTokens returns errors of output only. Those of the stream are diagnostics.
func (a *app) dumpTokens(ctx context.Context, s *att.Stream) (count int, err error) {
	r, err := s.Open()
	if err != nil {
		return 0, nil //nolint:nilerr // see above
	}
	defer r.Close()
	path, _ := json.Marshal(s.Path)
	lead := fmt.Appendf(nil, `{"path":%s,"dispatch":%d,"se":%d`, path, s.Dispatch.ID, s.SE)
	var line []byte
	for t, readErr := range decode.Tokens(r) {
		if readErr != nil {
			break
		}
		switch {
		case a.json:
			line = appendTokenJSON(append(line[:0], lead...), t)
		case count == 0:
			fmt.Fprintf(a.out, "# %s: dispatch %d, SE %d\n#%11s %12s  kind\n", display.Safe(s.Path), s.Dispatch.ID, s.SE, "offset", "time")
			fallthrough
		default:
			line = appendTokenText(line[:0], t)
		}
		if _, err := a.out.Write(line); err != nil {
			return count, err
		}
		count++
		if count%(1<<12) == 0 && ctx.Err() != nil {
			break
		}
	}
	return count, ctx.Err()
}

func appendTokenText(line []byte, t decode.Token) []byte {
	line = fmt.Appendf(line, "%10d%-2s %12d  %s", t.BitOffset/8, [2]string{"", ".5"}[t.BitOffset/4%2], t.Time, t.Kind)
	for _, f := range t.Fields {
		line = append(append(append(line, ' '), f.Name...), '=')
		switch f.Name {
		case "register", "value", "mask", "statuses", "flags", "words":
			line = strconv.AppendUint(append(line, "0x"...), f.Value, 16)
		default:
			line = strconv.AppendUint(line, f.Value, 10)
		}
	}
	return append(line, '\n')
}

func appendTokenJSON(line []byte, t decode.Token) []byte {
	line = fmt.Appendf(line, `,"bit_offset":%d,"bits":%d,"time":%d,"kind":"%s","fields":{`, t.BitOffset, t.Bits, t.Time, t.Kind)
	for i, f := range t.Fields {
		if i > 0 {
			line = append(line, ',')
		}
		line = strconv.AppendUint(append(append(append(line, '"'), f.Name...), `":`...), f.Value, 10)
	}
	return append(line, "}}\n"...)
}
