package viewer

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/export/internal/walk"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/source/viewerdir"
	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table/textfile"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A listing has the functions that a dispatch's waves ran, in order of first use.
type listing struct {
	dispatch  *att.Dispatch
	lines     []*line
	byAddress map[record.Address]*line
	// stray is set while the last lines are outside every function.
	stray bool

	// code is the current stream's table, and local has its lines once they have run.
	code  []record.Code
	local []*line
}

// A line is an instruction, or a heading whose text begins with a semicolon.
type line struct {
	index                      int64
	hits, latency, stall, idle int64
	rule                       *waitRule

	address      record.Address
	text, source string
	frames       []addresstable.Frame
}

func newListing(d *att.Dispatch) *listing {
	return &listing{dispatch: d, byAddress: map[record.Address]*line{}}
}

func (l *listing) enter(p *walk.Piece) {
	if p.First {
		l.local = nil
	}
	l.code, l.local = p.Code, append(l.local, make([]*line, len(p.Code)-len(l.local))...)
}

func (l *listing) add(added *line) *line {
	added.index = int64(len(l.lines))
	l.lines = append(l.lines, added)
	return added
}

// resolve finds or makes the line of an instruction of the current stream.
func (l *listing) resolve(id record.CodeID) *line {
	code := l.code[id]
	switch {
	case l.byAddress[code.Address] != nil:
	case id == 0:
		l.byAddress[code.Address] = l.add(&line{text: "; instructions whose address is not known"})
	default:
		l.addFunction(code.Address)
		if l.byAddress[code.Address] != nil {
			break
		}
		if !l.stray {
			l.add(&line{text: "; ", address: code.Address})
		}
		l.stray = true
		l.addInstruction(code.Address, code.Inst)
	}
	l.local[id] = l.byAddress[code.Address]
	return l.local[id]
}

func (l *listing) addFunction(at record.Address) {
	location := walk.Locate(l.dispatch, at)
	function := location.Function()
	at.PC = function.Start
	if function.End <= function.Start || l.byAddress[at] != nil {
		return
	}
	heading := &line{text: "; " + function.Symbol, address: at}
	if function.Name != function.Symbol {
		heading.source = function.Name
	}
	for pc, inst := range location.Object.Instructions(function.Start, function.End) {
		at.PC = pc
		if l.byAddress[at] != nil {
			continue
		}
		if heading != nil {
			l.add(heading)
			heading, l.stray = nil, false
		}
		l.addInstruction(at, inst)
	}
}

func (l *listing) addInstruction(at record.Address, inst isa.Inst) {
	object := l.dispatch.Object(at.CodeObject)
	frames := object.Frames(at.PC)
	source := inlinestack.Format(frames)
	// The viewer has no line 0, so rocprofv3 repeats the previous position.
	if before := l.lines[len(l.lines)-1]; len(frames) > 0 && frames[0].Line == 0 && len(before.frames) > 0 {
		source = before.source
	}
	l.byAddress[at] = l.add(&line{
		address: at, text: object.Text(at.PC), frames: frames, source: source,
		rule: ruleOf(inst, gpu.ArchOf(l.dispatch.GPU().Generation)),
	})
}

func (l *listing) writeCode(folder *staging.Folder, kernels []record.Address) {
	if len(l.lines) == 0 { // no wave ran on the target CU, but the code is still worth seeing
		for _, kernel := range kernels {
			l.addFunction(kernel)
		}
	}
	rows, file := newList(folder), folder.Part()
	for _, n := range l.lines {
		rows.next().Printf("[%s,0,%d,%s,%d,%d,%d,%d,%d,%d]",
			quote(n.text), n.index, quote(n.source), n.address.CodeObject, n.address.PC, n.hits, n.latency, n.stall, n.idle)
	}
	rows.moveTo(file, `{"code":[`, "]")
	file.Printf(`,"header":"ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle","version":%q`, layoutVersion)
	extension := l.describeFrames()
	if funcmap := l.describeMarkers(kernels, &extension); len(funcmap) > 0 {
		file.Printf(`,"sqtt_funcmap":%s`, marshal(funcmap))
	}
	file.Printf(`,"attkit":%s}`+"\n", marshal(extension))
	file.Keep(viewerdir.CodeFile)
}

