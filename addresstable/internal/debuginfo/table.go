// Package debuginfo maps addresses to source lines and inline stacks through
// DWARF, with the results of llvm-symbolizer. It reads a compilation unit when
// an address first falls in it, and a function's inlined calls likewise.
package debuginfo

import (
	"debug/dwarf"
	"sync"

	"github.com/attkit/attkit/addresstable/internal/span"
	"github.com/attkit/attkit/internal/codeobject"
)

const (
	maxInlineDepth = 256
	// workPerByte bounds the attributes, ranges and string bytes read, for each
	// byte of DWARF, so that entries which share huge values cannot make reading quadratic.
	workPerByte = 256
)

// Frame is one level of an inline stack.
type Frame struct {
	Function, File string
	Line, Column   int
}

// Table is the debug information of one object. It is safe for concurrent use.
// Damaged parts give no frames. A nil Table has none at all.
type Table struct {
	mu       sync.Mutex
	data     *dwarf.Data
	sections lineSections
	units    []span.Span[*unit]
	names    map[dwarf.Offset]string
	// linked objects have no code at 0, where the linker points what it discarded.
	linked bool
	budget int
}

type unit struct {
	entry     *dwarf.Entry
	isRead    bool
	lines     lineTable
	functions []span.Span[*scope]
}

// scope is a function, or one inlined call.
type scope struct {
	offset dwarf.Offset
	isRead bool // a function's calls have been read
	calls  []span.Span[*scope]

	callFile, callLine, callColumn int
}

// New indexes the compilation units of f. It returns nil if f has no line tables.
func New(f *codeobject.File) *Table {
	t := &Table{names: map[dwarf.Offset]string{}, linked: !f.Relocatable()}
	section := func(name string) []byte {
		b := f.Relocated(name)
		t.budget += workPerByte * len(b)
		return b
	}
	t.sections.line = section(".debug_line")
	if len(t.sections.line) == 0 {
		return nil
	}
	t.sections.str, t.sections.lineStr = section(".debug_str"), section(".debug_line_str")
	_ = codeobject.Guard(func() (err error) {
		abbrev, info := section(".debug_abbrev"), section(".debug_info")
		if abbrevTablesOverlap(info, abbrev) {
			return nil // as for any damaged DWARF
		}
		t.data, err = dwarf.New(abbrev, nil, nil, info, nil, nil, section(".debug_ranges"), t.sections.str)
		if err != nil {
			return err
		}
		// AddSection only stores the bytes.
		_ = t.data.AddSection(".debug_line_str", t.sections.lineStr)
		for _, name := range []string{".debug_addr", ".debug_str_offsets", ".debug_rnglists"} {
			_ = t.data.AddSection(name, section(name))
		}
		t.readUnits()
		return nil
	})
	span.Sort(t.units)
	return t
}

func (t *Table) readUnits() {
	r := t.data.Reader()
	for e := t.next(r); e != nil; e = t.next(r) {
		if e.Tag == dwarf.TagCompileUnit || e.Tag == dwarf.TagSkeletonUnit {
			t.units = appendSpans(t, t.units, e, &unit{entry: e})
		}
		r.SkipChildren()
	}
}

// next returns the next entry, or nil at the end, at damage, or when the budget is spent.
func (t *Table) next(r *dwarf.Reader) *dwarf.Entry {
	if t.budget < 0 {
		return nil
	}
	e, err := r.Next()
	if e == nil || err != nil {
		return nil
	}
	t.budget -= 16 * (1 + len(e.Field))
	for _, field := range e.Field {
		if s, ok := field.Val.(string); ok {
			t.budget -= len(s)
		}
	}
	return e
}

// appendSpans adds a span for each address range of e.
func appendSpans[T any](t *Table, spans []span.Span[T], e *dwarf.Entry, value T) []span.Span[T] {
	ranges, _ := t.data.Ranges(e)
	t.budget -= workPerByte / 2 * len(ranges)
	for _, r := range ranges {
		if r[0] < r[1] && (r[0] > 0 || !t.linked) {
			spans = append(spans, span.Span[T]{Start: r[0], End: r[1], Value: value})
		}
	}
	return spans
}

// Frames returns the inline stack at pc, innermost first, or nil if no line table covers pc.
func (t *Table) Frames(pc uint64) (frames []Frame) {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = codeobject.Guard(func() error {
		frames = t.frames(pc)
		return nil
	})
	return frames
}

