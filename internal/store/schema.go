package store

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
)

// applicationID marks the file as ours: "EDRB".
const applicationID = 0x45445242

//go:embed schema/1.sql
var version1 string

//go:embed schema/2.sql
var version2 string

// migrations lists the scripts that lead from an empty file to the current format. Script n makes
// format n+1. A released script never changes.
func migrations() []string { return []string{version1, version2} }

// asLatestFormat makes a file of format 1 read like a new one, on one connection and without writing to the file.
const asLatestFormat = `PRAGMA temp_store = MEMORY;
	CREATE TEMP VIEW trials AS SELECT *, '' AS rig FROM main.trials;
	CREATE TEMP TABLE rigs (campaign, name, first_trial, bench, model)`

// schemaVersion returns the file's format, 0 if it is empty, and refuses a file that we cannot read.
func schemaVersion(db *sql.DB) (int, error) {
	var version, application, tables int
	err := db.QueryRow(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return 0, fmt.Errorf("reading %s: %w", FileName, err)
	case tables > 0 && application != applicationID:
		return 0, errors.New(FileName + " is another program's database")
	case version > len(migrations()):
		return 0, fmt.Errorf("a newer edrbench wrote it (format %d; this one reads up to %d), so upgrade edrbench",
			version, len(migrations()))
	}
	return version, nil
}

// migrate applies the scripts after the first `from`, each whole or not at all.
func (w *writer) migrate(from int, scripts []string) error {
	for version := from + 1; version <= len(scripts); version++ {
		err := w.transact(func(*tx) error {
			return w.script(fmt.Sprintf("%s;\nPRAGMA user_version = %d; PRAGMA application_id = %d",
				scripts[version-1], version, applicationID))
		})
		if err != nil {
			return fmt.Errorf("upgrading to format %d: %w", version, err)
		}
	}
	return nil
}
