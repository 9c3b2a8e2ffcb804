// Package store keeps campaigns, their trials and their evidence in one SQLite file.
// A data folder has one writer and any number of readers. A Store is safe for concurrent use.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // the database/sql driver
)

// FileName is the name of the database in a data folder.
const FileName = "edrbench.db"

const (
	lockName   = "edrbench.lock"
	maxReaders = 4
)

// Errors that callers tell apart with errors.Is.
var (
	ErrLocked     = errors.New("another edrbench is using it; stop that one or choose another folder with --data")
	ErrNoCampaign = errors.New("no campaign")
	ErrNotFound   = errors.New("not found")
	ErrDiskFull   = errors.New("the disk is full")
	ErrReadOnly   = errors.New("the store is open for reading only")
)

// Store is an open data folder.
type Store struct {
	dir     string
	readers *sql.DB
	// writer and lock are nil in a read-only store.
	writer *writer
	lock   *flock.Flock
}

// Open opens a data folder for its one writer, creating or upgrading it as needed.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	if err := s.openForWriting(); err != nil {
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) openForWriting() error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	s.lock = flock.New(filepath.Join(s.dir, lockName), flock.SetPermissions(0o644))
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return err
	case !locked:
		return ErrLocked
	}
	db, err := s.connect("rwc")
	if err != nil {
		return err
	}
	if s.writer, err = newWriter(db, s.dir); err != nil {
		return err
	}
	s.readers, err = s.connect("ro")
	return err
}

// OpenReadOnly opens a data folder that a daemon may be writing to. It creates nothing.
func OpenReadOnly(dir string) (*Store, error) {
	s := &Store{dir: dir}
	err := s.openForReading()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.Join(s.noCampaign(), s.Close())
	case err != nil:
		return nil, errors.Join(fmt.Errorf("data folder %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) openForReading() (err error) {
	if _, err := os.Stat(filepath.Join(s.dir, FileName)); err != nil {
		return err
	}
	if s.readers, err = s.connect("ro"); err != nil {
		return err
	}
	version, err := schemaVersion(s.readers)
	switch {
	case err != nil:
		return err
	case version == 0:
		return fs.ErrNotExist
	case version < len(migrations()):
		s.readers.SetMaxOpenConns(1)
		_, err = s.readers.Exec(asLatestFormat)
	}
	return err
}

func (s *Store) connect(mode string) (*sql.DB, error) {
	path, err := filepath.Abs(filepath.Join(s.dir, FileName))
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: path, RawQuery: "mode=" + mode + "&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxReaders)
	return db, nil
}

func (s *Store) noCampaign() error {
	return fmt.Errorf("%w in %s; start one with `edrbench run`, or name its folder with --data", ErrNoCampaign, s.dir)
}

// Close releases the data folder.
func (s *Store) Close() error {
	var errs []error
	if s.readers != nil {
		errs = append(errs, s.readers.Close())
	}
	if s.writer != nil {
		errs = append(errs, s.writer.close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}

// Dir is the data folder.
func (s *Store) Dir() string { return s.dir }

// FreeBytes is the room left on the data folder's file system.
func (s *Store) FreeBytes() (uint64, error) { return freeBytes(s.dir) }

func freeBytes(dir string) (uint64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}
