package simgpu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const wheelLibraries = "site-packages/_rocm_sdk_core/lib"

// installWheel links the runtimes, without their unversioned names, into the folder of
// a wheel, and adds a python3 that has it on its path.
func (m *Machine) installWheel() error {
	libraries, err := filepath.Glob(filepath.Join(ROCm(), "lib", "lib*.so.[0-9]*"))
	for _, library := range libraries {
		err = errors.Join(err, os.Symlink(library, filepath.Join(m.Root, wheelLibraries, filepath.Base(library))))
	}
	bin := filepath.Join(m.Root, "bin")
	m.Environment = append(m.Environment, "PATH="+bin+":"+os.Getenv("PATH"))
	python := fmt.Sprintf("#!/bin/sh\necho '%s/site-packages'\n", m.Root)
	return errors.Join(err, os.Mkdir(bin, 0o755), os.WriteFile(filepath.Join(bin, "python3"), []byte(python), 0o755))
}

// Install returns the path at which one of the kit's programs uses this machine's runtime.
func (m *Machine) Install(program string) (string, error) {
	if !m.config.Wheel {
		return program, nil
	}
	path := filepath.Join(m.Root, "bin", filepath.Base(program))
	return path, os.Link(program, path)
}
