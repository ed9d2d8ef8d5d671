package gpu

import (
	"slices"
	"strconv"
	"strings"

	"github.com/attkit/attkit/isa"
)

func findArch(matches func(*Arch) bool) *Arch {
	if i := slices.IndexFunc(archs, matches); i >= 0 {
		return archs[i]
	}
	return unknown
}

// ArchOf returns the facts of a generation's usual GPUs. Those of an unknown one are all zero.
func ArchOf(generation int) *Arch {
	return findArch(func(a *Arch) bool { return a.Generation == generation })
}

// ArchFor is ArchOf for a GPU whose instruction set may be known too, which tells
// gfx1250 from the rest of its generation.
func ArchFor(generation int, target isa.Target) *Arch {
	if chip := OfTarget(target); chip.Generation == generation {
		return chip.Arch
	}
	return ArchOf(generation)
}

// ArchOfHeader returns the facts of the GPUs whose HEADER token gives a version.
// Those of an unknown version are all zero.
func ArchOfHeader(version uint64) *Arch {
	return findArch(func(a *Arch) bool { return slices.Contains(a.HeaderVersions, version) })
}

// ArchNamed returns the facts of a GPU such as "gfx1201". One that has no row goes by
// the generation in its name, or by the latest if it is newer, so that it can be
// captured before it can be decoded.
func ArchNamed(name string) *Arch {
	if chip := Named(name); chip != nil {
		return chip.Arch
	}
	digits := strings.TrimPrefix(name, "gfx")
	generation, _ := strconv.Atoi(digits[:max(0, len(digits)-2)])
	return ArchOf(min(generation, archs[len(archs)-1].Generation))
}

// Known reports whether the table has the Arch.
func (a *Arch) Known() bool { return a != unknown }

// Named returns the chip with a name such as "gfx942", or nil.
func Named(name string) *Chip {
	target, _ := isa.ParseTarget(name) // no row has the zero target
	for i := range chips {
		if c := &chips[i]; c.Target == target && (c.Names == nil || slices.Contains(c.Names, name)) {
			return c
		}
	}
	return nil
}

var unknownChip = &Chip{Arch: unknown}

// OfTarget returns the commonest chip of an instruction set. The facts of an unknown
// one are all zero.
func OfTarget(target isa.Target) *Chip {
	for i := range chips {
		if chips[i].Target == target {
			return &chips[i]
		}
	}
	return unknownChip
}

// OfTargets returns every chip that has one of some instruction sets.
func OfTargets(targets []isa.Target) (found []*Chip) {
	for i := range chips {
		if slices.Contains(targets, chips[i].Target) {
			found = append(found, &chips[i])
		}
	}
	return found
}

// Chip returns the Arch's commonest chip of an instruction set, or its commonest of
// all if the set is not one of its own.
func (a *Arch) Chip(target isa.Target) *Chip {
	if chip := OfTarget(target); chip.Arch == a {
		return chip
	}
	if i := slices.IndexFunc(chips, func(c Chip) bool { return c.Arch == a }); i >= 0 {
		return &chips[i]
	}
	return unknownChip
}

// TargetsOf returns a generation's instruction sets, the commonest first.
func TargetsOf(generation int) (targets []isa.Target) {
	for _, c := range chips {
		if c.Generation == generation && !slices.Contains(targets, c.Target) {
			targets = append(targets, c.Target)
		}
	}
	return targets
}

// Runs reports whether the Arch's GPUs run code of an instruction set.
func (a *Arch) Runs(target isa.Target) bool { return a.Known() && OfTarget(target).Arch == a }

// String returns a name such as "gfx11", or "gfx1250" where the generation does not tell.
func (a *Arch) String() string {
	if a.Target != 0 {
		return a.Target.String()
	}
	return "gfx" + strconv.Itoa(a.Generation)
}

// LDSGranuleVaries reports whether the generation's chips count LDS in different
// units, so that a dispatch's LDS size cannot be read without the chip's name.
func (a *Arch) LDSGranuleVaries() bool {
	granules := map[int]bool{}
	for _, c := range chips {
		if c.Arch == a && c.LDSGranule != 0 {
			granules[c.LDSGranule] = true
		}
	}
	return len(granules) > 1
}
