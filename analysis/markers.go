package analysis

import (
	"cmp"
	"slices"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/analysis/internal/stats"
	"github.com/attkit/attkit/internal/markers"
	"github.com/attkit/attkit/internal/wavetime/reuse"
	"github.com/attkit/attkit/record"
)

// Markers says how long waves stayed in the regions that s_ttracedata marks.
type Markers struct {
	Kernels []Kernel `json:"kernels"`
	// Markers is in order of kernel, each region before those inside it.
	Markers []Marker `json:"markers"`
	// Unmatched counts closing markers that found no open region, and Dropped the
	// records left out because a kernel had too many different markers.
	Unmatched   int64            `json:"unmatched"`
	Dropped     int64            `json:"dropped"`
	Diagnostics []att.Diagnostic `json:"diagnostics"`
}

// A Marker is a region or a point, at one place in the nesting.
type Marker struct {
	KernelRef
	// ID is the number that the code sends. Name is "#" and the ID if the code
	// object does not name it.
	ID   uint32 `json:"marker_id" unit:"id" doc:"Number that the code sends"`
	Name string `json:"name" unit:"text" doc:"Name"`
	// Kind is "function", "user", "point" or "unnamed".
	Kind   string `json:"kind" unit:"name" doc:"function, user, point or unnamed"`
	Source string `json:"source" unit:"text" doc:"Source position that the code object gives; empty if unknown"`
	// Path has the names of the regions around it and its own, joined by ";".
	Path  string `json:"path" unit:"text" doc:"Names of the regions around it and its own, joined by ;"`
	Depth int    `json:"depth" unit:"count" doc:"Level of nesting, 1 for the outermost"`
	// Hits counts its occurrences, of which Cut were still open when the wave ended or packets were lost.
	Hits int64 `json:"hits" unit:"count" doc:"Occurrences"`
	Cut  int64 `json:"cut_regions" unit:"count" doc:"Regions still open when their wave ended"`
	// Cycles includes the regions inside it, and SelfCycles does not.
	Cycles     int64        `json:"cycles" unit:"cycles" doc:"Wave time in it and the regions inside it"`
	SelfCycles int64        `json:"self_cycles" unit:"cycles" doc:"Wave time outside the regions inside it"`
	Duration   Distribution `json:"duration" unit:"cycles" doc:"Length of one region"`
}

// MarkedCycles returns a kernel's time in outermost regions.
func (m *Markers) MarkedCycles(kernelID int) (cycles int64) {
	for i := range m.Markers {
		if m.Markers[i].KernelID == kernelID {
			cycles += m.Markers[i].SelfCycles
		}
	}
	return cycles
}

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

type markersAnalyzer struct {
	maps      markers.Maps
	trees     perKernel[markerTree]
	unmatched int64
}

func newMarkersAnalyzer(Options) analyzer { return new(markersAnalyzer) }

// The list of kernels needs the steps.
func (*markersAnalyzer) needs() needs { return needsSteps }

func (a *markersAnalyzer) begin(stream *att.Stream) streamAnalyzer {
	s := &streamMarkers{analyzer: a}
	s.tracker = &markers.Tracker{
		Lookup: func(kernel record.Address) *markers.Map { return a.maps.Of(stream.Dispatch.Object(kernel.CodeObject)) },
		Visit:  func(r *markers.Region) { s.trees.At(int(r.Kernel)).add(r) },
		// Nothing tells what such a wave's values mean, or if --kernel chose it.
		SkipUnplaced: true,
	}
	return s
}

type streamMarkers struct {
	analyzer  *markersAnalyzer
	tracker   *markers.Tracker
	trees     reuse.Table[markerTree]
	unmatched int64
}

func (s *streamMarkers) add(b *record.Batch) {
	s.tracker.Add(b)
	if b.Last {
		s.unmatched, s.tracker = s.tracker.Unmatched, nil
	}
}

func (s *streamMarkers) merge(kernels []streamKernel) {
	s.analyzer.unmatched += s.unmatched
	for _, k := range kernels {
		s.analyzer.trees.of(k.whole).merge(s.trees.At(k.id))
	}
}

func (a *markersAnalyzer) answer(r *Results, o *outcome) {
	result := &Markers{Kernels: o.list, Markers: []Marker{}, Unmatched: a.unmatched, Diagnostics: o.diagnostics}
	for _, k := range o.kernels {
		tree := a.trees.of(k)
		result.Dropped += tree.dropped
		slices.SortFunc(tree.nodes, func(a, b *markerNode) int {
			return cmp.Or(cmp.Compare(b.cycles, a.cycles), cmp.Compare(b.hits, a.hits), cmp.Compare(a.id, b.id))
		})
		children := map[*markerNode][]*markerNode{}
		for _, n := range tree.nodes {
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
	r.Markers = result
}
