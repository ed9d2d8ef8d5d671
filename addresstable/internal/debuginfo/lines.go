package debuginfo

import (
	"bytes"
	"encoding/binary"
	"sort"
	"strings"

	"github.com/attkit/attkit/addresstable/internal/span"
)

// The line table is read here because dwarf.LineReader sizes its tables by
// counts that it does not check, rewrites paths, and in DWARF 5 neither prefixes
// a relative directory nor leaves an absolute file name alone.

const maxPath = 4096

type lineSections struct{ line, str, lineStr []byte }

type lineTable struct {
	files     []sourceFile
	sequences []span.Span[[]lineRow]
}

type sourceFile struct {
	parts [3][]byte // compilation directory, include directory, name
	path  string    // joined on first use
}

type lineRow struct {
	address            uint64
	file, line, column uint32
}

func (t *lineTable) find(pc uint64) (lineRow, bool) {
	s := span.Find(t.sequences, pc)
	if s == nil {
		return lineRow{}, false
	}
	rows := s.Value
	return rows[sort.Search(len(rows)-1, func(i int) bool { return rows[i+1].address > pc })], true
}

func (t *lineTable) file(index int) string {
	if index < 0 || index >= len(t.files) {
		return ""
	}
	f := &t.files[index]
	if f.path == "" && len(f.parts[2]) > 0 {
		for _, part := range f.parts {
			switch p := string(part); {
			case p == "":
			case f.path == "" || isAbsolute(p):
				f.path = p
			default:
				f.path = strings.TrimSuffix(f.path, "/") + "/" + p
			}
		}
	}
	return f.path
}

