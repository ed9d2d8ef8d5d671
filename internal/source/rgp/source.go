package rgp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// Format reads each RGP file as one dispatch.
var Format = source.Format{Extension: ".rgp", Open: open}

var errNoTrace = errors.New("this RGP file holds no thread trace; capture again with instruction timing on")

func open(search *source.Search) (found []*source.Dispatch) {
	for _, folder := range search.Files.Folders {
		for _, file := range folder.Files {
			if search.MayBeTrace(file) && Is(file.Head(source.HeadSize)) {
				search.Claim(file)
				found = append(found, openFile(search, file))
			}
		}
	}
	return found
}

// openFile returns a dispatch that has no streams if none can be read.
func openFile(search *source.Search, file *files.File) *source.Dispatch {
	d := &source.Dispatch{Process: file.Path, ID: 1, Program: search.NewProgram()}
	plain, capture, err := readFile(search.Files, file)
	switch {
	case err != nil:
		search.Report(file.Path, record.Error, record.Damaged, err)
	case len(capture.Streams) == 0:
		search.Report(file.Path, record.Error, record.Unreadable, errNoTrace)
	}
	if capture == nil {
		return d
	}
	d.Folder = filepath.Dir(plain.Local)
	for _, s := range capture.Streams {
		d.Streams = append(d.Streams, source.SectionStream(plain, s.SE, s.Offset, s.Size))
	}
	for _, o := range capture.Objects {
		name := fmt.Sprintf("%s (code object %d)", file.Path, o.ID)
		object := source.NewObjectFile(name, func() (*addresstable.Object, error) { return addresstable.New(name, o.Image) })
		d.Program.AddObject(o.ID, object)
		for _, address := range o.Addresses {
			d.Loads = append(d.Loads, source.Placement{Address: address, ID: o.ID, File: object})
		}
	}
	d.Program.AddLoads(search.Given)
	return d
}

func readFile(set *files.Set, file *files.File) (*files.File, *File, error) {
	plain, err := set.Plain(file)
	if err != nil {
		return nil, nil, err
	}
	f, err := os.Open(plain.Local)
	if err != nil {
		return nil, nil, files.Cause(err)
	}
	defer f.Close()
	capture, err := Read(f, plain.Size)
	return plain, capture, err
}
