// Package formats lists the input formats.
package formats

import (
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/internal/source/rgp"
	"github.com/attkit/attkit/internal/source/rocprof"
	"github.com/attkit/attkit/internal/source/viewerdir"
)

// All is in the order of opening. rocprof takes every trace that the formats before
// it leave, and a viewer directory gives way to the raw trace that it was made from.
var All = []source.Format{rgp.Format, rocprof.Format, viewerdir.Format}

// Advice tells a user whose paths hold no trace what to give.
const Advice = "give the folder in which attcapture or `rocprofv3 --att` wrote its .att files, a ui_output directory, or an .rgp file"
