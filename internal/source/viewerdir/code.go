package viewerdir

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// Code is what a directory says of the code that ran.
type Code struct {
	// GPU has a Chip only if that is certain.
	GPU     GPU
	Objects map[uint64]*addresstable.Object

	// kernels and code are the tables of every stream's batches.
	kernels []record.Address
	code    []record.Code
	// byLine and byKernelID translate the numbers in the files.
	byLine     map[int64]record.CodeID
	byKernelID map[int64]record.KernelID
	// firstLines is the start of byLine, which in a real listing is all of it.
	firstLines []record.CodeID
	// byFunction has a kernel that starts in each function.
	byFunction map[record.Address]record.KernelID
	findings   []record.Diagnostic
	// targets are the instruction sets that the GPU may have, the likeliest first.
	targets []isa.Target
	// lastLine is the highest index that a wave may point to.
	lastLine     int64
	skipsAsImmed bool
	// unread says why the code file could not be read to its end.
	unread error
	// refused is set if the listing does not fit the waves, and so was left out.
	refused bool
}

// A listing is the part of the code file that belongs to one code object.
type listing struct {
	rows      []addresstable.ListingRow
	functions []addresstable.Function
}

// sharedObjects makes directories that list the same code share one object, as their
// raw dispatches would, so that analyses sum them. The zero value is ready.
type sharedObjects struct{ byDigest sync.Map }

func (o *sharedObjects) of(id uint64, chip string, l *listing, funcmap []byte) (*addresstable.Object, error) {
	object, err := addresstable.FromListing(fmt.Sprintf("%s (code object %d)", CodeFile, id), chip, l.rows, l.functions,
		addresstable.ListingSection{Name: markers.Section, Content: funcmap})
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	if err := encoder.Encode([]any{id, chip, l.functions, funcmap}); err != nil {
		return nil, err
	}
	// The encoder holds the whole text of a value, so the rows go a few at a time.
	for rows := range slices.Chunk(l.rows, 1024) {
		if err := encoder.Encode(rows); err != nil {
			return nil, err
		}
	}
	shared, _ := o.byDigest.LoadOrStore(string(digest.Sum(nil)), object)
	return shared.(*addresstable.Object), nil
}

// A codeRow is a row of the code file.
type codeRow struct {
	text, source string
	line         int64
	address      record.Address
}

// A codeFile is the content of the code file, as far as it could be read.
type codeFile struct {
	rows      []codeRow
	extension CodeExtension
	funcmaps  map[uint64][]byte
	err       error
}

func (d *directory) readCode() *Code {
	file := codeFile{funcmaps: map[uint64][]byte{}}
	file.err = d.scan(CodeFile, func(s *scanner) {
		for key := range s.members() {
			switch key {
			case "code":
				file.rows = readCodeRows(s)
			case "sqtt_funcmap":
				readFuncmaps(s, file.funcmaps)
			case "attkit":
				s.decode(&file.extension)
			}
		}
	})
	return d.buildCode(file)
}

func (d *directory) buildCode(file codeFile) *Code {
	c := &Code{
		Objects: map[uint64]*addresstable.Object{}, kernels: make([]record.Address, 1), code: make([]record.Code, 1),
		byLine: map[int64]record.CodeID{}, byKernelID: map[int64]record.KernelID{}, byFunction: map[record.Address]record.KernelID{},
		skipsAsImmed: gpu.ArchOf(d.generation).HasWGP, unread: file.err,
	}
	rows, extension, funcmaps := file.rows, file.extension, file.funcmaps
	for _, row := range rows {
		c.lastLine = max(c.lastLine, row.line)
	}
	if file.err != nil {
		c.findings = append(c.findings, damage(record.Warning, file.err, 1))
	}
	if file.err != nil || len(rows) == 0 {
		c.lastLine = math.MaxInt64 // rows are missing, which is no misfit
	}
	listings := c.list(rows, &extension)
	c.placeKernels(d, listings)
	for id, section := range extension.Funcmaps {
		funcmaps[id] = []byte(section)
		listingOf(listings, id)
	}
	c.identifyGPU(d, rows)
	for _, id := range slices.Sorted(maps.Keys(listings)) {
		chip := c.GPU.Chip
		if _, err := isa.ParseTarget(chip); err != nil {
			chip = c.GPU.Target.String()
		}
		object, err := d.objects.of(id, chip, listings[id], funcmaps[id])
		if err != nil {
			c.findings = append(c.findings, damage(record.Warning, err, 1))
			continue
		}
		c.Objects[id] = object
	}
	c.parse()
	c.firstLines = make([]record.CodeID, len(rows)+1)
	for line := range c.firstLines {
		c.firstLines[line] = c.byLine[int64(line)]
	}
	return c
}

