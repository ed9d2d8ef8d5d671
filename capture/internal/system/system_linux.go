package system

import (
	"errors"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MemoryFile returns an empty file that lives in memory and has no name.
func MemoryFile(label string) (*os.File, error) {
	fd, err := unix.MemfdCreate(label, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), label), nil
}

// SendWithFile writes data to conn and passes a copy of file's descriptor.
func SendWithFile(conn *net.UnixConn, data []byte, file *os.File) error {
	n, _, err := conn.WriteMsgUnix(data, unix.UnixRights(int(file.Fd())), nil)
	if err == nil && n < len(data) {
		_, err = conn.Write(data[n:])
	}
	return err
}

// AllowsExecution reports whether a library in dir could be loaded.
func AllowsExecution(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.ST_NOEXEC == 0
}

// TryLock locks the file at path, which any user may have created, until the
// result is closed. It returns nil if somebody else holds the lock.
func TryLock(path string) (*os.File, error) {
	// In a shared directory the kernel may refuse O_CREAT on another user's file.
	const flags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
	file, err := os.OpenFile(path, flags, 0)
	if errors.Is(err, os.ErrNotExist) {
		file, err = os.OpenFile(path, flags|os.O_CREATE, 0o644)
		if err == nil {
			_ = file.Chmod(0o644) // whatever the umask
		}
	}
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, nil
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

// Group returns the id of the group that owns a file.
func Group(path string) (int, error) {
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	return int(info.Gid), err
}

// Ioctl sends a device a request whose argument is 16 bytes.
func Ioctl(device *os.File, request uint32, argument *[4]uint32) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, device.Fd(), uintptr(request), uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}
