package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/record"
)

// maxMarkers bounds a kernel's different markers. A kernel that sends plain data
// would otherwise have one for each value.
const maxMarkers = 4096

// A markerTree has a node for each marker at each place in the nesting. A node
// comes after its parent.
type markerTree struct {
	nodes   []*markerNode
	index   map[markerKey]*markerNode
	dropped int64
}

type markerKey struct {
	parent *markerNode
	id     uint32
	point  bool
}

type markerNode struct {
	markerKey
	marker                  markers.Marker
	hits, cut, cycles, self int64
	lengths                 stats.Sketch
}

// node returns nil if the tree is full.
func (t *markerTree) node(parent *markerNode, marker markers.Marker, point bool) *markerNode {
	key := markerKey{parent, marker.ID, point}
	n := t.index[key]
	if n == nil && len(t.nodes) < maxMarkers {
		if t.index == nil {
			t.index = map[markerKey]*markerNode{}
		}
		n = &markerNode{markerKey: key, marker: marker}
		t.index[key], t.nodes = n, append(t.nodes, n)
	}
	return n
}

func (t *markerTree) add(r *markers.Region) {
	var n *markerNode
	for _, outer := range r.Outer {
		if n = t.node(n, outer, false); n == nil {
			break
		}
	}
	if n != nil || len(r.Outer) == 0 {
		n = t.node(n, r.Marker, r.IsPoint)
	}
	if n == nil {
		t.dropped++
		return
	}
	n.hits++
	n.cycles += r.End - r.Begin
	n.self += r.Self
	if r.Cut {
		n.cut++
	}
	if !r.IsPoint {
		n.lengths.Add(r.End - r.Begin)
	}
}

func (t *markerTree) merge(other *markerTree) {
	t.dropped += other.dropped
	merged := map[*markerNode]*markerNode{}
	for _, from := range other.nodes {
		var to *markerNode
		if parent := merged[from.parent]; parent != nil || from.parent == nil {
			to = t.node(parent, from.marker, from.point)
		}
		if to == nil {
			t.dropped += from.hits
			continue
		}
		merged[from] = to
		to.hits += from.hits
		to.cut += from.cut
		to.cycles += from.cycles
		to.self += from.self
		to.lengths.Merge(&from.lengths)
	}
}

func (s *streamProfiler) addMarkers(b *record.Batch) {
	if s.tracker == nil {
		s.tracker = &markers.Tracker{
			Lookup: func(kernel record.Address) *markers.Map {
				return s.maps.Of(s.stream.Dispatch.Object(kernel.CodeObject))
			},
			Visit: func(r *markers.Region) { s.kernelOf(r.Kernel).markers.add(r) },
			// Nothing tells what such a wave's values mean, or if --kernel chose it.
			SkipUnplaced: true,
		}
	}
	s.tracker.Add(b)
	s.unmatchedMarks = s.tracker.Unmatched
}

func (p *profiler) markers(kernels []Kernel, diagnostics []att.Diagnostic) *Markers {
	result := &Markers{Kernels: kernels, Markers: []Marker{}, Unmatched: p.unmatched, Diagnostics: diagnostics}
	for _, k := range p.kernels {
		result.Dropped += k.markers.dropped
		slices.SortFunc(k.markers.nodes, func(a, b *markerNode) int {
			return cmp.Or(cmp.Compare(b.cycles, a.cycles), cmp.Compare(b.hits, a.hits), cmp.Compare(a.id, b.id))
		})
		children := map[*markerNode][]*markerNode{}
		for _, n := range k.markers.nodes {
			children[n.parent] = append(children[n.parent], n)
		}
		var list func(parent *markerNode, prefix string, depth int)
		list = func(parent *markerNode, prefix string, depth int) {
			for _, n := range children[parent] {
				m := Marker{
					KernelRef: k.ref(), ID: n.id, Name: n.marker.Name, Kind: string(n.marker.Kind), Source: n.marker.Location,
					Path: prefix + n.marker.Name, Depth: depth, Hits: n.hits, Cut: n.cut,
					Cycles: n.cycles, SelfCycles: n.self, Duration: distributionOf(&n.lengths),
				}
				if n.point {
					m.Kind = string(markers.Point)
				}
				result.Markers = append(result.Markers, m)
				list(n, m.Path+";", depth+1)
			}
		}
		list(nil, "", 1)
	}
	return result
}
