package staging

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// maxPieces is the most that one writev takes.
	maxPieces = 1024
	// worthReserving is the size from which reserving a write's space saves time.
	worthReserving = 128 << 10
)

func writeGathered(file *os.File, pieces [][]byte) error {
	reserve(file, pieces)
	for len(pieces) > 0 {
		n, err := unix.Writev(int(file.Fd()), pieces[:min(len(pieces), maxPieces)])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return err
		}
		for ; len(pieces) > 0 && n >= len(pieces[0]); pieces = pieces[1:] {
			n -= len(pieces[0])
		}
		if n > 0 {
			// The write was cut short, perhaps by a full disk. This one says why.
			if _, err := file.Write(pieces[0][n:]); err != nil {
				return err
			}
			pieces = pieces[1:]
		}
	}
	return nil
}

// reserve allocates a write's blocks all at once, which spares ext4 its bookkeeping
// per block: about 4% of an Arrow export's CPU time. Other file systems gain less,
// and btrfs would stop compressing.
func reserve(file *os.File, pieces [][]byte) {
	var size int64
	for _, piece := range pieces {
		size += int64(len(piece))
	}
	var system unix.Statfs_t
	if size < worthReserving || unix.Fstatfs(int(file.Fd()), &system) != nil || system.Type != unix.EXT4_SUPER_MAGIC {
		return
	}
	if offset, err := file.Seek(0, io.SeekCurrent); err == nil {
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, size) // the write reports what matters
	}
}
