package bind

import (
	"context"
	"maps"
	"slices"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

const (
	// loadAlignment is that of every code object in the GPU's memory.
	loadAlignment = 4096
	// maxSought bounds the kernels of one dispatch whose place is sought.
	maxSought = 1024
)

// inferAll tries to place the kernels that have no known place.
func (b *matched) inferAll(ctx context.Context) {
	sought := 0
	for _, k := range b.starts() {
		if k.address.CodeObject != 0 || sought == maxSought {
			continue
		}
		if _, placedMeanwhile := b.locate(k.stream, k.address.PC); !placedMeanwhile {
			sought++
			b.infer(ctx, k)
		}
	}
}

// infer places the object that holds a kernel, if exactly one placement of one object fits.
func (b *matched) infer(ctx context.Context, k streamStart) {
	candidates := b.possiblePlacements(k)
	if len(candidates) > maxCandidates {
		return
	}
	var fitting []source.Placement
	for _, load := range candidates {
		object, _ := load.File.Read()
		options := b.options(k.stream)
		options.Locate = func(absolute uint64) (record.Address, bool) {
			return record.Address{CodeObject: load.ID, PC: absolute - load.Address}, absolute-load.Address < object.LoadSize()
		}
		placed := k
		placed.address, _ = options.Locate(k.address.PC)
		isCopy := func(other source.Placement) bool {
			return other.Address == load.Address && sameCode(other.File, object, []streamStart{placed})
		}
		outcome := b.score(ctx, object, []streamStart{placed}, func(*source.Stream) decode.Options { return options })[0]
		if !outcome.isFlawed() && !slices.ContainsFunc(fitting, isCopy) {
			fitting = append(fitting, load)
		}
	}
	if len(fitting) == 1 {
		b.loads = source.SortByAddress(append(b.loads, fitting[0]))
		b.diagnostics = append(b.diagnostics, record.Diagnosticf(record.Note, record.InferredAddress,
			"the trace does not say where its code was loaded; inferred that %s was at %#x, the only placement that fits (set it with --load FILE@ADDRESS)",
			fitting[0].File.Path, fitting[0].Address))
	}
}

// possiblePlacements returns those that put a kernel's entry at the address where its waves started.
func (b *matched) possiblePlacements(k streamStart) (list []source.Placement) {
	add := func(id uint64, file *source.ObjectFile) {
		if slices.ContainsFunc(b.loads, func(load source.Placement) bool { return load.File == file }) {
			return
		}
		object, err := file.Read()
		if err != nil {
			return
		}
		for _, kernel := range object.Kernels() {
			for _, pc := range []uint64{kernel.Entry, kernel.Entry + preloadOffset} {
				if base := k.address.PC - pc; pc <= k.address.PC && base%loadAlignment == 0 && b.isEntry(object, pc, k) {
					load := source.Placement{Address: base, ID: id, File: file}
					if id == 0 {
						load.ID = b.spareID(file)
					}
					if !slices.Contains(list, load) {
						list = append(list, load)
					}
				}
			}
		}
	}
	p := b.dispatch.Program
	// With markers, an address that they do not cover is in no object they name.
	for _, id := range slices.Sorted(maps.Keys(p.ByID)) {
		if len(b.surveys[k.stream].markers) == 0 {
			for _, file := range p.ByID[id] {
				add(id, file)
			}
		}
	}
	for _, file := range p.Loose() {
		add(0, file)
	}
	return list
}
