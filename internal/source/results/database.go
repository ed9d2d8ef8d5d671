package results

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/ioutil"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"github.com/attkit/attkit/internal/files"
)

const (
	// maxInflatedBytes bounds a compressed database, which is read from memory.
	maxInflatedBytes = 256 << 20
	maxSQLiteBytes   = 128 << 20
	// maxReadTime ends a query that a damaged or contrived database keeps going.
	maxReadTime = 30 * time.Second
)

// Each table's name ends in the id of its run.
const agentTable = "rocpd_info_agent"

var errDamaged = errors.New("the database is damaged or cut short")

// opened numbers the databases, which SQLite finds by name.
var opened atomic.Int64

// readDatabase gives SQLite the bytes and not the path, so it can neither write nor lock,
// and leaves no journal beside the capture.
func (r *reader) readDatabase(content *files.Reader) error {
	if content.Compressed {
		image, err := r.file.ReadAll(maxInflatedBytes)
		if err != nil {
			return err
		}
		return r.query(io.NewSectionReader(bytes.NewReader(image), 0, int64(len(image))))
	}
	file, err := os.Open(r.file.Local)
	if err != nil {
		return files.Cause(err)
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return files.Cause(err)
	}
	return r.query(io.NewSectionReader(file, 0, size))
}

func (r *reader) query(image *io.SectionReader) (err error) {
	defer func() {
		if recover() != nil { // the library's way to say that its memory is used up
			err = fmt.Errorf("the database is damaged, or needs more than %d MiB to be read", maxSQLiteBytes>>20)
		}
	}()
	name := fmt.Sprint("attkit", opened.Add(1))
	readervfs.Create(name, ioutil.NewSeekingReaderAt(image))
	defer readervfs.Delete(name)
	ctx, cancel := context.WithTimeout(sqlite3.WithMaxMemory(context.Background(), maxSQLiteBytes), maxReadTime)
	defer cancel()
	conn, err := sqlite3.OpenContext(ctx, "file:"+name+"?vfs=reader&mode=ro")
	if err != nil {
		return explainSQLite(err)
	}
	defer conn.Close()
	conn.SetInterrupt(ctx)
	conn.Limit(sqlite3.LIMIT_LENGTH, maxValueBytes)
	db := &database{reader: r, conn: conn, rowsLeft: image.Size()}
	return explainSQLite(db.readRuns())
}

// explainSQLite replaces the library's errors, which can quote the file.
func explainSQLite(err error) error {
	_, detailed := errors.AsType[*sqlite3.Error](err)
	_, coded := errors.AsType[sqlite3.ExtendedErrorCode](err)
	_, plain := errors.AsType[sqlite3.ErrorCode](err)
	switch {
	case errors.Is(err, sqlite3.INTERRUPT) || errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the database takes more than %v to read", maxReadTime)
	case errors.Is(err, sqlite3.TOOBIG):
		return errLongValue
	case errors.Is(err, sqlite3.ERROR):
		return errors.New("the database lacks a table or column of rocprofv3's schema 3")
	case detailed || coded || plain:
		return errDamaged
	}
	return err
}

type database struct {
	*reader
	conn *sqlite3.Conn
	// rowsLeft begins as the file's size. Only pages that lead in circles give more rows than that.
	rowsLeft int64
	// suffix ends the names of the run's tables, and handles has its agents by their row.
	suffix  string
	handles map[int64]handle
}

func (db *database) readRuns() error {
	// Views are the file's own queries, and no run needs them.
	if _, err := db.conn.Config(sqlite3.DBCONFIG_ENABLE_VIEW, false); err != nil {
		return err
	}
	var suffixes []string
	err := db.rows("SELECT name FROM sqlite_schema WHERE type = 'table'", func(row *sqlite3.Stmt) error {
		if suffix, ok := strings.CutPrefix(row.ColumnText(0), agentTable); ok && len(suffixes) <= maxRuns {
			suffixes = append(suffixes, suffix)
		}
		return nil
	})
	for _, db.suffix = range suffixes {
		if err = cmp.Or(err, db.beginRun()); err == nil {
			err = db.readRun()
		}
	}
	return err
}

func (db *database) readRun() error {
	db.handles = map[int64]handle{}
	for _, table := range []struct {
		name, columns string
		read          func(*sqlite3.Stmt) error
	}{
		{agentTable, "id, name, product_name, extdata", db.readAgent},
		{"rocpd_info_code_object", "id, agent_id, load_base, load_size, load_delta", db.readLoad},
		{"rocpd_info_kernel_symbol", "id, code_object_id, kernel_name, sgpr_count, group_segment_size, " +
			"iif(json_valid(extdata), extdata ->> '$.kernel_address.handle', 0)", db.readSymbol},
		{"rocpd_kernel_dispatch", "dispatch_id, agent_id, kernel_id, group_segment_size, private_segment_size, " +
			"grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z", db.readLaunch},
	} {
		if err := db.rows("SELECT "+table.columns+" FROM "+sqlite3.QuoteIdentifier(table.name+db.suffix), table.read); err != nil {
			return err
		}
	}
	return nil
}

func (db *database) rows(query string, read func(*sqlite3.Stmt) error) error {
	row, _, err := db.conn.Prepare(query)
	if err != nil {
		return err
	}
	defer row.Close()
	for row.Step() {
		if db.rowsLeft--; db.rowsLeft < 0 {
			return errDamaged
		}
		if err := read(row); err != nil {
			return err
		}
	}
	return row.Err()
}

func (db *database) readAgent(row *sqlite3.Stmt) error {
	var a agent
	if json.Unmarshal(row.ColumnRawText(3), &a) != nil {
		return errors.New("the description of a GPU is not the JSON that rocprofv3 writes")
	}
	a.Name, a.Product = cmp.Or(row.ColumnText(1), a.Name), cmp.Or(row.ColumnText(2), a.Product)
	db.handles[row.ColumnInt64(0)] = a.ID
	return db.addAgent(a)
}

func (db *database) readLoad(row *sqlite3.Stmt) error {
	return db.addLoad(load{
		ID: unsigned(row, 0), Agent: db.handles[row.ColumnInt64(1)], Base: unsigned(row, 2), Size: unsigned(row, 3), Delta: row.ColumnInt64(4),
	})
}

func (db *database) readSymbol(row *sqlite3.Stmt) error {
	return db.addSymbol(symbol{
		ID: unsigned(row, 0), Object: unsigned(row, 1), Name: row.ColumnText(2),
		SGPRs: uint16(unsigned(row, 3)), LDSBytes: uint32(unsigned(row, 4)), Entry: handle{unsigned(row, 5)},
	})
}

func (db *database) readLaunch(row *sqlite3.Stmt) error {
	if !db.dispatches[row.ColumnInt(0)] { // there can be millions
		return nil
	}
	size := func(column int) uint32 { return uint32(unsigned(row, column)) }
	return db.addLaunch(launch{
		Dispatch: unsigned(row, 0), Agent: db.handles[row.ColumnInt64(1)], Kernel: unsigned(row, 2), LDSBytes: size(3), ScratchBytes: size(4),
		Grid: dimensions{size(5), size(6), size(7)}, Workgroup: dimensions{size(8), size(9), size(10)},
	})
}

func unsigned(row *sqlite3.Stmt, column int) uint64 { return uint64(row.ColumnInt64(column)) }
