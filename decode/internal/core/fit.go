package core

import (
	"fmt"

	"github.com/attkit/attkit/record"
)

// A fit says how well a stream follows its code. For a wire format that no real stream
// has checked, that is the only evidence that it was read right.
type fit struct {
	unverified                           bool
	instructions, unstitched, mismatches int64
	entered                              bool
}

func (f *fit) add(w *Wave) {
	f.unstitched += int64(w.Unstitched)
	f.mismatches += int64(w.Mismatches)
	f.entered = f.entered || w.Entered
}

func (f *fit) appendNote(list []record.Diagnostic) []record.Diagnostic {
	if !f.unverified {
		return list
	}
	evidence := fmt.Sprintf("%d of its %d instructions found their place in the code, with %d mismatches",
		f.instructions-f.unstitched, f.instructions, f.mismatches)
	if !f.entered {
		evidence = "none of it could be held against code"
	}
	return append(list, record.Diagnosticf(record.Note, record.UnverifiedFormat,
		"no real capture has checked how attkit reads gfx1250 streams; for this one, %s; "+
			"to check a figure, compare it with that from the ui_output directory that rocprofv3 wrote", evidence))
}
