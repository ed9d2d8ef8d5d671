//go:build unix

package staging

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func tryLock(path string) (unlock func(), busy bool) {
	// NFS locks only files that are open for writing.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
	if errors.Is(err, fs.ErrPermission) { // it is another user's
		file, err = os.Open(path)
	}
	if err != nil {
		return func() {}, false
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	// The last holder may have removed the file since it was opened.
	held, _ := file.Stat()
	named, _ := os.Stat(path)
	if errors.Is(err, syscall.EWOULDBLOCK) || !os.SameFile(held, named) {
		file.Close()
		return nil, true
	}
	return func() {
		os.Remove(path)
		file.Close()
	}, false
}

// keepOwner passes on the group and the owner, as far as this user may.
func keepOwner(path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && os.Chown(path, int(stat.Uid), int(stat.Gid)) != nil {
		_ = os.Chown(path, -1, int(stat.Gid))
	}
}
