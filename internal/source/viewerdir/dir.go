package viewerdir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/internal/gpu"
	"github.com/attkit/attkit/record"
)

// Limits on what one directory may hold.
const (
	maxEngines  = 1024
	MaxWaves    = 2 << 20
	maxKernels  = 1 << 20
	MaxCodeRows = 1 << 20
	maxCounters = 64
)

// A directory is an opened directory. Its methods are safe for concurrent use.
type directory struct {
	// Extension is nil unless attkit wrote the directory.
	Extension    *Extension
	CounterNames []string

	folder *files.Folder
	// homes are the real folders that a linked file may lie in.
	homes      []string
	generation int
	engines    map[int]*engine
	waves      int
	// kernelNames is keyed by the ids of the occupancy file.
	kernelNames map[uint32]string
	packed      bool
	realtimeHz  uint64
	findings    []record.Diagnostic
	code        func() *Code
	objects     *sharedObjects
	side        func() sideFiles
}

// An engine says where a shader engine's records are.
type engine struct {
	waves                 []waveEntry
	shaderData, otherSIMD []string
	// These are offsets of arrays in the occupancy and realtime files, or 0.
	occupancy, events, realtime int64
	occupancyRows               int
}

// A waveEntry is a wave as the index lists it.
type waveEntry struct {
	file       string
	begin, end int64
	simd, slot uint8
	// quiet is set, in place of file, for a wave that has none.
	quiet *QuietWave
}

// A refusal is the error for a sound directory that holds nothing we can read.
type refusal string

func (r refusal) Error() string { return string(r) }

// isDir reports whether a folder is meant to be a viewer directory.
func isDir(folder *files.Folder) bool {
	_, _, named := ParseName(filepath.Base(folder.Path))
	return folder.File(IndexFile) != nil && (named || folder.File(CodeFile) != nil || folder.File(OccupancyFile) != nil)
}

// openDir reads the index of a folder for which isDir holds. Damage to other files
// becomes diagnostics.
func openDir(folder *files.Folder, objects *sharedObjects, side func() sideFiles) (*directory, error) {
	d := &directory{folder: folder, engines: map[int]*engine{}, kernelNames: map[uint32]string{}, objects: objects, side: side}
	d.code = sync.OnceValue(d.readFittingCode)
	// Download caches make every file a link into one other folder.
	d.homes = []string{files.RealPath(folder.Local), filepath.Dir(files.RealPath(folder.File(IndexFile).Local))}
	if err := d.readIndex(); err != nil {
		return nil, err
	}
	d.note(record.Error, d.scan(OccupancyFile, d.indexOccupancy))
	if folder.File(RealtimeFile) != nil {
		d.note(record.Error, d.scan(RealtimeFile, d.indexRealtime))
	}
	if len(d.engines) == 0 {
		return nil, refusal("this viewer directory has no waves and no occupancy; give the .att files that it was made from, or capture again")
	}
	for _, e := range d.engines {
		slices.SortStableFunc(e.waves, func(a, b waveEntry) int { return cmp.Compare(a.begin, b.begin) })
	}
	return d, nil
}

// file finds a file that the directory names. Only the folder's own files have
// names here, so no name leads outside, and nor may a link.
func (d *directory) file(name string) (*files.File, error) {
	file := d.folder.File(name)
	if file == nil {
		return nil, fmt.Errorf("%.100q is not in the directory", name)
	}
	if !file.Unlinked && !slices.Contains(d.homes, filepath.Dir(files.RealPath(file.Local))) {
		return nil, fmt.Errorf("%.100q is a link that leads outside the directory", name)
	}
	return file, nil
}

// scan reads a file from its start.
func (d *directory) scan(name string, read func(*scanner)) error {
	file, err := d.file(name)
	if err != nil {
		return err
	}
	s := newScanner(file, 0)
	defer s.close()
	read(s)
	return s.explain()
}

func (s *scanner) explain() error {
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be read: %w", s.file.Name, s.err)
}

func (d *directory) note(severity record.Severity, err error) {
	if err != nil {
		d.findings = append(d.findings, damage(severity, err, 1))
	}
}

func damage(severity record.Severity, err error, count int64) record.Diagnostic {
	others := ""
	if count > 1 {
		others = fmt.Sprintf(", and %d more files have faults", count-1)
	}
	return record.Diagnostic{Severity: severity, Kind: record.Damaged, Count: count,
		Message: fmt.Sprintf("%v%s; copy the viewer directory again, or give the .att files that it was made from", err, others)}
}

