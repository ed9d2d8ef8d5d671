// Package assembly says whether the hot loops run in assembly.
//
// It also has the original of record_amd64.h. Go's build cache does not see a header
// in another folder, so each package that includes it has a generated copy.
package assembly

//go:generate go test -run TestHeaderCopies . -update

// Enabled is set on processors that the assembly suits. The Go loops are the
// definition: assembly takes only the plain cases, leaves the rest to them, and
// must give the same results. Tests clear it to compare the two.
var Enabled bool
