package rgp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// Format reads each RGP file as one dispatch, numbered from 1 in the order of their paths.
var Format = source.Format{Extension: ".rgp", Open: open}

var (
	errNoTrace = errors.New("this RGP file holds no thread trace; capture again with instruction timing on")
	errGfx9    = errors.New("this RGP file is from a gfx9 (Vega) or older GPU, and only those of gfx10.3 and later can be read; " +
		"open it in Radeon GPU Profiler, or on an Instinct GPU record with attcapture or `rocprofv3 --att`")
)

func open(search *source.Search) (found []*source.Dispatch) {
	var captures []*files.File
	for _, folder := range search.Files.Folders {
		for _, file := range folder.Files {
			if search.MayBeTrace(file) && Is(file.Head(source.HeadSize)) {
				search.Claim(file)
				captures = append(captures, file)
			}
		}
	}
	slices.SortStableFunc(captures, func(a, b *files.File) int { return cmp.Compare(a.Path, b.Path) })
	for i, file := range captures {
		found = append(found, openFile(search, file, i+1)...)
	}
	return found
}

// openFile returns a dispatch for each GPU that the file has streams of.
func openFile(search *source.Search, file *files.File, id int) (found []*source.Dispatch) {
	plain, capture, err := readFile(search.Files, file)
	switch {
	case err != nil:
		search.Report(file.Path, record.Error, record.Damaged, err)
	case len(capture.Streams) == 0:
		search.Report(file.Path, record.Error, record.Unreadable, errNoTrace)
	}
	if capture == nil {
		return nil
	}
	program, loads := programOf(search, file, capture)
	byGPU := map[uint32]*source.Dispatch{}
	for _, s := range capture.Streams {
		d := byGPU[s.GPU]
		if d == nil {
			d = &source.Dispatch{Process: file.Path, Agent: uint64(s.GPU), ID: id, Folder: filepath.Dir(plain.Local), Program: program, Loads: loads}
			describe(search, d, capture.ASIC(s.GPU))
			byGPU[s.GPU], found = d, append(found, d)
		}
		stream := source.SectionStream(plain, s.SE, s.Offset, s.Size)
		if s.Unpacked > 0 {
			stream.OpenRaw = unpacking(stream.OpenRaw, s.Unpacked)
		}
		d.Streams = append(d.Streams, stream)
	}
	if capture.BeforeGfx10 && len(found) > 0 && !slices.ContainsFunc(found[0].Streams, hasHeader) {
		search.Report(file.Path, record.Error, record.Unreadable, errGfx9)
		return nil
	}
	return found
}

// hasHeader reports whether a stream can be decoded. On gfx9 only ROCm's profilers write the header.
func hasHeader(s *source.Stream) bool {
	_, err := token.Identify(s.Header())
	return err == nil
}

func describe(search *source.Search, d *source.Dispatch, asic ASIC) {
	chip, exact := asic.Chip()
	d.GPU = source.GPU{Chip: chip, ShaderEngines: asic.ShaderEngines, WavesPerSIMD: asic.WavesPerSIMD}
	d.RealtimeHz = asic.RealtimeHz
	if asic.namedChip() == "" {
		d.GPU.Product = asic.Name
	}
	if chip != "" && !exact {
		search.Report(d.Process, record.Note, record.UnknownGPU, fmt.Errorf(
			"the file does not name its chip, which is taken for %s because that has the %d VGPRs in a SIMD that it gives", chip, asic.VGPRs))
	}
}

func programOf(search *source.Search, file *files.File, capture *File) (program *source.Program, loads []source.Placement) {
	program = search.NewProgram()
	for _, o := range capture.Objects {
		name := fmt.Sprintf("%s (code object %d)", file.Path, o.ID)
		object := source.NewObjectFile(name, func() (*addresstable.Object, error) { return addresstable.New(name, o.Image) })
		program.AddObject(o.ID, object)
		for _, address := range o.Addresses {
			loads = append(loads, source.Placement{Address: address, ID: o.ID, File: object})
		}
	}
	program.AddLoads(search.Given)
	return program, loads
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
