package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
)

// A clone is the folder of a git repository, bare or not.
type clone string

// git never uses the network, which a partial clone would for any object that it lacks.
func (c clone) git(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"-C", string(c)}, args...)...)
	cmd.Env = append(cmd.Environ(), "GIT_ALLOW_PROTOCOL=")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (c clone) has(commit string) bool {
	_, err := c.git("cat-file", "-e", commit+"^{commit}")
	return err == nil
}

func (c clone) read(commit, path string) ([]byte, error) {
	return c.git("cat-file", "blob", commit+":"+path)
}

// list returns the files directly in a folder.
func (c clone) list(commit, folder string) (names []string, err error) {
	out, err := c.git("ls-tree", "--full-tree", "-z", commit+":"+folder)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if about, name, _ := strings.Cut(entry, "\t"); strings.Contains(about, " blob ") {
			names = append(names, name)
		}
	}
	return names, err
}
