package disasm

import (
	"bufio"
	"strconv"

	"github.com/goccy/go-json"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/inlinestack"
)

type jsonFrame struct {
	Function string  `json:"function"`
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Column   int     `json:"column"`
	Text     *string `json:"text,omitempty"`
}

// writeJSON builds each line from pieces, since most of it is the same for a whole function.
func writeJSON(out *bufio.Writer, o *addresstable.Object, selected []block, sources *addresstable.Sources) error {
	var line, text []byte
	for _, b := range selected {
		context, err := json.MarshalWithOption(struct {
			Function string `json:"function"`
			Object   string `json:"object"`
			Chip     string `json:"chip"`
		}{b.Name, o.Name(), o.Chip()}, json.DisableHTMLEscape())
		if err != nil {
			return err
		}
		err = eachRow(o, b, func(r *row) error {
			source, err := marshalFrames(o.Frames(r.pc), sources)
			if err != nil {
				return err
			}
			text = r.appendText(text[:0])
			line = strconv.AppendUint(append(line[:0], `{"pc":`...), r.pc, 10)
			line = strconv.AppendUint(append(line, `,"size":`...), r.size(), 10)
			// Instruction text is printable ASCII, for which Go's quoting is JSON's.
			line = strconv.AppendQuoteToASCII(append(line, `,"text":`...), string(text))
			line = append(append(line, ','), source[1:len(source)-1]...)
			line = append(append(append(line, ','), context[1:]...), '\n')
			_, err = out.Write(line)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var noFrames = []byte(`{"source":"","frames":[]}`)

func marshalFrames(frames []addresstable.Frame, sources *addresstable.Sources) ([]byte, error) {
	if len(frames) == 0 {
		return noFrames, nil
	}
	all := make([]jsonFrame, len(frames))
	for i, f := range frames {
		all[i] = jsonFrame{Function: f.Function, File: f.File, Line: f.Line, Column: f.Column}
		if sources == nil {
			continue
		}
		if text, ok := sources.Line(f.File, f.Line); ok {
			all[i].Text = &text
		}
	}
	return json.MarshalWithOption(struct {
		Source string      `json:"source"`
		Frames []jsonFrame `json:"frames"`
	}{inlinestack.Format(frames), all}, json.DisableHTMLEscape())
}
