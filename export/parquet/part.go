package parquet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	att "github.com/attkit/attkit"
)

const (
	// An id is its part's number times idsPerPart, plus its id within the part.
	idsPerPart  = 100_000_000
	partNumbers = math.MaxInt64 / idsPerPart

	// unknown is how Hive spells a null, which its followers read as one.
	unknown = "__HIVE_DEFAULT_PARTITION__"
	// maxName leaves room in the 255 bytes that file systems allow.
	maxName  = 240
	maxClaim = 4096
)

// A part is what one writer owns in a dataset: a file of each table.
type part struct {
	// folder is below that of each table.
	folder string
	// process tells apart the parts in a folder that has no rank.
	process string
	streams []*att.Stream
}

func (p *part) identity() string { return strings.TrimSpace(p.folder+" "+p.process) + "\n" }

// number follows from the part's identity alone, so writers need not agree on it.
func (p *part) number() int64 {
	sum := sha256.Sum256([]byte(p.identity()))
	return 1 + int64(binary.BigEndian.Uint64(sum[:])%(partNumbers-1))
}

func (p *part) file(table string) string {
	return fmt.Sprintf("%s/%s/part-%d.parquet", table, p.folder, p.number())
}

// claim is the file that says which part has a number. It lets the later of two parts with
// one number be refused, without a search of the dataset.
func (p *part) claim() string { return fmt.Sprint("_parts/", p.number()) }

func partsOf(trace *att.Trace, options Options) (parts []*part, err error) {
	if err := checkOverrides(trace.Dispatches(), options); err != nil {
		return nil, err
	}
	byIdentity := map[string]*part{}
	for _, d := range trace.Dispatches() {
		p, rank := new(part), ""
		if known := cmp.Or(options.Rank, d.Rank); known != nil {
			rank = strconv.Itoa(*known)
		} else {
			p.process = escape(filepath.Base(d.Process))
		}
		run, host := escape(cmp.Or(options.Run, DefaultRun)), escape(cmp.Or(options.Host, d.Host))
		for flag, name := range map[string]string{"run": run, "host": host} {
			if len(name) > maxName {
				return nil, fmt.Errorf("the name of the %s takes %d bytes in a folder's name, and may take %d; give a shorter one with --%s", flag, len(name), maxName, flag)
			}
		}
		p.folder = fmt.Sprintf("run=%s/host=%s/rank=%s", run, cmp.Or(host, unknown), cmp.Or(rank, unknown))
		if byIdentity[p.identity()] == nil {
			byIdentity[p.identity()], parts = p, append(parts, p)
		}
		p = byIdentity[p.identity()]
		p.streams = append(p.streams, d.Streams...)
	}
	return parts, nil
}

func checkOverrides(dispatches []*att.Dispatch, options Options) error {
	if options.Rank != nil && (*options.Rank < 0 || *options.Rank > math.MaxInt32) {
		return errors.New("--rank must be from 0 to 2147483647")
	}
	ranks, hosts := map[int]bool{}, map[string]bool{}
	for _, d := range dispatches {
		if d.Rank != nil {
			ranks[*d.Rank] = true
		}
		if d.Host != "" {
			hosts[d.Host] = true
		}
	}
	switch {
	case options.Rank != nil && len(ranks) > 1:
		return fmt.Errorf("the input has %d ranks, which --rank would make one; leave it out, or export one rank's capture", len(ranks))
	case options.Host != "" && len(hosts) > 1:
		return fmt.Errorf("the input has %d hosts, which --host would make one; leave it out, or export one host's captures", len(hosts))
	}
	return nil
}

// escape writes a value of a partition so that any file system holds it, and readers get it back.
func escape(value string) string {
	// DuckDB takes a bare NULL for a null too.
	isNull := value == unknown || strings.EqualFold(value, "null")
	var escaped strings.Builder
	for i, c := range []byte(value) {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' ||
			c == '.' && i < len(value)-1 // Windows drops a final one
		if plain && (i > 0 || !isNull) {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
}
