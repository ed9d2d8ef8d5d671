//go:build !linux

package system

import (
	"errors"
	"net"
	"os"
)

// MemoryFile fails.
func MemoryFile(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// SendWithFile fails.
func SendWithFile(*net.UnixConn, []byte, *os.File) error { return errors.ErrUnsupported }

// AllowsExecution reports false.
func AllowsExecution(string) bool { return false }

// TryLock fails.
func TryLock(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// Group fails.
func Group(string) (int, error) { return 0, errors.ErrUnsupported }

// Ioctl fails.
func Ioctl(*os.File, uint32, *[4]uint32) error { return errors.ErrUnsupported }
