package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/attkit/attkit/internal/display"
)

const (
	briefBytes = 20_000
	// briefText is the most characters of one string, which C++ kernel names exceed.
	briefText = 400
)

// printBrief prints a result with every list cut to the greatest length at which it fits.
// The field left_out counts the items that are gone, by the path of their lists.
func (a *app) printBrief(result any) error {
	text, err := json.Marshal(result)
	leftOut := map[string]int{}
	for most := 256; err == nil; most = most * 3 / 4 {
		p := pruner{in: json.NewDecoder(bytes.NewReader(text)), most: most, leftOut: leftOut}
		p.in.UseNumber()
		if err = p.value(""); err != nil {
			break
		}
		if text = p.out.Bytes(); len(text) <= briefBytes-500 || most <= 1 {
			break
		}
	}
	if err != nil {
		return err
	}
	if fields, isObject := bytes.CutSuffix(text, []byte("}")); isObject && len(fields) > 1 {
		counts, _ := json.Marshal(leftOut) // a map of numbers cannot fail
		text = fmt.Appendf(nil, `%s,"left_out":%s}`, fields, counts)
	}
	fmt.Fprintf(a.out, "%s\n", text)
	return nil
}

// A pruner copies JSON, in its order, without the ends of long lists and strings.
type pruner struct {
	in      *json.Decoder
	out     bytes.Buffer
	most    int
	leftOut map[string]int
}

func (p *pruner) value(path string) error {
	token, err := p.in.Token()
	if err != nil {
		return err
	}
	open, nested := token.(json.Delim)
	if !nested {
		return p.scalar(token)
	}
	p.out.WriteByte(byte(open))
	for n := 0; p.in.More() && err == nil; n++ {
		if open == '[' && n >= p.most {
			p.leftOut[path[min(1, len(path)):]]++
			err = p.in.Decode(new(json.RawMessage))
			continue
		}
		if n > 0 {
			p.out.WriteByte(',')
		}
		if open == '[' {
			err = p.value(path)
		} else {
			err = p.field(path)
		}
	}
	if err == nil {
		token, err = p.in.Token()
		fmt.Fprint(&p.out, token)
	}
	return err
}

func (p *pruner) field(path string) error {
	key, err := p.in.Token()
	if err == nil {
		err = p.scalar(key)
	}
	if err != nil {
		return err
	}
	p.out.WriteByte(':')
	return p.value(fmt.Sprint(path, ".", key))
}

func (p *pruner) scalar(token json.Token) error {
	if text, ok := token.(string); ok && len(text) > briefText {
		token = display.Shorten(text, briefText)
	}
	text, err := json.Marshal(token)
	p.out.Write(text)
	return err
}
