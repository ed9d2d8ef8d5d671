package files

import (
	"bytes"
	"errors"
)

// lfsSignature begins the stub that a clone without Git LFS has in place of a large file.
const lfsSignature = "version https://git-lfs"

var errLFSPointer = errors.New("it is a Git LFS pointer; run `git lfs pull` to fetch the real file")

// CheckFetched returns an error if a file that begins with head is a Git LFS stub.
func CheckFetched(head []byte) error {
	if bytes.HasPrefix(head, []byte(lfsSignature)) {
		return errLFSPointer
	}
	return nil
}
