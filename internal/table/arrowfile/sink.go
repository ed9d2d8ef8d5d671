package arrowfile

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

// A gatherer is a file that takes several pieces at once.
type gatherer interface {
	WriteGathered(pieces [][]byte) error
}

// A sink takes what the Arrow library writes, a buffer at a time, and passes on a
// record batch at a time. An RDNA export takes 12% more CPU time with a write per
// buffer, and 8% more if the buffers are copied instead of recognised by address.
type sink struct {
	out      io.Writer
	position int64
	// lent are the buffers that stay as they are until flush, and so need no copy.
	lent [][]byte
	// pieces are lent buffers, and parts of copies.
	pieces [][]byte
	copies []byte
}

func (s *sink) lend(buffers [][]byte) { s.lent = append(s.lent, buffers...) }

func (s *sink) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if !slices.ContainsFunc(s.lent, func(b []byte) bool { return len(b) >= len(p) && &b[0] == &p[0] }) {
		s.copies = append(s.copies, p...)
		p = s.copies[len(s.copies)-len(p):]
	}
	s.pieces = append(s.pieces, p)
	s.position += int64(len(p))
	return len(p), nil
}

// Seek is there for the Arrow library, which uses it only to learn its position.
func (s *sink) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.New("arrowfile: unexpected seek")
	}
	return s.position, nil
}

// flush writes what has been taken. It returns the library's error, or else its own.
func (s *sink) flush(err error) error {
	if file, ok := s.out.(gatherer); ok {
		err = cmp.Or(err, file.WriteGathered(s.pieces))
	} else {
		for i := 0; i < len(s.pieces) && err == nil; i++ {
			_, err = s.out.Write(s.pieces[i])
		}
	}
	s.lent, s.pieces, s.copies = s.lent[:0], s.pieces[:0], s.copies[:0]
	return err
}
