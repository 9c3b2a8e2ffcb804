// Package suggest words the error for a name that does not exist.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// longestCompared keeps the quadratic comparison quick on a name that is plainly garbage.
	longestCompared = 128
	longestList     = 12
)

// Nearest returns the valid name that is closest to name, ignoring case, or "" if there are none.
func Nearest[S ~string](name S, valid []S) S {
	wanted := strings.ToLower(string(name[:min(len(name), longestCompared)]))
	var (
		nearest S
		best    int
	)
	for i, candidate := range valid {
		distance := levenshtein.ComputeDistance(wanted, strings.ToLower(string(candidate)))
		if i == 0 || distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest
}

// Unknown says that name is no known kind of thing, and names the nearest that is.
func Unknown[S ~string](kind string, name S, valid []S) error {
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %.128q; there are none", kind, name)
	}
	return fmt.Errorf("unknown %s %.128q; did you mean %q?%s", kind, name, Nearest(name, valid), choices(valid))
}

func choices[S ~string](valid []S) string {
	if len(valid) < 2 || len(valid) > longestList {
		return ""
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return " (valid: " + strings.Join(names, ", ") + ")"
}
