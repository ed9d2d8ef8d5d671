package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/attkit/attkit/internal/files"
)

// MaxBytes is the size of the largest manifest that Read accepts.
const MaxBytes = 256 << 20

const suffix = "_attcapture.json"

// FileName returns the name of the manifest for the files that begin with
// prefix and an underscore.
func FileName(prefix string) string { return prefix + suffix }

// IsFileName reports whether a name or path is that of a manifest.
func IsFileName(name string) bool { return strings.HasSuffix(name, suffix) }

// ReadFile reads the manifest at path. Its errors name the file.
func ReadFile(path string) (*Manifest, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a manifest. Every File in the result is a plain name, so joining
// it to the manifest's folder cannot lead outside that folder.
func Read(r io.Reader) (*Manifest, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, damaged(fmt.Errorf("larger than %d MiB", MaxBytes>>20))
	}
	data = files.DecodeText(data)

	// The version comes first, because a newer format may not fit our types.
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, damaged(err)
	}
	if head.Version > Version {
		return nil, fmt.Errorf("the manifest has format version %d, and this build reads up to %d: update attkit", head.Version, Version)
	}
	if head.Version < 1 {
		return nil, damaged(errors.New("no format version"))
	}
	m := new(Manifest)
	if err := json.Unmarshal(data, m); err != nil {
		return nil, damaged(err)
	}
	if err := m.checkFileNames(); err != nil {
		return nil, damaged(err)
	}
	return m, nil
}

// Write writes m as indented JSON, in the current format version.
func Write(w io.Writer, m *Manifest) error {
	current := *m
	current.Version = Version
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(&current)
}

func damaged(cause error) error {
	return fmt.Errorf("damaged manifest (%w): copy it again, or remove it to decode the streams alone", cause)
}

func (m *Manifest) checkFileNames() error {
	var names []string
	for _, object := range m.CodeObjects {
		names = append(names, object.File)
	}
	for _, trace := range m.Traces {
		for _, stream := range trace.Streams {
			names = append(names, stream.File)
		}
	}
	for _, name := range names {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\\\x00") {
			return fmt.Errorf("%q is not a plain file name", name)
		}
	}
	return nil
}
