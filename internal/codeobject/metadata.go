package codeobject

import (
	"bytes"
	"debug/elf"
	"math"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Metadata is what the NT_AMDGPU_METADATA notes say, in the HSA or the PAL ABI.
type Metadata struct {
	// Kernels holds HSA kernels and PAL hardware stages, by function symbol.
	Kernels map[string]Resources
	// PipelineHash is the .internal_pipeline_hash of a PAL object.
	PipelineHash    [2]uint64
	HasPipelineHash bool
}

// Resources is the metadata of one kernel. A missing key is 0.
type Resources struct {
	VGPRs, AGPRs, SGPRs        int
	VGPRSpills, SGPRSpills     int
	LDSBytes, ScratchBytes     int
	WaveSize, MaxWorkgroupSize int
	DynamicStack               bool
}

const noteMetadata = 32

// Metadata decodes the metadata notes. A damaged note gives the kernels before the damage.
func (f *File) Metadata() Metadata {
	m := Metadata{Kernels: map[string]Resources{}}
	budget := len(f.image) // sections may overlap
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		notes := f.Bytes(s)
		budget -= len(notes)
		if budget < 0 {
			break
		}
		for len(notes) >= 12 {
			nameSize, size, kind := uint64(le.Uint32(notes)), uint64(le.Uint32(notes[4:])), le.Uint32(notes[8:])
			start := 12 + (nameSize+3)&^3
			if start+size > uint64(len(notes)) {
				break
			}
			if kind == noteMetadata && string(cString(notes[:start], 12)) == "AMDGPU" {
				m.decode(notes[start : start+size])
			}
			notes = notes[min(start+(size+3)&^3, uint64(len(notes))):]
		}
	}
	return m
}

func (m *Metadata) decode(note []byte) {
	w := newWalker(note)
	w.fields(func(key []byte) {
		switch string(key) {
		case "amdhsa.kernels":
			w.elements(func() { m.decodeKernel(w, "") })
		case "amdpal.pipelines":
			w.elements(func() { m.decodePipeline(w) })
		default:
			w.skip()
		}
	})
}

func (m *Metadata) decodePipeline(w *walker) {
	w.fields(func(key []byte) {
		switch string(key) {
		case ".hardware_stages":
			w.fields(func(stage []byte) {
				m.decodeKernel(w, "_amdgpu_"+strings.TrimPrefix(string(stage), ".")+"_main")
			})
		case ".internal_pipeline_hash":
			words := 0
			w.elements(func() {
				m.PipelineHash[words%2] = w.uint()
				words++
			})
			m.HasPipelineHash = words == 2 && w.err == nil
		default:
			w.skip()
		}
	})
}

// decodeKernel reads a kernel or hardware stage, which is called symbol unless it names itself.
func (m *Metadata) decodeKernel(w *walker, symbol string) {
	var r Resources
	w.fields(func(key []byte) {
		switch string(key) {
		case ".symbol", ".entry_point_symbol":
			symbol = strings.TrimSuffix(string(w.text()), ".kd")
		case ".entry_point":
			// From PAL ABI 3.6 on this is a stage's usual name, and the key above is the real one.
			if name := w.text(); !bytes.HasPrefix(name, []byte("_amdgpu_")) {
				symbol = string(name)
			}
		case ".vgpr_count":
			r.VGPRs = w.count()
		case ".agpr_count":
			r.AGPRs = w.count()
		case ".sgpr_count":
			r.SGPRs = w.count()
		case ".vgpr_spill_count":
			r.VGPRSpills = w.count()
		case ".sgpr_spill_count":
			r.SGPRSpills = w.count()
		case ".group_segment_fixed_size", ".lds_size":
			r.LDSBytes = w.count()
		case ".private_segment_fixed_size", ".scratch_memory_size":
			r.ScratchBytes = w.count()
		case ".wavefront_size":
			r.WaveSize = w.count()
		case ".max_flat_workgroup_size":
			r.MaxWorkgroupSize = w.count()
		case ".uses_dynamic_stack":
			r.DynamicStack = w.peek() == msgpcode.True
			w.skip()
		default:
			w.skip()
		}
	})
	if w.err == nil {
		m.Kernels[symbol] = r
	}
}

// walker picks values out of MessagePack without building the rest, which is
// mostly argument lists. Its first error sticks and ends every loop.
type walker struct {
	data    []byte
	reader  *bytes.Reader
	decoder *msgpack.Decoder
	err     error
}

func newWalker(data []byte) *walker {
	r := bytes.NewReader(data)
	return &walker{data: data, reader: r, decoder: msgpack.NewDecoder(r)}
}

func (w *walker) peek() byte {
	if w.err != nil || w.reader.Len() == 0 {
		return msgpcode.Nil
	}
	return w.data[len(w.data)-w.reader.Len()]
}

// read runs one step of the decoder unless an earlier one failed.
func read[T any](w *walker, step func() (T, error)) (value T) {
	if w.err == nil {
		value, w.err = step()
	}
	return value
}

func (w *walker) fields(visit func(key []byte)) {
	for n := read(w, w.decoder.DecodeMapLen); n > 0 && w.err == nil; n-- {
		visit(w.text())
	}
}

func (w *walker) elements(visit func()) {
	for n := read(w, w.decoder.DecodeArrayLen); n > 0 && w.err == nil; n-- {
		visit()
	}
}

func (w *walker) uint() uint64 { return read(w, w.decoder.DecodeUint64) }

func (w *walker) count() int {
	if n := w.uint(); n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

// text returns a string without copying it.
func (w *walker) text() []byte {
	n := max(read(w, w.decoder.DecodeBytesLen), 0)
	rest := w.data[len(w.data)-w.reader.Len():]
	if n > len(rest) {
		w.err = errCut
	}
	if w.err != nil {
		return nil
	}
	w.reader.Reset(rest[n:])
	return rest[:n]
}

// skip passes one value. The decoder's own Skip recurses without limit.
func (w *walker) skip() {
	for pending := 1; pending > 0 && w.err == nil; pending-- {
		switch c := w.peek(); {
		case msgpcode.IsString(c) || msgpcode.IsBin(c):
			w.text()
		case msgpcode.IsFixedMap(c) || c == msgpcode.Map16 || c == msgpcode.Map32:
			pending += 2 * read(w, w.decoder.DecodeMapLen)
		case msgpcode.IsFixedArray(c) || c == msgpcode.Array16 || c == msgpcode.Array32:
			pending += read(w, w.decoder.DecodeArrayLen)
		default:
			w.err = w.decoder.Skip()
		}
	}
}
