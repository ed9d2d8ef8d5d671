package bind

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// How much of a stream a look ahead of the real pass reads.
const (
	headBytes   = 256 << 10
	wholeStream = math.MaxInt64
)

// A survey is what a first look at a stream, without code, finds out.
type survey struct {
	generation int
	target     isa.Target
	// limit is how far the look was allowed to go, and whole is set if that was enough.
	limit int64
	whole bool
	// hasEnable is set if the stream has the word that enables markers.
	hasEnable  bool
	realtimeHz uint64
	markers    []decode.Load
	starts     []kernelStart
}

// A kernelStart is a kernel address at which waves started.
type kernelStart struct {
	address record.Address
	// detailed is set if a wave of it has instructions.
	detailed bool
	launch   *record.Dispatch
}

// peek decodes up to limit bytes of a stream, while visit returns true. The real
// pass reports what is wrong. Of the survey it fills in the limits and the markers.
func peek(ctx context.Context, s *source.Stream, limit int64, options decode.Options, visit func(*record.Batch) bool) *survey {
	found := &survey{limit: limit, whole: true}
	r, err := s.OpenRaw()
	if err != nil {
		return found
	}
	defer r.Close()
	limited := &io.LimitedReader{R: r, N: limit}
	decoder := decoders.Get().(*decode.Decoder)
	defer decoders.Put(decoder)
	if decoder.Reset(limited, options) != nil {
		return found
	}
	for ctx.Err() == nil {
		if batch, err := decoder.Next(); err != nil || !visit(batch) {
			break
		}
	}
	found.whole = limited.N > 0
	found.hasEnable, found.markers = decoder.Markers()
	return found
}

func look(ctx context.Context, s *source.Stream, limit int64, markersEnabled bool) *survey {
	var info record.StreamInfo
	var byKernel []kernelStart
	var used []bool
	found := peek(ctx, s, limit, decode.Options{MarkersEnabled: markersEnabled}, func(b *record.Batch) bool {
		info = b.Info
		for _, address := range b.Kernels[len(byKernel):] {
			byKernel, used = append(byKernel, kernelStart{address: address}), append(used, false)
		}
		for _, launch := range b.Dispatches {
			byKernel[launch.Kernel].launch = &launch
		}
		for _, event := range b.Occupancy {
			used[event.Kernel] = true
		}
		for i := range b.Waves {
			if w := &b.Waves[i]; len(w.Instructions) > 0 {
				byKernel[w.Kernel].detailed = true
			}
		}
		return true
	})
	found.generation, found.target, found.realtimeHz = info.Generation, info.Target, info.RealtimeHz
	for id := 1; id < len(byKernel); id++ {
		if used[id] {
			found.starts = append(found.starts, byKernel[id])
		}
	}
	return found
}

// surveyAll looks at every stream of the dispatch, and reports whether markers
// are enabled. Profilers write the enable word to only some engines, so a stream
// without it counts as enabled if another has it.
func (b *matched) surveyAll(ctx context.Context, limit int64) (enabled bool) {
	for _, s := range b.dispatch.Streams {
		if b.surveys[s] == nil || !b.surveys[s].whole {
			b.surveys[s] = look(ctx, s, limit, true)
		}
		enabled = enabled || b.surveys[s].hasEnable
	}
	for s, found := range b.surveys {
		tookMarkers := len(found.markers) > 0 || found.realtimeHz != 0 ||
			slices.ContainsFunc(found.starts, func(k kernelStart) bool { return k.address.CodeObject != 0 })
		if !enabled && tookMarkers {
			b.surveys[s] = look(ctx, s, limit, false)
		}
	}
	return enabled
}

func findMarker(markers []decode.Load, absolute uint64) (record.Address, bool) {
	for _, m := range markers {
		if absolute >= m.Address && absolute-m.Address < m.Size {
			return record.Address{CodeObject: m.CodeObject, PC: absolute - m.Address}, true
		}
	}
	return record.Address{}, false
}
