// Package bundle finds AMDGPU code objects in clang offload bundles, compressed
// or not, and in the host binaries that embed them. It holds one image at a time.
package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/attkit/attkit/internal/codeobject"
)

const (
	plainMagic = "__CLANG_OFFLOAD_BUNDLE__"
	hipSection = ".hip_fatbin"

	maxEntries   = 1 << 12 // in one bundle
	maxImageSize = 512 << 20
	maxIDSize    = 1 << 10
	// maxDamaged is how many damaged bundles end the search.
	maxDamaged = 16
)

var le = binary.LittleEndian

// Place is where an image is in a file.
type Place struct {
	Bundle       int64 // offset of its bundle in the file
	Offset, Size int64 // within the bundle, once decompressed
}

// Walk visits every AMDGPU ELF image in the bundles of a file. It goes on past a
// damaged bundle, and returns the error of the first.
func Walk(file *io.SectionReader, visit func(Place, []byte)) error {
	// Other hosts, such as static archives and Windows programs, are searched whole.
	// There the magic may be a mere string, so a bad bundle is no error.
	at, end, certain := int64(0), file.Size(), false
	if host, err := codeobject.NewELF(file); err == nil {
		if s := host.Section(hipSection); s != nil && s.Offset <= uint64(end) {
			at, certain = int64(s.Offset), true
			end = at + int64(min(s.FileSize, uint64(end-at)))
		}
	}
	var first error
	search := bufio.NewReaderSize(nil, 1<<13)
	for damaged := 0; damaged < maxDamaged; {
		search.Reset(io.NewSectionReader(file, at, end-at))
		skipped, found, err := findMagic(search)
		if !found {
			return cmp.Or(first, err)
		}
		at += skipped
		size, err := walkBundle(io.NewSectionReader(file, at, end-at), func(p Place, image []byte) {
			p.Bundle = at
			visit(p, image)
		})
		if err != nil {
			certain = certain || at == 0
			damaged++
			if certain && first == nil {
				first = fmt.Errorf("the offload bundle at byte %d: %w", at, err)
			}
		}
		at += max(size, 1)
	}
	return first
}

// findMagic returns how many bytes precede the next bundle.
func findMagic(r *bufio.Reader) (skipped int64, found bool, err error) {
	for {
		window, err := r.Peek(r.Size())
		// A magic that the window cuts is seen whole in the next one.
		limit := len(window)
		if err == nil {
			limit -= len(plainMagic)
		}
		first := bytes.Index(window, []byte(plainMagic))
		if i := indexCompressed(window); i >= 0 && (first < 0 || i < first) {
			first = i
		}
		switch {
		case first >= 0 && first < limit:
			return skipped + int64(first), true, nil
		case errors.Is(err, io.EOF):
			return 0, false, nil
		case err != nil:
			return 0, false, err
		}
		n, _ := r.Discard(limit) // already buffered
		skipped += int64(n)
	}
}

// Read returns the image at a place that Walk reported.
func Read(file *io.SectionReader, p Place) ([]byte, error) {
	c, err := openContent(io.NewSectionReader(file, p.Bundle, file.Size()-p.Bundle))
	if err != nil {
		return nil, err
	}
	defer c.close()
	if err := c.skipTo(p.Offset); err != nil {
		return nil, err
	}
	return c.append(nil, p.Size)
}

// walkBundle visits the images of the bundle that starts r, and returns how much of r it has dealt with.
func walkBundle(r *io.SectionReader, visit func(Place, []byte)) (int64, error) {
	c, err := openContent(r)
	if err != nil {
		return 0, err
	}
	defer c.close()
	places, err := readEntries(c)
	if err != nil {
		return 0, err
	}
	for _, p := range places {
		if p.Size < codeobject.HeaderSize {
			continue // the host's entry is empty
		}
		image, err := readImage(c, p)
		if err != nil {
			return c.consumed(), err
		}
		if image != nil {
			visit(p, image)
		}
	}
	err = c.finish()
	return c.consumed(), err
}

// readImage returns nil for an entry that is not AMDGPU code, such as bitcode.
func readImage(c *content, p Place) ([]byte, error) {
	if err := c.skipTo(p.Offset); err != nil {
		return nil, err
	}
	head, err := c.append(nil, codeobject.HeaderSize)
	if err != nil || !codeobject.Is(head) {
		return nil, err
	}
	if p.Size > maxImageSize {
		return nil, fmt.Errorf("an entry is larger than the limit of %d MiB", maxImageSize>>20)
	}
	return c.append(head, p.Size-codeobject.HeaderSize)
}

// readEntries returns the places of a bundle's entries, in the order they are stored.
func readEntries(c *content) ([]Place, error) {
	header, err := c.append(nil, int64(len(plainMagic))+8)
	if err != nil {
		return nil, err
	}
	count := le.Uint64(header[len(plainMagic):])
	if !bytes.HasPrefix(header, []byte(plainMagic)) || count > maxEntries {
		return nil, errors.New("its header is damaged")
	}
	var places []Place
	for range count {
		entry, err := c.append(nil, 24)
		if err != nil {
			return nil, err
		}
		p, idSize := Place{Offset: int64(le.Uint64(entry)), Size: int64(le.Uint64(entry[8:]))}, le.Uint64(entry[16:])
		if p.Offset < 0 || p.Size < 0 || idSize > maxIDSize {
			return nil, errors.New("its table of entries is damaged")
		}
		// The id names the target, but so does the image itself.
		if err := c.skipTo(c.position + int64(idSize)); err != nil {
			return nil, err
		}
		places = append(places, p)
	}
	slices.SortFunc(places, func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size))
	})
	return slices.Compact(places), nil
}
