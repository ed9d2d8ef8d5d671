package viewerdir

import (
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// The trial of a listing covers the beginnings of a few waves. A listing that misfits more
// than a few of their instructions is that of other code.
const (
	trialWaves, trialInstructions = 4, 2048
	misfitsPerRefusal             = 20
)

// fits reports whether a wave's row of some category can be an instruction. It is more
// lenient than the stitcher, since AMD's decoders differ in the categories that they give.
func fits(inst *isa.Inst, category record.Category, skipsAsImmed bool) bool {
	if inst.Class == isa.ClassUnknown || inst.Class == isa.ClassSilent || inst.Traits.Has(isa.Indirect) {
		return true
	}
	switch category {
	case record.CategoryVALU:
		return inst.Class == isa.ClassVALU
	case record.CategoryLDS:
		return inst.Class == isa.ClassLDS
	case record.CategorySMEM:
		return inst.Class == isa.ClassSMEM
	case record.CategoryVMEM, record.CategoryFLAT, record.CategoryBVH:
		return inst.Class == isa.ClassVMEM || inst.Class == isa.ClassFLAT || inst.Class == isa.ClassBVH
	case record.CategorySALU:
		return inst.Class == isa.ClassSALU || inst.Class == isa.ClassImmed
	case record.CategoryJump, record.CategoryNext:
		return inst.Class == isa.ClassBranch
	case record.CategoryImmed, record.CategoryMessage:
		return inst.Class == isa.ClassImmed || inst.Class == isa.ClassSALU || skipsAsImmed
	}
	return true
}

// resolve returns the instruction that a wave's row points to, or 0. misfit is set if
// the listing has no such row, or one of another kind.
func (c *Code) resolve(line int64, category record.Category) (id record.CodeID, misfit bool) {
	if uint64(line) < uint64(len(c.firstLines)) {
		id = c.firstLines[line]
	} else {
		id = c.byLine[line]
	}
	if id == 0 {
		return 0, line > c.lastLine
	}
	if !fits(&c.code[id].Inst, category, c.skipsAsImmed) {
		return 0, true
	}
	return id, false
}

// try counts the instructions of the trial, and those that misfit.
func (d *directory) try(c *Code) (tried, misfits int) {
	waves := 0
	for _, se := range d.Engines() {
		for _, entry := range d.engines[se].waves {
			if entry.quiet != nil {
				continue
			}
			if waves++; waves > trialWaves {
				return tried, misfits
			}
			_ = d.scan(entry.file, func(s *scanner) { // a fault shows when the wave is read
				inside := s.seek("wave") && s.seek("instructions") && s.enter('[')
				for n := 0; inside && n < trialInstructions && s.more(); n++ {
					var v [5]int64
					if s.row(v[:], len(v)); s.err != nil {
						return
					}
					tried++
					if _, misfit := c.resolve(v[4], category(v[1])); misfit {
						misfits++
					}
				}
			})
		}
	}
	return tried, misfits
}

// readFittingCode reads the listing, and goes without it if it is not that of the waves.
func (d *directory) readFittingCode() *Code {
	c := d.readCode()
	tried, misfits := d.try(c)
	if misfits*misfitsPerRefusal <= tried {
		return c
	}
	c = d.buildCode(codeFile{err: c.unread})
	c.refused = true
	c.findings = append(c.findings, record.Diagnosticf(record.Warning, record.WrongCode,
		"no instruction addresses: %s is not the code that the waves ran (%d of %d instructions tried do not fit it) and was not used; "+
			"copy the viewer directory again, whole, from one run", CodeFile, misfits, tried))
	return c
}
