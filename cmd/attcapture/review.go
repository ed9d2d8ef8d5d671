package main

import (
	"os"
	"slices"

	"github.com/attkit/attkit/capture"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// The waves on the target CU have exited early if one elsewhere lived so many times
// as long as the longest of them.
const earlyExitRatio = 8

// eachBatch decodes a stream for as long as visit returns true. It reports whether the
// stream is sound that far; one that is not is left for attdecode to explain.
func eachBatch(stream capture.Stream, visit func(*record.Batch) bool) (sound bool) {
	if stream.Status == "empty" {
		return true
	}
	file, err := os.Open(stream.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	decoder, err := decode.New(file, decode.Options{})
	for err == nil {
		var batch *record.Batch
		if batch, err = decoder.Next(); err == nil && (!visit(batch) || batch.Last) {
			return !slices.ContainsFunc(batch.Diagnostics, func(d record.Diagnostic) bool {
				return d.Kind == record.Damaged || d.Kind == record.PacketsLost
			})
		}
	}
	return false
}

// mayHaveWave decodes a stream as far as its first wave on the target CU.
func mayHaveWave(stream capture.Stream) (found bool) {
	sound := eachBatch(stream, func(batch *record.Batch) bool {
		found = len(batch.Waves) > 0
		return !found
	})
	return found || !sound
}

// lifetimes holds the longest life of a wave on each SIMD that could be the target,
// by CU, over all traced engines.
type lifetimes struct {
	longest [record.MaxCUsPerArray][record.MaxSIMDsPerCU]int64
	info    record.StreamInfo
}

func (l *lifetimes) add(stream capture.Stream) (sound bool) {
	began := map[record.Place]int64{}
	return eachBatch(stream, func(batch *record.Batch) bool {
		l.info = batch.Info
		for _, event := range batch.Occupancy {
			place := event.Place
			if start, running := began[place]; running && !event.Start {
				l.longest[place.CU][place.SIMD] = max(l.longest[place.CU][place.SIMD], event.Time-start, 1)
				delete(began, place)
			} else if event.Start && !event.Inferred && place.SA == 0 {
				began[place] = event.Time
			}
		}
		return true
	})
}

// review finds out whether a kernel's waves worked on the target CU, or else where.
func (a *app) review(trace capture.Trace) (finding capture.Finding) {
	var waves lifetimes
	for _, stream := range trace.Streams {
		if stream.Status == "full" || stream.Status == "fault" || !waves.add(stream) {
			return capture.Finding{}
		}
	}
	traced, allowed := waves.info.TracedSIMDs, uint8(0xf)
	if a.options.SIMDSelect != capture.AutoSIMD {
		if gpu.ArchOf(waves.info.Generation).TracesWholeCU {
			traced = uint8(a.options.SIMDSelect) // the stream's header always says all
		}
		allowed = traced
	}
	var onTarget, best int64
	for cu, simds := range waves.longest {
		for simd, life := range simds {
			if cu == trace.TargetCU && traced>>simd&1 != 0 {
				onTarget = max(onTarget, life)
			} else if life > best && allowed>>simd&1 != 0 {
				best, finding = life, capture.Finding{Elsewhere: true, CU: cu, SIMD: simd}
			}
		}
	}
	if onTarget > 0 && best < earlyExitRatio*onTarget {
		return capture.Finding{}
	}
	finding.Missed = true
	return finding
}
