// Package input checks the values that users give. Its subpackages read their files.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"edrbench/internal/input/suggest"
)

// InRange reports a setting that is not from low to high. NaN is in no range.
func InRange[T cmp.Ordered](key string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %s to %s, not %s", key, text(low), text(high), text(value))
}

// text writes a million as 1000000, where %v gives 1e+06 for a float.
func text[T cmp.Ordered](value T) string {
	if number, isFloat := any(value).(float64); isFloat {
		return fmt.Sprintf("%.10g", number)
	}
	return fmt.Sprint(value)
}

// OneOf reports a name that is not among the valid ones, and suggests the nearest.
func OneOf[S ~string](kind string, name S, valid ...S) error {
	if slices.Contains(valid, name) {
		return nil
	}
	return suggest.Unknown(kind, name, valid)
}

// Require gives the message as an error unless the condition holds.
func Require(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}

// Under puts a key or a file's name before an error. A nil error stays nil.
func Under(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