// isAbsolute accepts the paths of any system, since the compiler may have run on another.
func isAbsolute(p string) bool {
	return p[0] == '/' || strings.HasPrefix(p, `\\`) || strings.HasPrefix(p[1:], `:\`) || strings.HasPrefix(p[1:], ":/")
}

// cursor reads DWARF values. Past the end it reads zeros and sets failed.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data, c.failed = nil, true
		return nil
	}
	b := c.data[:n]
	c.data = c.data[n:]
	return b
}

func (c *cursor) fixed(size uint64) uint64 {
	var b [8]byte
	copy(b[:], c.take(size))
	return binary.LittleEndian.Uint64(b[:])
}

func (c *cursor) leb() (value uint64, bits uint) {
	for more := true; more; bits += 7 {
		b := c.fixed(1)
		value, more = value|b&0x7f<<bits, b >= 0x80
	}
	return value, min(bits, 64)
}

func (c *cursor) unsigned() uint64 {
	value, _ := c.leb()
	return value
}

func (c *cursor) signed() int64 {
	value, bits := c.leb()
	return int64(value) << (64 - bits) >> (64 - bits)
}

func (c *cursor) text() []byte {
	n := bytes.IndexByte(c.data[:min(len(c.data), maxPath)], 0)
	if n < 0 {
		c.data, c.failed = nil, true
		return nil
	}
	return c.take(uint64(n) + 1)[:n]
}

type lineHeader struct {
	sections            lineSections
	offsetSize          uint64
	minInstSize         uint64
	lineBase            int8
	lineRange, firstOp  uint8
	standardOpArguments []byte
}

// readLineTable reads the table at offset, as far as it is sound, and returns its size in bytes too.
func readLineTable(sections lineSections, offset uint64, directory string, linked bool) (lineTable, int) {
	c := &cursor{data: sections.line}
	c.take(offset)
	h := lineHeader{sections: sections, offsetSize: 4}
	length := c.fixed(4)
	if length == 0xffffffff {
		h.offsetSize, length = 8, c.fixed(8)
	}
	c.data = c.data[:min(length, uint64(len(c.data)))]
	size := len(c.data)
	version := c.fixed(2)
	if version >= 5 {
		c.take(2) // address and segment sizes
	}
	header := &cursor{data: c.take(c.fixed(h.offsetSize))}
	h.minInstSize = header.fixed(1)
	if version >= 4 {
		header.take(1) // operations per instruction
	}
	header.take(1) // default is_stmt
	h.lineBase, h.lineRange, h.firstOp = int8(header.fixed(1)), uint8(header.fixed(1)), uint8(header.fixed(1))
	h.standardOpArguments = header.take(uint64(h.firstOp) - 1)
	if header.failed || version < 2 || version > 5 || h.lineRange == 0 {
		return lineTable{}, size
	}
	t := lineTable{sequences: h.run(c, linked)}
	if version >= 5 {
		t.files = h.readFiles5(header, []byte(directory))
	} else {
		t.files = readFiles4(header, []byte(directory))
	}
	return t, size
}

func readFiles4(c *cursor, compilation []byte) []sourceFile {
	directories := [][]byte{nil}
	for d := c.text(); len(d) > 0; d = c.text() {
		directories = append(directories, d)
	}
	files := []sourceFile{{}} // numbered from 1
	for name := c.text(); len(name) > 0; name = c.text() {
		files = append(files, newSourceFile(compilation, directories, c.unsigned(), name))
		c.unsigned() // time
		c.unsigned() // size
	}
	return files
}

func newSourceFile(compilation []byte, directories [][]byte, directory uint64, name []byte) sourceFile {
	f := sourceFile{parts: [3][]byte{compilation, nil, name}}
	if directory < uint64(len(directories)) {
		f.parts[1] = directories[directory]
	}
	return f
}

func (h *lineHeader) readFiles5(c *cursor, compilation []byte) []sourceFile {
	var directories [][]byte
	var files []sourceFile
	h.readEntries(c, func(path []byte, _ uint64) { directories = append(directories, path) })
	h.readEntries(c, func(name []byte, directory uint64) {
		f := newSourceFile(compilation, directories, directory, name)
		if directory == 0 {
			f.parts[0] = nil // directory 0 is the compilation directory
		}
		files = append(files, f)
	})
	return files
}

// readEntries reads a self-describing DWARF 5 table of directories or files.
func (h *lineHeader) readEntries(c *cursor, add func(path []byte, directory uint64)) {
	const contentPath, contentDirectory = 1, 2
	formats := make([][2]uint64, c.fixed(1))
	for i := range formats {
		formats[i] = [2]uint64{c.unsigned(), c.unsigned()}
	}
	for n := c.unsigned(); n > 0 && len(formats) > 0; n-- {
		var path []byte
		var directory uint64
		for _, format := range formats {
			switch text, number := h.readForm(c, format[1]); format[0] {
			case contentPath:
				path = text
			case contentDirectory:
				directory = number
			}
		}
		if c.failed {
			return
		}
		add(path, directory)
	}
}

func (h *lineHeader) readForm(c *cursor, form uint64) (text []byte, number uint64) {
	inSection := func(section []byte) []byte {
		s := cursor{data: section}
		s.take(c.fixed(h.offsetSize))
		return s.text()
	}
	switch form {
	case 0x08: // string
		return c.text(), 0
	case 0x0e: // strp
		return inSection(h.sections.str), 0
	case 0x1f: // line_strp
		return inSection(h.sections.lineStr), 0
	case 0x0f: // udata
		return nil, c.unsigned()
	case 0x09: // block
		return nil, c.fixed(c.unsigned())
	}
	size, ok := dataFormSizes[form]
	c.failed = c.failed || !ok
	return nil, c.fixed(size)
}

var dataFormSizes = map[uint64]uint64{0x0b: 1, 0x05: 2, 0x06: 4, 0x07: 8, 0x1e: 16}

// Opcodes of the line-number program.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opSetColumn      = 5
	opConstAddPC     = 8
	opFixedAdvancePC = 9

	extendedEndSequence = 1
	extendedSetAddress  = 2
)

// run executes the line-number program.
func (h *lineHeader) run(c *cursor, linked bool) []span.Span[[]lineRow] {
	var sequences []span.Span[[]lineRow]
	var rows []lineRow
	initial := lineRow{file: 1, line: 1}
	for state := initial; len(c.data) > 0; {
		switch op := uint8(c.fixed(1)); {
		case op >= h.firstOp:
			op -= h.firstOp
			state.address += h.minInstSize * uint64(op/h.lineRange)
			state.line += uint32(int(h.lineBase) + int(op%h.lineRange))
			rows = append(rows, state)
		case op == opCopy:
			rows = append(rows, state)
		case op == opAdvancePC:
			state.address += h.minInstSize * c.unsigned()
		case op == opConstAddPC:
			state.address += h.minInstSize * uint64((255-h.firstOp)/h.lineRange)
		case op == opFixedAdvancePC:
			state.address += c.fixed(2)
		case op == opAdvanceLine:
			state.line += uint32(c.signed())
		case op == opSetFile:
			state.file = uint32(c.unsigned())
		case op == opSetColumn:
			state.column = uint32(c.unsigned())
		case op == opExtended:
			switch body := (cursor{data: c.take(c.unsigned())}); body.fixed(1) {
			case extendedSetAddress:
				state.address = body.fixed(uint64(len(body.data)))
			case extendedEndSequence:
				if len(rows) > 0 && rows[0].address < state.address && (rows[0].address > 0 || !linked) {
					sequences = append(sequences, span.Span[[]lineRow]{Start: rows[0].address, End: state.address, Value: rows})
				}
				state, rows = initial, nil
			}
		default:
			for range h.standardOpArguments[op-1] {
				c.unsigned()
			}
		}
	}
	span.Sort(sequences)
	return sequences
}