func (l *listing) describeFrames() viewerdir.CodeExtension {
	extension := viewerdir.CodeExtension{Frames: [][][2]int{}, Functions: []string{}, Sources: map[int]string{}}
	ids := map[string]int{}
	for _, n := range l.lines {
		if own := inlinestack.Format(n.frames); own != "" && own != n.source {
			extension.Sources[int(n.index)] = own
		}
		frames := [][2]int{}
		for _, frame := range n.frames {
			if _, known := ids[frame.Function]; !known {
				ids[frame.Function] = len(ids)
				extension.Functions = append(extension.Functions, frame.Function)
			}
			frames = append(frames, [2]int{ids[frame.Function], frame.Column})
		}
		extension.Frames = append(extension.Frames, frames)
	}
	return extension
}

// describeMarkers returns the rows of "sqtt_funcmap". They have no room for
// payloads and clock bits, so the extension gets the whole sections.
func (l *listing) describeMarkers(kernels []record.Address, extension *viewerdir.CodeExtension) (rows [][]any) {
	extension.Funcmaps = map[uint64]string{}
	for _, kernel := range kernels {
		id, object := kernel.CodeObject, l.dispatch.Object(kernel.CodeObject)
		if object == nil || extension.Funcmaps[id] != "" || len(object.Section(markers.Section)) == 0 {
			continue
		}
		section := object.Section(markers.Section)
		extension.Funcmaps[id] = string(section)
		for _, m := range markers.Parse(section).List() {
			rows = append(rows, []any{id, m.ID, strings.ToUpper(string(m.Kind[:1])), m.Name, m.Location, 0})
		}
	}
	return rows
}

func (l *listing) writeStats(out io.Writer) error {
	lines := slices.DeleteFunc(slices.Clone(l.lines), func(n *line) bool { return n.address == record.Address{} })
	slices.SortStableFunc(lines, func(a, b *line) int {
		return cmp.Or(cmp.Compare(a.address.CodeObject, b.address.CodeObject), cmp.Compare(a.address.PC, b.address.PC))
	})
	text := []byte(`"CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source"` + "\n")
	for _, n := range lines {
		text = textfile.AppendCSVString(fmt.Appendf(text, "%d,%d,", n.address.CodeObject, n.address.PC), n.text)
		text = append(textfile.AppendCSVString(fmt.Appendf(text, ",%d,%d,%d,%d,", n.hits, n.latency, n.stall, n.idle), n.source), '\n')
	}
	_, err := out.Write(text)
	return err
}

// writeSnapshots copies the source files that can be found.
func (l *listing) writeSnapshots(folder *staging.Folder, sources *addresstable.Sources) {
	files := map[string]bool{}
	for _, n := range l.lines {
		for _, frame := range n.frames {
			files[frame.File] = true
		}
	}
	tree, copies, part := map[string]any{}, 0, folder.Part()
	for _, file := range slices.Sorted(maps.Keys(files)) {
		local, _ := sources.Path(file)
		if sources.Lines(file) == nil { // only text is copied
			continue
		}
		content, err := os.ReadFile(local)
		if name := fmt.Sprintf("source_%d_%s", copies, portableName(file)); err == nil && addLeaf(tree, file, name) {
			part.Buf = content
			part.Keep(name)
			copies++
		}
	}
	if copies > 0 {
		part.Printf("%s\n", marshal(tree))
		part.Keep(viewerdir.SnapshotsFile)
	}
}

// addLeaf adds a leaf under the components of a path, unless another is in the way.
func addLeaf(tree map[string]any, file, leaf string) bool {
	const deepest = 256
	names := strings.FieldsFunc(file, func(r rune) bool { return r == '/' })
	if strings.HasPrefix(file, "/") {
		names = slices.Insert(names, 0, "/")
	}
	for i, name := range names[:min(len(names), deepest)] {
		switch {
		case tree[name] != nil:
		case i == len(names)-1:
			tree[name] = leaf
			return true
		default:
			tree[name] = map[string]any{}
		}
		tree, _ = tree[name].(map[string]any)
		if tree == nil {
			break
		}
	}
	return false
}

// portableName returns a path's last element, in a form that every system allows.
func portableName(file string) string {
	const longest = 120
	name := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || strings.ContainsRune(`<>:"/|?*`, r) {
			return '_'
		}
		return r
	}, path.Base(strings.ReplaceAll(file, `\`, "/")))
	name = strings.ReplaceAll(name[max(0, len(name)-longest):], ".partial", "_partial")
	return cmp.Or(strings.TrimRight(name, ". "), "file")
}
