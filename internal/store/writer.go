package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// nearlyFull is the free room below which an I/O error is put down to a full disk.
const nearlyFull = 1 << 20

// writer is the one connection that writes.
type writer struct {
	dir string
	db  *sql.DB

	mu         sync.Mutex
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	// share is that of the campaign which committed last.
	share share

	evidenceBytes atomic.Int64
	evidenceCap   atomic.Int64
}

// newWriter takes db over, also when it fails.
func newWriter(db *sql.DB, dir string) (*writer, error) {
	w := &writer{dir: dir, db: db, statements: map[string]*sql.Stmt{}}
	w.evidenceCap.Store(DefaultEvidenceMB * MB)
	version, err := schemaVersion(db)
	if err == nil {
		w.conn, err = db.Conn(context.Background())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := w.prepareFile(version); err != nil {
		return nil, errors.Join(w.explain(err), w.close())
	}
	return w, nil
}

func (w *writer) prepareFile(version int) error {
	if version == 0 {
		if err := w.script(`PRAGMA auto_vacuum = INCREMENTAL`); err != nil {
			return err
		}
	}
	err := w.script(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216`)
	if err != nil {
		return err
	}
	if err := w.migrate(version, migrations()); err != nil {
		return err
	}
	// The folder must open even on a full disk. Sealing is then tried again at the next opening.
	if err := w.explain(w.sealOldPlans()); err != nil && !errors.Is(err, ErrDiskFull) {
		return err
	}
	var bytes int64
	err = w.conn.QueryRowContext(context.Background(), `SELECT coalesce(sum(bytes), 0) FROM evidence`).Scan(&bytes)
	w.evidenceBytes.Store(bytes)
	return err
}

func (w *writer) script(statements string) error {
	_, err := w.conn.ExecContext(context.Background(), statements)
	return err
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var errs []error
	for _, statement := range w.statements {
		errs = append(errs, statement.Close())
	}
	// Out of WAL mode the store is one file, which can be read without creating any other. This
	// fails while a reader is connected, and then the side files simply stay.
	_ = w.script(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE`)
	return errors.Join(append(errs, w.conn.Close(), w.db.Close())...)
}

// transact runs body in a transaction, and commits unless body or one of its statements failed.
func (w *writer) transact(body func(*tx) error) error {
	if w == nil {
		return ErrReadOnly
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &tx{writer: w, evidenceBytes: w.evidenceBytes.Load(), share: w.share}
	t.exec(`BEGIN IMMEDIATE`)
	if t.err == nil {
		t.fail(body(t))
	}
	t.exec(`COMMIT`)
	if t.err != nil {
		// After some errors SQLite has rolled back already.
		_ = w.script(`ROLLBACK`)
		return w.explain(t.err)
	}
	w.evidenceBytes.Store(t.evidenceBytes)
	w.share = t.share
	return nil
}

// configure runs statements outside a transaction.
func (w *writer) configure(statements string) error {
	if w == nil {
		return ErrReadOnly
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.explain(w.script(statements))
}

// explain turns the several ways in which SQLite meets a full disk into ErrDiskFull.
func (w *writer) explain(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch cause.Code() & 0xFF {
	case sqlite3.SQLITE_FULL:
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
		if free, statErr := freeBytes(w.dir); statErr != nil || free > nearlyFull {
			return err
		}
	default:
		return err
	}
	return fmt.Errorf("%w: cannot write to %s; free some room there", ErrDiskFull, w.dir)
}

// tx is a write transaction. After its first error, further statements do nothing.
type tx struct {
	writer        *writer
	err           error
	evidenceBytes int64
	share         share
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) prepare(query string) (*sql.Stmt, error) {
	if t.err != nil {
		return nil, t.err
	}
	if statement, ok := t.writer.statements[query]; ok {
		return statement, nil
	}
	statement, err := t.writer.conn.PrepareContext(context.Background(), query)
	if err == nil {
		t.writer.statements[query] = statement
	}
	return statement, err
}

// exec runs a statement, and returns the id of the row if it is an INSERT.
func (t *tx) exec(query string, args ...any) int64 {
	statement, err := t.prepare(query)
	if err != nil {
		t.fail(err)
		return 0
	}
	result, err := statement.Exec(args...)
	if err != nil {
		t.fail(err)
		return 0
	}
	id, err := result.LastInsertId()
	t.fail(err)
	return id
}

// Query makes a transaction a querier.
func (t *tx) Query(query string, args ...any) (*sql.Rows, error) {
	statement, err := t.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

// SetDurable chooses whether each commit waits for the disk, which is the default. Without that, a
// power cut can lose the last few results. It never damages the store, and a killed process loses nothing.
func (s *Store) SetDurable(durable bool) error {
	if durable {
		return s.writer.configure(`PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 1000`)
	}
	// Checkpoints still wait for the disk, so they are made rarer.
	return s.writer.configure(`PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000`)
}

// LimitPages makes writes fail with ErrDiskFull once the database needs more than that many 4 KiB pages.
func (s *Store) LimitPages(pages int) error {
	return s.writer.configure(fmt.Sprintf(`PRAGMA max_page_count = %d`, pages))
}
