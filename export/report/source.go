package report

import (
	"maps"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/display"
)

const (
	// contextLines is how much source is kept on each side of a line that has instructions.
	contextLines  = 30
	maxLineLength = 1000
)

type sourceFile struct {
	Path  string       `json:"path"`
	Found bool         `json:"found"`
	Lines []sourceLine `json:"lines"`
}

type sourceLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	// Inner and Outer are its cost as the innermost and as the outermost frame.
	Inner *cost `json:"inner,omitempty"`
	Outer *cost `json:"outer,omitempty"`
}

// A fileTable gathers the source lines that one kernel's listing refers to.
type fileTable struct {
	paths   []string
	numbers map[string]int
	lines   []map[int]*sourceLine
}

// newFileTable starts from lines in order of cost, so that the first file is the one to open.
func newFileTable(inner, outer []analysis.Group, waveTime int64) *fileTable {
	t := &fileTable{numbers: map[string]int{}}
	for _, g := range inner {
		if g.Line > 0 {
			t.line(t.file(g.File), g.Line).Inner = costOf(g.Cost, waveTime)
		}
	}
	for _, g := range outer {
		if g.Line > 0 {
			t.line(t.file(g.File), g.Line).Outer = costOf(g.Cost, waveTime)
		}
	}
	return t
}

func (t *fileTable) file(path string) int {
	if _, ok := t.numbers[path]; !ok {
		t.numbers[path] = len(t.paths)
		t.paths, t.lines = append(t.paths, path), append(t.lines, map[int]*sourceLine{})
	}
	return t.numbers[path]
}

func (t *fileTable) line(file, number int) *sourceLine {
	if t.lines[file][number] == nil {
		t.lines[file][number] = &sourceLine{Line: number}
	}
	return t.lines[file][number]
}

func (t *fileTable) frames(stack []addresstable.Frame) (frames [][2]int) {
	for _, frame := range stack {
		if frame.Line > 0 {
			file := t.file(frame.File)
			t.line(file, frame.Line)
			frames = append(frames, [2]int{file, frame.Line})
		}
	}
	return frames
}

// finish adds the text of the lines and of those around them. sources may be nil.
func (t *fileTable) finish(sources *addresstable.Sources) []sourceFile {
	files := make([]sourceFile, len(t.paths))
	for i, path := range t.paths {
		var text []string
		if sources != nil {
			text = sources.Lines(path)
		}
		for _, used := range slices.Collect(maps.Keys(t.lines[i])) {
			for number := max(used-contextLines, 1); number <= min(used+contextLines, len(text)); number++ {
				t.line(i, number).Text = display.Shorten(text[number-1], maxLineLength)
			}
		}
		files[i] = sourceFile{Path: path, Found: text != nil}
		for _, number := range slices.Sorted(maps.Keys(t.lines[i])) {
			files[i].Lines = append(files[i].Lines, *t.lines[i][number])
		}
	}
	return files
}
