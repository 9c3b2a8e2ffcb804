// Package input checks the values that users give. Its subpackages read their files.
package input

import (
	"cmp"
	"errors"
	"fmt"
)

// InRange reports a setting that is not from low to high. NaN is in no range.
func InRange[T cmp.Ordered](key string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", key, low, high, value)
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