func readCodeRows(s *scanner) (rows []codeRow) {
	for inside := s.enter('['); inside && s.more(); {
		var row codeRow
		if s.decode(&[]any{&row.text, nil, &row.line, &row.source, &row.address.CodeObject, &row.address.PC}); len(rows) == MaxCodeRows {
			s.failf("it has more than %d rows", MaxCodeRows)
		}
		if s.err == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// readFuncmaps turns the rows back into each code object's marker section.
func readFuncmaps(s *scanner, sections map[uint64][]byte) {
	for n, inside := 0, s.enter('['); inside && s.more(); n++ {
		var object, id uint64
		var letter, name, location string
		if s.decode(&[]any{&object, &id, &letter, &name, &location}); n == MaxCodeRows {
			s.failf("it has more than %d markers", MaxCodeRows)
		}
		if location != "" && letter != "U" {
			name += "@" + location
		}
		sections[object] = fmt.Appendf(sections[object], "%s:%d:%s\n", letter, id, name)
	}
}

// list numbers the instructions, and sorts the rows by code object.
func (c *Code) list(rows []codeRow, extension *CodeExtension) map[uint64]*listing {
	listings, ids := map[uint64]*listing{}, map[record.Address]record.CodeID{}
	for i, row := range rows {
		text := strings.TrimSpace(row.text)
		if text == "" || strings.HasPrefix(text, "label") || row.address == (record.Address{}) {
			continue
		}
		l := listingOf(listings, row.address.CodeObject)
		if symbol, isSymbol := strings.CutPrefix(text, ";"); isSymbol {
			// The name is derived again, so that it reads as it does from the code object.
			l.functions = append(l.functions, addresstable.Function{Symbol: strings.TrimSpace(symbol), Start: row.address.PC})
			continue
		}
		if ids[row.address] == 0 {
			ids[row.address] = record.CodeID(len(c.code))
			c.code = append(c.code, record.Code{Address: row.address})
			l.rows = append(l.rows, addresstable.ListingRow{PC: row.address.PC, Text: text, Frames: extension.enrich(i, inlinestack.Parse(cmp.Or(extension.Sources[i], row.source)))})
			if n := len(l.functions); n > 0 && row.address.PC >= l.functions[n-1].Start {
				l.functions[n-1].End = max(l.functions[n-1].End, row.address.PC+4)
			}
		}
		if other, taken := c.byLine[row.line]; taken && other != ids[row.address] {
			c.byLine[row.line] = 0 // rocprofv3 can give one index to two rows; either guess may be wrong
		} else {
			c.byLine[row.line] = ids[row.address]
		}
	}
	return listings
}

func listingOf(listings map[uint64]*listing, id uint64) *listing {
	if listings[id] == nil {
		listings[id] = &listing{}
	}
	return listings[id]
}

// enrich adds the functions and columns of a row's frames.
func (e *CodeExtension) enrich(row int, frames []addresstable.Frame) []addresstable.Frame {
	if row < len(e.Frames) && len(e.Frames[row]) == len(frames) {
		for i, f := range e.Frames[row] {
			if f[0] >= 0 && f[0] < len(e.Functions) {
				frames[i].Function, frames[i].Column = e.Functions[f[0]], max(f[1], 0)
			}
		}
	}
	return frames
}

// placeKernels finds an address for each name in the occupancy file. A kernel
// that is not in the listing has only a name, so its id stands in for the address.
func (c *Code) placeKernels(d *directory, listings map[uint64]*listing) {
	starts := map[string]record.Address{}
	for _, id := range slices.Sorted(maps.Keys(listings)) {
		for _, f := range listings[id].functions {
			starts[f.Symbol] = record.Address{CodeObject: id, PC: f.Start}
		}
	}
	ids := map[record.Address]record.KernelID{{}: 0}
	for _, id := range slices.Sorted(maps.Keys(d.kernelNames)) {
		name := d.kernelNames[id]
		var address record.Address
		_, err := fmt.Sscanf(name, "%d / 0x%x", &address.CodeObject, &address.PC)
		start, listed := starts[name]
		switch named := err != nil; {
		case id == 0:
			continue
		case d.Extension != nil && int(id) < len(d.Extension.Kernels):
			address = record.Address{CodeObject: d.Extension.Kernels[id][0], PC: d.Extension.Kernels[id][1]}
		case named && listed:
			address = start
		case named:
			address = record.Address{PC: uint64(id)}
		}
		if err != nil && (!listed || start.CodeObject != address.CodeObject) {
			l := listingOf(listings, address.CodeObject)
			l.functions = append(l.functions, addresstable.Function{Symbol: name, Start: address.PC, End: address.PC + 1})
		}
		if _, known := ids[address]; !known {
			ids[address] = record.KernelID(len(c.kernels))
			c.kernels = append(c.kernels, address)
		}
		c.byKernelID[int64(id)] = ids[address]
	}
}

// parse recovers the instructions from their text.
func (c *Code) parse() {
	var unknown int64
	var example string
	for i := 1; i < len(c.code); i++ {
		at := c.code[i].Address
		object := c.Objects[at.CodeObject]
		if object == nil {
			c.code[i] = record.Code{}
			continue
		}
		var ok bool
		if c.code[i].Inst, ok = object.Inst(at.PC); !ok {
			unknown, example = unknown+1, object.Text(at.PC)
		}
	}
	for line, id := range c.byLine {
		if c.code[id].Address == (record.Address{}) {
			delete(c.byLine, line)
		}
	}
	for id, kernel := range slices.Backward(c.kernels) {
		if start, ok := c.functionAt(kernel); ok {
			c.byFunction[start] = record.KernelID(id)
		}
	}
	if unknown > 0 {
		c.findings = append(c.findings, record.Diagnostic{Severity: record.Warning, Kind: record.CodeMismatch, Count: unknown, Message: fmt.Sprintf(
			"%d rows of %s, such as %.60q, are no instruction of %v, so loops and waits that involve them may be missed; give the .att files and code objects",
			unknown, CodeFile, example, c.GPU.Target)})
	}
}

func (c *Code) functionAt(at record.Address) (record.Address, bool) {
	if object := c.Objects[at.CodeObject]; object != nil {
		f, ok := object.Function(at.PC)
		return record.Address{CodeObject: at.CodeObject, PC: f.Start}, ok
	}
	return record.Address{}, false
}
