package addresstable

import (
	"cmp"
	"debug/elf"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/addresstable/internal/span"
	"github.com/attkit/attkit/internal/codeobject"
)

// Function is a symbol and the code in [Start, End).
type Function struct {
	Symbol     string // as in the symbol table
	Name       string // demangled, or the same as Symbol
	Start, End uint64
}

// symbol is a function or kernel; its span holds the addresses.
type symbol struct {
	raw       string
	demangled string
	demangle  sync.Once

	isKernel, wave64 bool
	descriptor       descriptor // nil for a PAL shader and in a listing
	metadataKey      string
}

type symbolSpan = span.Span[*symbol]

func function(s *symbolSpan) Function {
	v := s.Value
	v.demangle.Do(func() {
		if v.demangled == "" {
			v.demangled = codeobject.Demangle(v.raw)
		}
	})
	return Function{Symbol: v.raw, Name: v.demangled, Start: s.Start, End: s.End}
}

type symbolTable struct {
	functions []symbolSpan // those with a name, kernels included
	kernels   []symbolSpan
	wave64    bool // of the first kernel
}

// nextBoundary returns the start of the first function or kernel after pc.
func (t *symbolTable) nextBoundary(pc uint64) uint64 {
	next := uint64(math.MaxUint64)
	for _, list := range [][]symbolSpan{t.functions, t.kernels} {
		if i := span.After(list, pc); i < len(list) {
			next = min(next, list[i].Start)
		}
	}
	return next
}

// Function returns the function that contains pc. A symbol without a size
// reaches to the next one, and labels inside a function are not functions.
func (o *Object) Function(pc uint64) (Function, bool) {
	t := o.symbols()
	s := span.Find(t.functions, pc)
	if s == nil {
		// Assembly may put a subroutine in the middle of its kernel.
		s = span.Find(t.kernels, pc)
	}
	if s == nil || s.Value.raw == "" {
		return Function{}, false
	}
	return function(s), true
}

// Functions returns all functions, named kernels included, in address order.
func (o *Object) Functions() []Function { return collect(o.symbols().functions, function) }

func collect[T any](symbols []symbolSpan, describe func(*symbolSpan) T) []T {
	all := make([]T, len(symbols))
	for i := range symbols {
		all[i] = describe(&symbols[i])
	}
	return all
}

// rank orders the claims to be the function at one address, best first.
type rank int

const (
	globalFunction rank = iota
	localFunction
	kernelEntry
	globalLabel
	localLabel
)

type claim struct {
	name        string
	start, size uint64
	rank        rank
	descriptor  descriptor
}

func (o *Object) readSymbols() *symbolTable {
	f := o.file()
	if f == nil {
		return &symbolTable{}
	}
	symbols := f.Symbols()
	claims := kernelClaims(f, symbols, o.code())
	hasDescriptors := len(claims) > 0
	for _, s := range symbols {
		c := claim{name: s.Name, start: s.Address, size: s.Size}
		switch {
		case !codeobject.IsCode(s.Section):
			continue
		case s.Type == elf.STT_FUNC:
			c.rank = globalFunction
		case s.Type == elf.STT_NOTYPE && !strings.HasPrefix(s.Name, ".L"):
			c.rank = globalLabel
		default:
			continue
		}
		if !s.Global {
			c.rank++
		}
		claims = append(claims, c)
	}
	all := resolveClaims(claims, o.code())
	if !hasDescriptors {
		for _, s := range all {
			r, ok := o.metadata().Kernels[s.Value.raw]
			s.Value.isKernel, s.Value.wave64, s.Value.metadataKey = ok, r.WaveSize == 64, s.Value.raw
		}
	}
	return newSymbolTable(all)
}

func newSymbolTable(all []symbolSpan) *symbolTable {
	t := &symbolTable{}
	for _, s := range all {
		if s.Value.raw != "" {
			t.functions = append(t.functions, s)
		}
		if s.Value.isKernel {
			t.kernels = append(t.kernels, s)
		}
	}
	t.wave64 = len(t.kernels) > 0 && t.kernels[0].Value.wave64
	return t
}

// resolveClaims turns claims into one symbol for each address, and gives each its end.
func resolveClaims(claims []claim, code []codeRange) []symbolSpan {
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.rank, b.rank))
	})
	var (
		all      []symbolSpan
		sized    bool   // the last symbol has its own size
		sizedEnd uint64 // how far sized symbols reach
	)
	for _, c := range claims {
		section := span.Find(code, c.start)
		if section == nil {
			continue
		}
		var last *symbolSpan
		if len(all) > 0 {
			last = &all[len(all)-1]
		}
		if last == nil || last.Start != c.start {
			inLast := last != nil && c.start < last.End
			if c.rank >= globalLabel && c.start < sizedEnd || c.rank == localLabel && inLast {
				continue
			}
			if inLast && !sized {
				last.End = c.start
			}
			all = append(all, symbolSpan{Start: c.start, End: section.End, Value: &symbol{}})
			last, sized = &all[len(all)-1], false
		}
		s := last.Value
		s.raw = cmp.Or(s.raw, c.name)
		if c.size > 0 && !sized {
			last.End, sized = c.start+min(c.size, section.End-c.start), true
			sizedEnd = max(sizedEnd, last.End)
		}
		if c.descriptor != nil && !s.isKernel {
			s.isKernel, s.wave64, s.descriptor, s.metadataKey = true, !c.descriptor.wave32(), c.descriptor, c.name
		}
	}
	return all
}
