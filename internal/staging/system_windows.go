package staging

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

func tryLock(path string) (unlock func(), busy bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return func() {}, false
	}
	const unshared = 0
	file, err := windows.CreateFile(name, windows.GENERIC_WRITE, unshared, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if err != nil {
		// Access is denied while the last holder's file is being deleted.
		return func() {}, errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	return func() { _ = windows.CloseHandle(file) }, false
}

// keepOwner has nothing to do: a new file takes its access list from its folder.
func keepOwner(string, fs.FileInfo) {}
