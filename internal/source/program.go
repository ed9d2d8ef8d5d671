package source

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Program is the code of one traced process.
type Program struct {
	// ByID has the files that may be each code object. Their names say so.
	ByID map[uint64][]*ObjectFile
	// Loads are in order of address.
	Loads []Placement
	// Chips are the GPU names in the code objects' file names, and GPUs the kinds
	// of GPU that the machine had.
	Chips []string
	GPUs  []GPU

	loose, userCode []*ObjectFile
}

// A Placement puts a code object at an address.
type Placement struct {
	Address uint64
	// ID is 0 for a file whose name has none, and Size is 0 if only the file tells it.
	ID, Size uint64
	// File is nil if only ID and Size are given.
	File *ObjectFile
}

// NewProgram returns a program that has only the user's code so far.
func (s *Search) NewProgram() *Program {
	return &Program{ByID: map[uint64][]*ObjectFile{}, userCode: s.UserCode}
}

// AddObject adds a file that is named after an id.
func (p *Program) AddObject(id uint64, file *ObjectFile) {
	if !slices.Contains(p.ByID[id], file) {
		p.ByID[id] = append(p.ByID[id], file)
	}
}

// AddLoose adds a file that has no id. It is used where it fits the trace.
func (p *Program) AddLoose(file *ObjectFile) {
	if !slices.Contains(p.loose, file) {
		p.loose = append(p.loose, file)
	}
}

// AddLoads adds placements and their files.
func (p *Program) AddLoads(loads []Placement) {
	for _, load := range loads {
		if load.ID == 0 {
			p.AddLoose(load.File)
		} else {
			p.AddObject(load.ID, load.File)
		}
	}
	p.Loads = SortByAddress(slices.Concat(p.Loads, loads))
}

// Loose returns every file without an id, the user's included.
func (p *Program) Loose() []*ObjectFile { return slices.Concat(p.loose, p.userCode) }

// SortByAddress sorts loads in place, and returns them.
func SortByAddress(loads []Placement) []Placement {
	slices.SortStableFunc(loads, func(a, b Placement) int { return cmp.Compare(a.Address, b.Address) })
	return loads
}

// An ObjectName is what a code object's file name says.
type ObjectName struct {
	Prefix, Chip string
	ID           uint64
}

var objectName = regexp.MustCompile(`(?i)^(?:(.*?)_)??(?:(gfx[0-9a-z]+)_)?code_object_id_(\d{1,19})\.out$`)

// ParseObjectName reads the name that rocprofv3 or attcapture gave a code object.
// Users can place such a file for a trace of any format.
func ParseObjectName(name string) (ObjectName, bool) {
	if !strings.EqualFold(filepath.Ext(name), ".out") { // much quicker than the pattern
		return ObjectName{}, false
	}
	m := objectName.FindStringSubmatch(name)
	if m == nil {
		return ObjectName{}, false
	}
	id, _ := strconv.ParseUint(m[3], 10, 64) // the pattern bounds it
	return ObjectName{Prefix: m[1], Chip: strings.ToLower(m[2]), ID: id}, true
}
