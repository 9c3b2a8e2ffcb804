package symbols

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Address is a byte's place in the ECU's memory. JSON has it as a hexadecimal string, and may give a number.
type Address uint64

func (a Address) String() string { return fmt.Sprintf("0x%08X", uint64(a)) }

// MarshalText writes the address in hexadecimal.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON reads a number, or a string that holds a decimal or 0x number.
func (a *Address) UnmarshalJSON(data []byte) error {
	number, err := parseNumber(string(bytes.Trim(data, `"`)))
	if err != nil {
		return fmt.Errorf(`the address %.40s is neither a whole number nor of the form "0x20000000"`, data)
	}
	*a = Address(number)
	return nil
}

// parseNumber reads decimal or 0x notation. A leading zero does not mean octal.
func parseNumber(text string) (uint64, error) {
	if digits, hex := strings.CutPrefix(strings.ToLower(text), "0x"); hex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}

// Range is a stretch of memory.
type Range struct {
	Address Address `json:"address"`
	Size    int     `json:"size"`
}

// End is the first address past the range.
func (r Range) End() Address { return r.Address + Address(r.Size) }

// Contains reports whether the byte at address is in the range.
func (r Range) Contains(address Address) bool { return address >= r.Address && address < r.End() }

// Join sorts ranges by address, and merges those that touch or overlap.
func Join(ranges []Range) []Range { return join(ranges, 0) }

// join also merges ranges that are at most gap bytes apart.
func join(ranges []Range, gap Address) []Range {
	var joined []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Address, b.Address) }) {
		if last := len(joined) - 1; last >= 0 && r.Address <= joined[last].End()+gap {
			joined[last].Size = max(joined[last].Size, int(r.End()-joined[last].Address))
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// TotalSize adds up the sizes of the ranges.
func TotalSize(ranges []Range) int {
	size := 0
	for _, r := range ranges {
		size += r.Size
	}
	return size
}
