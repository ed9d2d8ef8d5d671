// Package assembly says whether the hot loops run in assembly.
package assembly

// Enabled is set on processors that the assembly suits. The Go loops are the
// definition: assembly takes only the plain cases, leaves the rest to them, and
// must give the same results. Tests clear it to compare the two.
var Enabled bool
