// Package bind ties the addresses in a dispatch's streams to code objects, and
// reads the streams with that code.
package bind

import (
	"context"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/internal/source"
	"github.com/attkit/attkit/record"
)

// A Binding is the code of one dispatch. Its methods are safe for concurrent use.
type Binding interface {
	GPU() source.GPU
	// Object returns nil for an object that is missing, unreadable, or not the code that ran.
	Object(id uint64) *addresstable.Object
	// Open's errors do not repeat the stream's path.
	Open(context.Context, *source.Stream) (source.Batches, error)
	// Diagnostics returns those of the dispatch's code as a whole, and explains each
	// of the given kernels that has none.
	Diagnostics(kernels []record.Address) []record.Diagnostic
	// Explains reports whether Diagnostics says why a kernel has no code.
	Explains(kernel record.Address) bool
	// Uses reports whether a file serves as one of the objects.
	Uses(*source.ObjectFile) bool
}

// New works out a dispatch's binding. It may read all of its streams, and fails
// only if ctx ends.
func New(ctx context.Context, d *source.Dispatch) (Binding, error) {
	if d.Listing != nil {
		return listed{d.Listing()}, nil
	}
	return match(ctx, d)
}

// listed is the binding of decoded records, which bring their code with them.
type listed struct{ listing source.Listing }

func (l listed) GPU() source.GPU                       { return l.listing.GPU }
func (l listed) Object(id uint64) *addresstable.Object { return l.listing.Objects[id] }
func (l listed) Uses(*source.ObjectFile) bool          { return false }

// Explains is false because a listing has only the code that instruction-traced waves ran.
func (l listed) Explains(record.Address) bool { return false }

func (l listed) Diagnostics([]record.Address) []record.Diagnostic { return l.listing.Diagnostics }

func (l listed) Open(_ context.Context, s *source.Stream) (source.Batches, error) {
	return s.OpenBatches(), nil
}
