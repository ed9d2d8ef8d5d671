package analysis

import (
	"cmp"
	"slices"

	"github.com/attkit/attkit/internal/inlinestack"
	"github.com/attkit/attkit/internal/wavetime"
)

// A CriticalPath sums, over the traced workgroups, the way from each one's first start to
// its last end through the wave that was last to arrive at each barrier.
type CriticalPath struct {
	Workgroups int64 `json:"workgroups" unit:"count" doc:"workgroups"`
	Cycles     int64 `json:"cycles" unit:"cycles" doc:"length, summed over the workgroups"`
	// Classes, Sites and Lines each sum to Cycles, and have the largest first.
	Classes []PathClass `json:"classes"`
	Sites   []PathSite  `json:"sites"`
	Lines   []PathLine  `json:"lines"`
}

// A PathClass is the critical path's time in one class.
type PathClass struct {
	Class  Class `json:"class" unit:"name" doc:"Way in which waves spend time"`
	Cycles int64 `json:"cycles" unit:"cycles" doc:"Time on the critical path"`
}

// A PathSite is the critical path's time at one instruction, with the gap before it.
// Time without an address has one entry, whose Site is zero.
type PathSite struct {
	Site
	Class  Class `json:"class" unit:"name" doc:"Class of most of its time"`
	Cycles int64 `json:"cycles" unit:"cycles" doc:"Time on the critical path"`
}

// A PathLine is the critical path's time at one innermost source line.
type PathLine struct {
	File   string `json:"file" unit:"text" doc:"Source file; empty if unknown"`
	Line   int    `json:"line" unit:"index" doc:"Source line, from 1; 0 if unknown"`
	Cycles int64  `json:"cycles" unit:"cycles" doc:"Time on the critical path"`
}

func (s *subject) criticalPath() CriticalPath {
	p := CriticalPath{Workgroups: s.path.Workgroups, Cycles: s.path.Cycles, Classes: []PathClass{}, Sites: []PathSite{}, Lines: []PathLine{}}
	for class := range wavetime.NumClasses {
		if cycles := s.pathCycles(class); cycles > 0 {
			p.Classes = append(p.Classes, PathClass{Class(class), cycles})
		}
	}
	unplaced := s.path.Cycles
	for _, id := range s.order {
		if int(id) >= len(s.path.Sites) {
			continue
		}
		classes := s.path.Sites[id][:]
		if cycles := sum(classes); cycles > 0 {
			p.Sites, unplaced = append(p.Sites, PathSite{s.describe(id), Class(s.path.Sites[id].Largest()), cycles}), unplaced-cycles
		}
	}
	if unplaced > 0 {
		p.Sites = append(p.Sites, PathSite{Class: ClassUnknown, Cycles: unplaced})
	}
	positions := map[PathLine]int{}
	for _, site := range p.Sites {
		var line PathLine
		if frames := inlinestack.Parse(site.Source); len(frames) > 0 && frames[0].Line > 0 {
			line.File, line.Line = frames[0].File, frames[0].Line
		}
		if _, found := positions[line]; !found {
			positions[line], p.Lines = len(p.Lines), append(p.Lines, line)
		}
		p.Lines[positions[line]].Cycles += site.Cycles
	}
	slices.SortStableFunc(p.Classes, func(a, b PathClass) int { return cmp.Compare(b.Cycles, a.Cycles) })
	slices.SortStableFunc(p.Sites, func(a, b PathSite) int { return cmp.Compare(b.Cycles, a.Cycles) })
	slices.SortStableFunc(p.Lines, func(a, b PathLine) int { return cmp.Compare(b.Cycles, a.Cycles) })
	return p
}

func (s *subject) pathCycles(class wavetime.Class) (cycles int64) {
	for i := range s.path.Sites {
		cycles += s.path.Sites[i][class]
	}
	return cycles
}

func (s *subject) pathShare(class wavetime.Class) float64 {
	return ratio(s.pathCycles(class), s.path.Cycles)
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}
