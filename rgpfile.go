package att

import (
	"fmt"
	"os"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/record"
)

// openRGP returns the one dispatch of an RGP file, or none if it has no stream.
func (t *Trace) openRGP(file *files.File, given []placement) []*Dispatch {
	plain, capture, err := t.readRGP(file)
	switch {
	case err != nil:
		t.report(file.Path, record.Error, record.Damaged, err)
	case len(capture.Streams) == 0:
		t.report(file.Path, record.Error, record.Unreadable, fmt.Errorf("this RGP file holds no thread trace; capture again with instruction timing on"))
	}
	if capture == nil || len(capture.Streams) == 0 {
		return nil
	}
	p := &process{trace: t, byID: map[uint64][]*objectFile{}}
	d := &Dispatch{Process: file.Path, ID: 1, process: p}
	for _, s := range capture.Streams {
		stream := d.add(plain, s.SE)
		stream.offset, stream.Size = s.Offset, s.Size
	}
	for _, o := range capture.Objects {
		name := fmt.Sprintf("%s (code object %d)", file.Path, o.ID)
		object := newObjectFile(name, func() (*addresstable.Object, error) { return addresstable.New(name, o.Image) })
		p.addObject(o.ID, object)
		for _, address := range o.Addresses {
			d.loads = append(d.loads, placement{address: address, id: o.ID, file: object})
		}
	}
	p.addLoads(given)
	return []*Dispatch{d}
}

func (t *Trace) readRGP(file *files.File) (*files.File, *rgp.File, error) {
	plain, err := t.files.Plain(file)
	if err != nil {
		return nil, nil, err
	}
	f, err := os.Open(plain.Local)
	if err != nil {
		return nil, nil, files.Cause(err)
	}
	defer f.Close()
	capture, err := rgp.Read(f, plain.Size)
	return plain, capture, err
}