func (t *Table) frames(pc uint64) []Frame {
	found := span.Find(t.units, pc)
	if found == nil {
		return nil
	}
	u := found.Value
	if !u.isRead {
		t.readUnit(u)
	}
	row, ok := u.lines.find(pc)
	if !ok {
		return nil
	}
	var stack []*scope
	for s := span.Find(u.functions, pc); s != nil; s = span.Find(s.Value.calls, pc) {
		if len(stack) == 0 && !s.Value.isRead {
			t.readCalls(s.Value)
		}
		stack = append(stack, s.Value)
	}
	frames := make([]Frame, max(len(stack), 1))
	frames[0] = Frame{File: u.lines.file(int(row.file)), Line: int(row.line), Column: int(row.column)}
	for i := range stack {
		s := stack[len(stack)-1-i]
		frames[i].Function = t.name(s.offset)
		if i+1 < len(frames) {
			frames[i+1] = Frame{File: u.lines.file(s.callFile), Line: s.callLine, Column: s.callColumn}
		}
	}
	return frames
}

// walk visits the descendants of the entry at offset, with their depth below it, from 1.
func (t *Table) walk(offset dwarf.Offset, visit func(e *dwarf.Entry, depth int)) {
	r := t.data.Reader()
	r.Seek(offset)
	if e := t.next(r); e == nil || !e.Children {
		return
	}
	for depth := 1; depth > 0; {
		e := t.next(r)
		switch {
		case e == nil:
			return
		case e.Tag == 0:
			depth--
		default:
			visit(e, depth)
			if e.Children {
				depth++
			}
		}
	}
}

func (t *Table) readUnit(u *unit) {
	u.isRead = true
	if offset, ok := u.entry.Val(dwarf.AttrStmtList).(int64); ok && t.budget >= 0 {
		directory, _ := u.entry.Val(dwarf.AttrCompDir).(string)
		var size int
		u.lines, size = readLineTable(t.sections, uint64(offset), directory, t.linked)
		t.budget -= workPerByte / 4 * size
	}
	t.walk(u.entry.Offset, func(e *dwarf.Entry, _ int) {
		if e.Tag == dwarf.TagSubprogram {
			u.functions = appendSpans(t, u.functions, e, &scope{offset: e.Offset})
		}
	})
	span.Sort(u.functions)
}

func (t *Table) readCalls(function *scope) {
	function.isRead = true
	type open struct {
		*scope
		depth int
	}
	all, stack := []*scope{function}, []open{{function, 0}}
	t.walk(function.offset, func(e *dwarf.Entry, depth int) {
		for stack[len(stack)-1].depth >= depth {
			stack = stack[:len(stack)-1]
		}
		if e.Tag != dwarf.TagInlinedSubroutine || len(stack) == maxInlineDepth {
			return
		}
		number := func(a dwarf.Attr) int { n, _ := e.Val(a).(int64); return int(n) }
		call := &scope{
			offset:   e.Offset,
			callFile: number(dwarf.AttrCallFile), callLine: number(dwarf.AttrCallLine), callColumn: number(dwarf.AttrCallColumn),
		}
		// Calls of one function share the entry that has its name.
		if origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
			call.offset = origin
		}
		caller := stack[len(stack)-1]
		caller.calls = appendSpans(t, caller.calls, e, call)
		all, stack = append(all, call), append(stack, open{call, depth})
	})
	for _, s := range all {
		span.Sort(s.calls)
	}
}

// name returns a function's demangled linkage name, or else its plain one,
// from its own entry or those it refers to.
func (t *Table) name(offset dwarf.Offset) string {
	name, ok := t.names[offset]
	if ok {
		return name
	}
	const attrMIPSLinkageName, maxReferences = 0x2007, 8
	r := t.data.Reader()
	for at, hops := offset, 0; hops < maxReferences; hops++ {
		r.Seek(at)
		e := t.next(r)
		if e == nil {
			break
		}
		if linkage, ok := firstValue[string](e, dwarf.AttrLinkageName, attrMIPSLinkageName); ok {
			name = codeobject.Demangle(linkage)
			break
		}
		if plain, ok := e.Val(dwarf.AttrName).(string); ok && name == "" {
			name = codeobject.Demangle(plain)
		}
		at, ok = firstValue[dwarf.Offset](e, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification)
		if !ok {
			break
		}
	}
	t.names[offset] = name
	return name
}

func firstValue[T any](e *dwarf.Entry, attrs ...dwarf.Attr) (value T, ok bool) {
	for _, a := range attrs {
		value, ok = e.Val(a).(T)
		if ok {
			break
		}
	}
	return value, ok
}
