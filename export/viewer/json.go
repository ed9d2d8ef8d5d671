package viewer

import (
	"github.com/goccy/go-json"

	"github.com/attkit/attkit/internal/staging"
	"github.com/attkit/attkit/internal/table/textfile"
)

// A list is the inside of a JSON array or object, in the making.
type list struct {
	*staging.Part
	count int64
}

func newList(folder *staging.Folder) *list { return &list{Part: folder.Part()} }

// next starts an element.
func (l *list) next() *list {
	l.count++
	if l.count > 1 {
		l.Buf = append(l.Buf, ',')
	}
	return l
}

func (l *list) number(n int64) {
	l.next()
	l.Buf = textfile.AppendInt(l.Buf, n)
	l.Spill()
}

func (l *list) row(values ...int64) {
	l.next()
	l.Buf = textfile.AppendRow(l.Buf, values...)
	l.Spill()
}

// moveTo appends the elements to p, between two texts, and empties the list.
func (l *list) moveTo(p *staging.Part, before, after string) {
	p.Buf = append(p.Buf, before...)
	p.Take(l.Part)
	p.Buf, l.count = append(p.Buf, after...), 0
}

// marshal is for values of our own types, which always encode.
func marshal(value any) []byte {
	text, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	if err != nil {
		panic(err)
	}
	return text
}

func quote(text string) []byte { return textfile.AppendJSONString(nil, text) }
