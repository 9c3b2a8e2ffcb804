package localize

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"edrbench/internal/input/userfile"
)

const maxResultSize = 64 << 20

func resultsDir(dataDir string, campaign int64) string {
	return filepath.Join(dataDir, "localize", fmt.Sprintf("results-%d", campaign))
}

// SaveResult keeps a result with the campaign that its origin names. It replaces one for the same failing tuple.
func SaveResult(dataDir string, result Result) error {
	if result.Origin.Campaign == 0 || result.Failing == nil {
		return errors.New("a result is kept by its campaign and its failing tuple, and the capture does not name both")
	}
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	dir := resultsDir(dataDir, result.Origin.Campaign)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	name := fmt.Sprintf("tuple_%d_%d_%08x.json", result.Failing.Start, result.Failing.End, crc32.ChecksumIEEE([]byte(result.Failing.String())))
	// The console may read at any time, and must never see half a file.
	return renameio.WriteFile(filepath.Join(dir, name), text, 0o666)
}

// Results lists a campaign's results by finding. With an error it still returns those that can be read.
func Results(dataDir string, campaign int64) ([]Result, error) {
	dir := resultsDir(dataDir, campaign)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var results []Result
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		result, problem := readResult(filepath.Join(dir, entry.Name()))
		if err = errors.Join(err, problem); problem == nil {
			results = append(results, result)
		}
	}
	slices.SortStableFunc(results, func(a, b Result) int { return a.Origin.Finding - b.Origin.Finding })
	return results, err
}

func readResult(path string) (Result, error) {
	text, err := userfile.Read(path, maxResultSize)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if err := json.Unmarshal(text, &result); err != nil || result.Failing == nil {
		return Result{}, fmt.Errorf("%s is damaged; run edrbench localize again", path)
	}
	return result, nil
}
