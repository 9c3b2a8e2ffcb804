package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// dumpsFolder is where `edrbench localize` keeps its memory dumps and results, within the data folder.
const dumpsFolder = "localize"

// dumpName matches the folders that it makes there, and takes out their campaign. Anything else is the user's.
var dumpName = regexp.MustCompile(`^(?:results-(\d+)|capture-(\d+)-\d+-\d{8}T\d{6}-\d+)$`)

// removeDumps deletes the dumps and results of every campaign before the given one.
func (s *Store) removeDumps(before int64) error {
	folder := filepath.Join(s.dir, dumpsFolder)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		match := dumpName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		if id, parseErr := strconv.ParseInt(match[1]+match[2], 10, 64); parseErr == nil && id < before {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}
