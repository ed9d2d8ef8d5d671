package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/attkit/attkit/internal/files"
)

const toolKey = "rocprofiler-sdk-tool"

var (
	errCutOff    = errors.New("it ends early")
	errLongValue = fmt.Errorf("a value is longer than %d MiB", maxValueBytes>>20)
	errMisshapen = errors.New("it is not the JSON that rocprofv3 writes")
	// errEnough ends the reading, since the API traces that follow the launches can be gigabytes long.
	errEnough = errors.New("enough has been read")
)

func (r *reader) readJSON(content io.Reader) error {
	j := &jsonFile{content: files.TextReader(content)}
	j.decoder = jsontext.NewDecoder(j, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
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
				return j.decoder.SkipValue()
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
			return j.decoder.SkipValue()
		}
		return read()
	}
	return j.explain(j.members(func(key string) error {
		if key != toolKey {
			return j.decoder.SkipValue()
		}
		// rocprofv3 writes one run.
		if err := cmp.Or(j.expect('['), r.beginRun()); err != nil || j.decoder.PeekKind() == ']' {
			return cmp.Or(err, errEnough)
		}
		return cmp.Or(j.members(section), errEnough)
	}))
}

// A jsonFile is read one element of an array at a time, so its length costs no memory. Even a
// short trace has megabytes of it, at which encoding/json would take longer than the trace.
type jsonFile struct {
	content io.Reader
	decoder *jsontext.Decoder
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

func (j *jsonFile) expect(delimiter jsontext.Kind) error {
	token, err := j.decoder.ReadToken()
	if err == nil && token.Kind() != delimiter {
		return errMisshapen
	}
	return err
}

// until calls read for each item of the array or object that has been entered, and leaves it.
func (j *jsonFile) until(closing jsontext.Kind, read func() error) error {
	for j.decoder.PeekKind() != closing {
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
	return j.until('}', func() error {
		key, err := j.decoder.ReadToken()
		if err != nil {
			return err
		}
		return read(key.String())
	})
}

// each returns a function that reads an array of records.
func each[T any](j *jsonFile, add func(T) error) func() error {
	return func() error {
		if err := j.expect('['); err != nil {
			return err
		}
		return j.until(']', func() error {
			var record T
			if err := json.UnmarshalDecode(j.decoder, &record); err != nil {
				return err
			}
			return add(record)
		})
	}
}

// explain replaces the library's errors, which quote the file.
func (j *jsonFile) explain(err error) error {
	_, syntax := errors.AsType[*jsontext.SyntacticError](err)
	_, mistyped := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, errEnough):
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errCutOff
	case errors.Is(err, errLongValue):
		return errLongValue
	case syntax || mistyped || errors.Is(err, errMisshapen):
		return fmt.Errorf("%w, from about byte %d", errMisshapen, j.decoder.InputOffset())
	}
	return files.Cause(err)
}
