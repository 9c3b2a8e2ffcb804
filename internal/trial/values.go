package trial

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Values holds the parameters of a point beyond t_start and t_end. It is the canonical text of a JSON
// object, so that points stay comparable. The zero value holds none.
type Values struct{ object string }

// NewValues takes finite numbers under names that are identifiers.
func NewValues(values map[string]float64) Values {
	if len(values) == 0 {
		return Values{}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		// Adding zero turns -0 into 0.
		pairs = append(pairs, `"`+name+`":`+strconv.FormatFloat(values[name]+0, 'f', -1, 64))
	}
	return Values{"{" + strings.Join(pairs, ",") + "}"}
}

// Map returns the values in a new map.
func (v Values) Map() map[string]float64 {
	values := map[string]float64{}
	for _, assignment := range v.Assignments() {
		name, number, _ := strings.Cut(assignment, "=")
		values[name], _ = strconv.ParseFloat(number, 64)
	}
	return values
}

// Assignments lists the values as name=value, sorted by name.
func (v Values) Assignments() []string {
	return strings.FieldsFunc(strings.ReplaceAll(v.object, `":`, "="), func(r rune) bool { return strings.ContainsRune(`{}",`, r) })
}

// MarshalJSON writes an object of numbers.
func (v Values) MarshalJSON() ([]byte, error) {
	if v.object == "" {
		return []byte("{}"), nil
	}
	return []byte(v.object), nil
}

// UnmarshalJSON reads an object of numbers.
func (v *Values) UnmarshalJSON(data []byte) error {
	var values map[string]float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	for name := range values {
		if !identifier.MatchString(name) {
			return fmt.Errorf("%.64q cannot be the name of a parameter", name)
		}
	}
	*v = NewValues(values)
	return nil
}