// engine returns the engine that a key names.
func (d *directory) engine(s *scanner, key string) *engine {
	se, err := strconv.Atoi(key)
	if err != nil || se < 0 || se >= maxEngines {
		s.failf("there is no shader engine %.20q", key)
		return &engine{}
	}
	if d.engines[se] == nil {
		d.engines[se] = &engine{}
	}
	return d.engines[se]
}

func (d *directory) readIndex() error {
	var version string
	threadTrace := true
	err := d.scan(IndexFile, func(s *scanner) {
		for key := range s.members() {
			switch key {
			case "version":
				s.decode(&version)
			case "gfxip":
				s.decode(&d.generation)
			case "thread_trace":
				s.decode(&threadTrace)
			case "counter_names":
				d.readCounterNames(s)
			case "wave_filenames":
				for se := range s.members() {
					d.indexWaves(s, d.engine(s, se))
				}
			case QuietWavesKey:
				for se := range s.members() {
					d.indexQuietWaves(s, d.engine(s, se))
				}
			case "shaderdata_filenames":
				for se := range s.members() {
					d.engine(s, se).shaderData = fileList(s)
				}
			case "other_simd_filenames":
				for se := range s.members() {
					d.engine(s, se).otherSIMD = fileList(s)
				}
			case "attkit":
				d.readExtension(s)
			}
		}
	})
	switch {
	case err != nil:
		return errors.New(damage(record.Error, err, 1).Message)
	case !threadTrace:
		return refusal("this viewer directory holds PC samples, not a thread trace; capture with attcapture or `rocprofv3 --att`")
	case version == "":
		return refusal("this viewer directory has rocprofv2's layout, which is not supported; give the .att files that it was made from")
	case !gpu.ArchOf(d.generation).Known():
		return fmt.Errorf("this viewer directory is of GPU generation %d; only gfx9 to gfx12 are supported", d.generation)
	}
	return nil
}

func (d *directory) readCounterNames(s *scanner) {
	s.decode(&d.CounterNames)
	d.CounterNames = slices.Clone(d.CounterNames[:min(len(d.CounterNames), maxCounters)])
}

func (d *directory) readExtension(s *scanner) {
	s.decode(&d.Extension)
	if d.Extension == nil {
		return
	}
	if version := d.Extension.FormatVersion; version > FormatVersion {
		s.fail(fmt.Errorf("it has format version %d, which needs a later release of attkit", version))
	}
	for _, e := range d.Extension.Engines {
		d.engine(s, strconv.Itoa(e.SE))
		s.time(e.End)
		s.time(e.CounterInterval)
	}
}

func (d *directory) indexWaves(s *scanner, e *engine) {
	number := func(key string) int64 {
		n, err := strconv.ParseInt(key, 10, 32)
		if err != nil {
			s.failf("the key %.20q is not a number", key)
		}
		return n
	}
	for simd := range s.members() {
		for slot := range s.members() {
			place := s.place(0, number(simd), number(slot))
			for range s.members() {
				w := waveEntry{simd: place.SIMD, slot: place.Slot}
				s.decode(&[]any{&w.file, &w.begin, &w.end})
				d.addWave(s, e, w)
			}
		}
	}
}

func (d *directory) indexQuietWaves(s *scanner, e *engine) {
	for inside := s.enter('['); inside && s.more(); {
		q := new(QuietWave)
		s.decode(q)
		place := s.place(q.CU, q.SIMD, q.Slot)
		for _, row := range q.Timeline {
			s.segment(row)
		}
		d.addWave(s, e, waveEntry{begin: q.Begin, end: q.End, simd: place.SIMD, slot: place.Slot, quiet: q})
	}
}

func (d *directory) addWave(s *scanner, e *engine, w waveEntry) {
	w.begin = max(s.time(w.begin), 0)
	w.end = max(s.time(w.end), w.begin)
	d.waves++
	if d.waves > MaxWaves {
		s.failf("it lists more than %d waves", MaxWaves)
	}
	e.waves = append(e.waves, w)
}

// place checks where a wave ran. cu includes the shader array.
func (s *scanner) place(cu, simd, slot int64) record.Place {
	return record.Place{
		SA: s.small("shader array", cu>>ArrayBit, record.MaxArrays), CU: s.small("compute unit", cu&(1<<ArrayBit-1), record.MaxCUsPerArray),
		SIMD: s.small("SIMD", simd, record.MaxSIMDsPerCU), Slot: s.small("wave slot", slot, record.MaxSlotsPerSIMD),
	}
}

func unitOf(cu int64) record.Place {
	return record.Place{SA: uint8(cu >> ArrayBit), CU: uint8(cu & (1<<ArrayBit - 1))}
}

