package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/attkit/attkit/internal/files"
)

const toolKey = "rocprofiler-sdk-tool"

// maxDepth bounds the nesting of the objects that are walked key by key.
const maxDepth = 64

var (
	errCutOff    = errors.New("it ends early")
	errLongValue = fmt.Errorf("a value is longer than %d MiB", maxValueBytes>>20)
	errMisshapen = errors.New("it is not the JSON that rocprofv3 writes")
	// errEnough ends the reading, since the API traces that follow the launches can be gigabytes long.
	errEnough = errors.New("enough has been read")
)

func (r *reader) readJSON(content io.Reader) error {
	j := &jsonFile{content: files.TextReader(content)}
	j.decoder = json.NewDecoder(j)
	launches := each(j, func(record struct {
		Info launch `json:"dispatch_info"`
	}) error {
		return r.addLaunch(record.Info)
	})
	pending := map[string]func() error{
		"agents": each(j, r.addAgent), "code_objects": each(j, r.addLoad), "kernel_symbols": each(j, r.addSymbol),
	}
	pending["buffer_records"] = func() error {
		return j.members(func(key string) error {
			if key != "kernel_dispatch" {
				return j.skip(0)
			}
			if err := launches(); err != nil || len(pending) > 0 {
				return err
			}
			return errEnough
		})
	}
	section := func(key string) error {
		read := pending[key]
		if delete(pending, key); read == nil {
			return j.skip(0)
		}
		return read()
	}
	return j.explain(j.members(func(key string) error {
		if key != toolKey {
			return j.skip(0)
		}
		// rocprofv3 writes one run.
		if err := cmp.Or(j.expect('['), r.beginRun()); err != nil || !j.decoder.More() {
			return cmp.Or(err, errEnough)
		}
		return cmp.Or(j.members(section), errEnough)
	}))
}

// A jsonFile is read one element of an array at a time, so its length costs no memory.
type jsonFile struct {
	content io.Reader
	decoder *json.Decoder
	read    int64
}

// Read feeds the decoder, unless it already holds too much.
func (j *jsonFile) Read(p []byte) (int, error) {
	if j.read-j.decoder.InputOffset() > maxValueBytes {
		return 0, errLongValue
	}
	n, err := j.content.Read(p[:min(len(p), 1<<20)])
	j.read += int64(n)
	return n, err
}

func (j *jsonFile) expect(delimiter json.Delim) error {
	token, err := j.decoder.Token()
	if err == nil && token != delimiter {
		return errMisshapen
	}
	return err
}

// until calls read for each item of the array or object that has been entered, and leaves it.
func (j *jsonFile) until(closing json.Delim, read func() error) error {
	for j.decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	return j.expect(closing)
}

// members calls read with each key of an object. It must take the value.
func (j *jsonFile) members(read func(key string) error) error {
	if err := j.expect('{'); err != nil {
		return err
	}
	return j.until('}', j.member(read))
}

func (j *jsonFile) member(read func(key string) error) func() error {
	return func() error {
		token, err := j.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return read(key)
	}
}

// each returns a function that reads an array of records.
func each[T any](j *jsonFile, add func(T) error) func() error {
	return func() error {
		if err := j.expect('['); err != nil {
			return err
		}
		return j.until(']', func() error {
			var record T
			if err := j.decoder.Decode(&record); err != nil {
				return err
			}
			return add(record)
		})
	}
}

// skip passes over a value.
func (j *jsonFile) skip(depth int) error {
	token, err := j.decoder.Token()
	switch {
	case depth > maxDepth:
		return errMisshapen
	case token == json.Delim('{'):
		return j.until('}', j.member(func(string) error { return j.skip(depth + 1) }))
	case token == json.Delim('['):
		var element json.RawMessage
		return j.until(']', func() error { return j.decoder.Decode(&element) })
	}
	return err
}

// explain replaces the library's errors, which quote the file.
func (j *jsonFile) explain(err error) error {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, errEnough):
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errCutOff
	case syntax || mistyped || errors.Is(err, errMisshapen):
		return fmt.Errorf("%w, from about byte %d", errMisshapen, j.decoder.InputOffset())
	}
	return files.Cause(err)
}
