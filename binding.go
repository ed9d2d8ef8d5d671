package att

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A binding ties a dispatch's addresses to code objects. It is worked out once,
// from a survey of all the dispatch's streams, so it is the same whichever
// stream asks first.
type binding struct {
	dispatch       *Dispatch
	surveys        map[*Stream]*survey
	markersEnabled bool
	realtimeHz     uint64
	gpu            GPU
	// loads place objects where markers do not. They are in order of address.
	loads []placement
	// findings are about the dispatch's code as a whole.
	findings []record.Diagnostic

	mu sync.Mutex
	// verdicts has the outcome for each object id that has been asked for.
	verdicts map[uint64]verdict
	// used has the files that serve an id.
	used []*objectFile
}

// A verdict is an object, or the reason that there is none.
type verdict struct {
	object *addresstable.Object
	kind   record.DiagnosticKind
	reason string
}

// A witness is a kernel's start in the stream that shows most of it.
type witness struct {
	sighting
	stream *Stream
}

func (d *Dispatch) bind() *binding {
	if b := d.binding.Load(); b != nil {
		return b
	}
	d.bindMu.Lock()
	defer d.bindMu.Unlock()
	if b := d.binding.Load(); b != nil {
		return b
	}
	b := &binding{dispatch: d, surveys: map[*Stream]*survey{}, verdicts: map[uint64]verdict{}}
	if d.viewer != nil {
		b.adoptListing()
		d.binding.Store(b)
		return b
	}
	b.survey()
	b.inferAll()
	b.judgeObjects()
	b.identifyGPU()
	if d.process.trace.active() { // an interrupted survey must not serve the next pass
		d.binding.Store(b)
	}
	return b
}

// survey reads the heads of the streams. It reads them whole if code may have
// to be matched to kernels by trial, because any kernel may start late.
func (b *binding) survey() {
	d, p := b.dispatch, b.dispatch.process
	b.markersEnabled = b.surveyAll(headBytes)
	unplaced := !b.markersEnabled || slices.ContainsFunc(b.witnesses(), func(w witness) bool { return w.address.CodeObject == 0 })
	if unplaced && len(d.loads)+len(p.loads) == 0 && len(p.byID) > 0 || len(p.looseFiles()) > 0 {
		b.markersEnabled = b.surveyAll(wholeStream)
	}
	for _, s := range d.members {
		b.gpu.Generation = cmp.Or(b.gpu.Generation, b.surveys[s].generation)
		b.realtimeHz = cmp.Or(b.realtimeHz, b.surveys[s].realtimeHz)
	}
	b.loads = sortedByAddress(slices.Concat(d.loads, p.loads))
	for i, load := range b.loads {
		if load.id == 0 {
			b.loads[i].id = b.spareID(load.file)
		}
	}
}

// spareID gives a file without an id one that no other object of the dispatch has.
func (b *binding) spareID(file *objectFile) uint64 {
	p, highest := b.dispatch.process, uint64(0)
	for id := range p.byID {
		highest = max(highest, id)
	}
	for _, s := range b.dispatch.members {
		for _, marker := range b.surveys[s].markers {
			highest = max(highest, marker.CodeObject)
		}
		for _, k := range b.surveys[s].sightings {
			highest = max(highest, k.address.CodeObject)
		}
	}
	return highest + 1 + uint64(slices.Index(p.looseFiles(), file))
}

// options returns how a stream is decoded, apart from its code.
func (b *binding) options(s *Stream) decode.Options {
	return decode.Options{
		MarkersEnabled: b.markersEnabled && !b.surveys[s].hasEnable,
		Target:         b.gpu.Target,
		Locate:         func(absolute uint64) (record.Address, bool) { return b.locate(s, absolute) },
	}
}

// finalOptions adds the code, and a search of the whole stream for late markers
// should an address need one.
func (b *binding) finalOptions(s *Stream) decode.Options {
	options := b.options(s)
	options.ReadInst = b.dispatch.readInst
	if b.markersEnabled && !b.surveys[s].whole {
		allMarkers := sync.OnceValue(func() []decode.Load { return s.look(wholeStream, options.MarkersEnabled).markers })
		options.Locate = func(absolute uint64) (record.Address, bool) {
			if address, ok := b.locate(s, absolute); ok {
				return address, true
			}
			return findMarker(allMarkers(), absolute)
		}
	}
	return options
}