// fileList reads a list of [file name, begin, end].
func fileList(s *scanner) (names []string) {
	for inside := s.enter('['); inside && s.more(); {
		var name string
		s.decode(&[]any{&name})
		names = append(names, name)
		if len(names) > MaxWaves {
			s.failf("it lists more than %d files", MaxWaves)
		}
	}
	return names
}

func (d *directory) indexOccupancy(s *scanner) {
	for key := range s.members() {
		switch {
		case key == "dispatches":
			s.decode(&d.kernelNames)
			maps.DeleteFunc(d.kernelNames, func(id uint32, _ string) bool { return id >= maxKernels })
		case key == "events":
			for se := range s.members() {
				d.engine(s, se).events = s.offset()
			}
		case key != "" && key[0]-'0' <= 9:
			e := d.engine(s, key)
			e.occupancy = s.offset()
			for inside := s.enter('['); inside && s.more(); s.skip() {
				d.packed = d.packed || s.peek() != '['
				e.occupancyRows++
			}
		}
	}
}

func (d *directory) indexRealtime(s *scanner) {
	for key := range s.members() {
		if key == "metadata" && s.peek() == '{' {
			for name := range s.members() {
				if name == "frequency" {
					s.decode(&d.realtimeHz)
				}
			}
		} else if len(key) > 2 && key[:2] == "SE" {
			d.engine(s, key[2:]).realtime = s.offset()
		}
	}
}

// Engines returns the numbers of the shader engines, in order.
func (d *directory) Engines() []int { return slices.Sorted(maps.Keys(d.engines)) }

// Size returns about how many bytes on disk belong to an engine.
func (d *directory) Size(se int) (size int64) {
	if file := d.folder.File(OccupancyFile); file != nil {
		size = file.Size / int64(len(d.engines))
	}
	for _, w := range d.engines[se].waves {
		if file := d.folder.File(w.file); file != nil {
			size += file.Size
		}
	}
	return size
}

// diagnostics returns the diagnostics that concern no engine in particular.
func (d *directory) diagnostics() []record.Diagnostic {
	findings := slices.Concat(d.findings, d.code().findings, d.carried(nil))
	if d.Extension != nil {
		return findings
	}
	add := func(severity record.Severity, kind record.DiagnosticKind, message string) {
		findings = append(findings, record.Diagnostic{Severity: severity, Kind: kind, Count: 1, Message: message})
	}
	add(record.Note, record.ViewerDirectory,
		"this is a viewer directory, which does not say whether trace data was lost; give the .att files and code objects if you have them")
	if d.packed && !gpu.ArchOf(d.generation).HasWGP {
		add(record.Note, record.PrecisionLost, "this directory's occupancy is packed, so its times are rounded down to 8 cycles")
	} else if d.packed {
		add(record.Warning, record.PrecisionLost,
			"this directory's occupancy is packed, so its times are rounded down to 8 cycles and the two shader arrays look like one; give the .att files if you have them")
	}
	if d.waves == 0 {
		add(record.Warning, record.NoDetailedWave,
			"this directory has no wave with instructions: the kernel missed the target CU; trace another (--att-target-cu, --att-simd-select) or launch more workgroups")
	}
	return findings
}

// carried returns the writer's diagnostics about an engine, or about none.
func (d *directory) carried(se *int) (findings []record.Diagnostic) {
	if d.Extension == nil {
		return nil
	}
	for _, f := range d.Extension.Diagnostics {
		if f.SE == se || f.SE != nil && se != nil && *f.SE == *se {
			findings = append(findings, f.Diagnostic())
		}
	}
	return findings
}

// snapshots returns the copies of source files, by their recorded paths.
func (d *directory) snapshots() map[string]*files.File {
	const maxDepth, maxPathBytes = 256, 4096
	copies := map[string]*files.File{}
	var walk func(s *scanner, prefix string, depth int)
	walk = func(s *scanner, prefix string, depth int) {
		for name := range s.members() {
			path := prefix + name
			switch c := s.peek(); {
			case len(path) > maxPathBytes || len(copies) > len(d.folder.Files)*2:
			case c == '{' && depth < maxDepth && name == "/":
				walk(s, path, depth+1)
			case c == '{' && depth < maxDepth:
				walk(s, path+"/", depth+1)
			case c == '"':
				var leaf string
				s.decode(&leaf)
				if file, err := d.file(leaf); err == nil {
					copies[path] = file
				}
			}
		}
	}
	_ = d.scan(SnapshotsFile, func(s *scanner) { walk(s, "", 0) }) // most directories have none
	return copies
}
