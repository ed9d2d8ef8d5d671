package staging

import (
	"bufio"
	"os"
)

// A File is a buffered file of an unfinished export.
type File struct {
	*bufio.Writer
	file        *os.File
	temp, final string
}

// An explainingWriter lies under a File's buffer. Embedding the File would give it the
// buffer's ReadFrom and WriteString, to which the buffer would then hand over for ever.
type explainingWriter struct{ of *File }

func (w explainingWriter) Write(p []byte) (int, error) {
	n, err := w.of.file.Write(p)
	return n, explain(w.of.final, err)
}

// WriteGathered writes the pieces in order, with as few system calls as it can.
// The kernel takes one large write much faster than the same bytes in parts.
func (f *File) WriteGathered(pieces [][]byte) error {
	if err := f.Flush(); err != nil {
		return err
	}
	return explain(f.final, writeGathered(f.file, pieces))
}

// Close finishes the file. [Dir.Commit] does so for those still open.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	err := f.Flush()
	if closeErr := f.file.Close(); err == nil {
		err = explain(f.final, closeErr)
	}
	f.file, f.Writer = nil, nil
	return err
}