// locate places an address that no marker read so far covers.
func (b *binding) locate(s *Stream, absolute uint64) (record.Address, bool) {
	if address, ok := findMarker(b.surveys[s].markers, absolute); ok {
		return address, true
	}
	// Only the nearest object below the address is opened to learn its size.
	if load, ok := b.loadBelow(absolute); ok {
		if load.size == 0 {
			if object, err := load.file.read(); err == nil {
				load.size = object.LoadSize()
			}
		}
		if offset := absolute - load.address; offset < load.size {
			return record.Address{CodeObject: load.id, PC: offset}, true
		}
	}
	return record.Address{}, false
}

func (b *binding) loadBelow(absolute uint64) (placement, bool) {
	if i := sort.Search(len(b.loads), func(i int) bool { return b.loads[i].address > absolute }); i > 0 {
		return b.loads[i-1], true
	}
	return placement{}, false
}

// unreadableLoad words why the object that probably holds an address is no help.
func (b *binding) unreadableLoad(absolute uint64) string {
	if load, ok := b.loadBelow(absolute); ok {
		if _, err := load.file.read(); err != nil {
			return " (" + err.Error() + ")"
		}
	}
	return ""
}

func (b *binding) usedFiles() []*objectFile {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.used)
}

// witnesses returns each kernel of the survey once, placed if it can be.
func (b *binding) witnesses() (list []witness) {
	index := map[record.Address]int{}
	for _, s := range b.dispatch.members {
		for _, k := range b.surveys[s].sightings {
			if k.address.CodeObject == 0 {
				if placed, ok := b.locate(s, k.address.PC); ok {
					k.address = placed
				}
			}
			if i, seen := index[k.address]; !seen {
				index[k.address] = len(list)
				list = append(list, witness{k, s})
			} else if k.detailed && !list[i].detailed {
				list[i] = witness{k, s}
			}
		}
	}
	return list
}

// object returns the code object with an id. One that the survey did not meet,
// such as a library that a kernel calls, is taken on trust.
func (b *binding) object(id uint64) *addresstable.Object { return b.verdict(id).object }

func (b *binding) verdict(id uint64) verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	v, known := b.verdicts[id]
	if !known && id != 0 {
		v = b.judge(id, nil)
		b.verdicts[id] = v
	}
	return v
}

func (b *binding) judgeObjects() {
	var ids []uint64
	byID := map[uint64][]witness{}
	for _, w := range b.witnesses() {
		if id := w.address.CodeObject; id != 0 {
			if byID[id] == nil {
				ids = append(ids, id)
			}
			byID[id] = append(byID[id], w)
		}
	}
	for _, id := range ids {
		b.verdicts[id] = b.judge(id, byID[id])
		if object := b.verdicts[id].object; object != nil && b.gpu.Chip == "" {
			b.gpu.Chip = object.Chip()
		}
	}
}

func (b *binding) identifyGPU() {
	d, generation := b.dispatch, b.gpu.Generation
	chip := cmp.Or(d.gpu.Chip, b.gpu.Chip)
	if chip == "" {
		chips := slices.DeleteFunc(slices.Clone(d.process.chips), func(name string) bool {
			target, err := isa.ParseTarget(name)
			return err != nil || target.Generation() != generation
		})
		if len(chips) == 1 {
			chip = chips[0]
		}
	}
	b.gpu = d.gpu
	// Agent numbers are random, so a row is this GPU's only if no other could be.
	var matches int
	for _, a := range d.process.agents {
		if a.Chip == chip || chip == "" {
			matches++
			b.gpu = GPU{
				Chip: a.Chip, Product: a.Product, ComputeUnits: a.ComputeUnits, ShaderEngines: a.Engines,
				SIMDsPerCU: a.SIMDsPerCU, WavesPerSIMD: a.WavesPerSIMD, LDSBytes: a.LDSKiB << 10,
			}
		}
	}
	if matches > 1 {
		b.gpu = d.gpu
	}
	b.gpu.Generation, b.gpu.Chip = generation, cmp.Or(chip, b.gpu.Chip)
	b.gpu.Target, _ = isa.ParseTarget(b.gpu.Chip) // an unknown chip has no target

	usesLDS := func(w witness) bool { return w.launch != nil && w.launch.LDSBytes > 0 }
	if generation == 9 && b.gpu.Target == 0 && slices.ContainsFunc(b.witnesses(), usesLDS) {
		b.findings = append(b.findings, finding(record.Note, record.UnknownGPU,
			"nothing names the GPU, so LDS sizes are read as on MI200 and MI300; on MI350 they are 2.5 times as large; supply a code object to settle it"))
	}
}
