package localizetest

import (
	"encoding/json"
	"os"
	"path/filepath"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// Case is a failure with its captures and its true cause.
type Case struct {
	Name string
	Set  *capture.Set
	// Variable is what the faulty statement writes, and Frame the first in which it differs from a healthy build's.
	Variable symbols.Symbol
	Frame    int
}

// Overlaps reports whether some memory holds any of the true variable.
func (c Case) Overlaps(memory symbols.Range) bool {
	return memory.Contains(c.Variable.Address) || c.Variable.Contains(memory.Address)
}

const truthName = "truth.json"

type truth struct {
	Variable string `json:"variable"`
	Frame    int    `json:"frame"`
}

// Save writes the capture, and the true cause beside it.
func (c Case) Save(dir string) error {
	text, err := json.Marshal(truth{c.Variable.Name, c.Frame})
	if err == nil {
		err = c.Set.Save(dir)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, truthName), text, 0o666)
}

// LoadCase reads what Save wrote.
func LoadCase(dir string) (Case, error) {
	set, err := capture.Load(dir)
	if err != nil {
		return Case{}, err
	}
	var cause truth
	text, err := os.ReadFile(filepath.Join(dir, truthName))
	if err == nil {
		err = json.Unmarshal(text, &cause)
	}
	variable, _ := set.Symbols.Named(cause.Variable)
	return Case{filepath.Base(dir), set, variable, cause.Frame}, err
}
