package trial

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Params is a set of named numbers: a point's values besides t_start and t_end. It cannot be changed,
// and equal sets compare equal with ==, so a Point can be a map key. The zero value is empty.
type Params struct {
	// packed holds, in the order of the names, each name, a zero byte and the 8 bytes of its float64.
	// A map or a slice would not be comparable.
	packed string
}

// NewParams takes finite numbers under names that are identifiers.
func NewParams(values map[string]float64) Params {
	var packed []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		packed = append(append(packed, name...), 0)
		// Adding zero turns -0 into 0.
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(values[name]+0))
	}
	return Params{string(packed)}
}

// All yields each name and its value, sorted by name.
func (p Params) All(yield func(name string, value float64) bool) {
	for rest := p.packed; rest != ""; rest = rest[8:] {
		var name string
		name, rest, _ = strings.Cut(rest, "\x00")
		if !yield(name, math.Float64frombits(binary.LittleEndian.Uint64([]byte(rest[:8])))) {
			return
		}
	}
}

// Get returns the value of a name, and whether the set has it.
func (p Params) Get(name string) (float64, bool) {
	for other, value := range p.All {
		if other == name {
			return value, true
		}
	}
	return 0, false
}

// Map returns the values in a new map.
func (p Params) Map() map[string]float64 { return maps.Collect(p.All) }

// Assignments lists the values as name=value, sorted by name.
func (p Params) Assignments() []string { return p.format("", "=") }

func (p Params) String() string { return strings.Join(p.Assignments(), ", ") }

// MarshalJSON writes an object of numbers. The store finds a point by this text, so it must not change.
func (p Params) MarshalJSON() ([]byte, error) {
	return []byte("{" + strings.Join(p.format(`"`, `":`), ",") + "}"), nil
}

func (p Params) format(beforeName, afterName string) []string {
	var pairs []string
	for name, value := range p.All {
		pairs = append(pairs, beforeName+name+afterName+strconv.FormatFloat(value, 'f', -1, 64))
	}
	return pairs
}

// UnmarshalJSON reads an object of numbers.
func (p *Params) UnmarshalJSON(data []byte) error {
	var values map[string]float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	for name := range values {
		if !identifier.MatchString(name) {
			return fmt.Errorf("%.64q cannot be the name of a parameter", name)
		}
	}
	*p = NewParams(values)
	return nil
}
