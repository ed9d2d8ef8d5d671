package corpus

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Digest stands for a set of rows. The zero Digest is that of none.
type Digest struct {
	Rows   int
	SHA256 string
}

// DigestOf hashes rows as little-endian 64-bit numbers, in sorted order.
func DigestOf(rows [][]int64) Digest {
	if len(rows) == 0 {
		return Digest{}
	}
	rows = slices.Clone(rows)
	slices.SortFunc(rows, slices.Compare)
	hash := sha256.New()
	var encoded []byte
	for _, row := range rows {
		encoded = encoded[:0]
		for _, value := range row {
			encoded = binary.LittleEndian.AppendUint64(encoded, uint64(value))
		}
		hash.Write(encoded)
	}
	return Digest{len(rows), fmt.Sprintf("%x", hash.Sum(nil))}
}

// Digests are those of each case's expected records. Parallel tests may share them.
type Digests struct {
	mutex sync.Mutex
	// entries is indexed by case and kind of record.
	entries map[[2]string]digestEntry
}

type digestEntry struct {
	Digest
	// origin is "amd", or "attkit" for rows that differ from AMD's in an allowed way.
	origin string
}

const digestsHeader = "case\trecords\trows\tsha256\torigin\n"

var digestsPath = filepath.Join(moduleRoot, "testdata", "corpus", "digests.tsv")

// ReadDigests reads testdata/corpus/digests.tsv.
func ReadDigests(t testing.TB) *Digests {
	t.Helper()
	text, err := os.ReadFile(digestsPath)
	require.NoError(t, err)
	d := &Digests{entries: map[[2]string]digestEntry{}}
	for _, line := range slices.Collect(strings.Lines(string(text)))[1:] {
		var key [2]string
		var entry digestEntry
		_, err := fmt.Sscan(line, &key[0], &key[1], &entry.Rows, &entry.SHA256, &entry.origin)
		require.NoError(t, err, line)
		d.entries[key] = entry
	}
	return d
}

func (d *Digests) keys() [][2]string {
	return slices.SortedFunc(maps.Keys(d.entries), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
}

// Cases returns the names of the cases that have expected records.
func (d *Digests) Cases() (names []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, key := range d.keys() {
		names = append(names, key[0])
	}
	return slices.Compact(names)
}

// Get returns the digest of one kind of a case's records.
func (d *Digests) Get(name, records string) Digest {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.entries[[2]string{name, records}].Digest
}

// Set replaces a digest. sameAsAMD says whether AMD's rows have it too.
func (d *Digests) Set(name, records string, digest Digest, sameAsAMD bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch key := [2]string{name, records}; {
	case digest.Rows == 0:
		delete(d.entries, key)
	case sameAsAMD:
		d.entries[key] = digestEntry{digest, "amd"}
	default:
		d.entries[key] = digestEntry{digest, "attkit"}
	}
}

// Write replaces the file that [ReadDigests] reads.
func (d *Digests) Write(t testing.TB) {
	t.Helper()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	text := []byte(digestsHeader)
	for _, key := range d.keys() {
		entry := d.entries[key]
		text = fmt.Appendf(text, "%s\t%s\t%d\t%s\t%s\n", key[0], key[1], entry.Rows, entry.SHA256, entry.origin)
	}
	require.NoError(t, os.WriteFile(digestsPath, text, 0o666))
}
