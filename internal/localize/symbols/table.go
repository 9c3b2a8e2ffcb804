// Package symbols names the bytes of an ECU's memory, from its ELF file or its A2L description.
package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"sort"

	"edrbench/internal/input"
	"edrbench/internal/input/userfile"
)

const (
	// MaxFileSize is the largest symbol file that is read.
	MaxFileSize = 256 << 20
	// maxSymbolSize keeps sizes and offsets far from overflow.
	maxSymbolSize = 1 << 30
	// largestPadding is the widest gap between two variables that still counts as one stretch of RAM.
	largestPadding = 64
)

// Format is the kind of a symbol file, and its usual extension.
type Format string

// The formats that Load reads.
const (
	ELF Format = "elf"
	A2L Format = "a2l"
)

// Symbol is a named object: a number, an array or a structure.
type Symbol struct {
	Name string
	Range
	// Constant is set for calibration values and read-only data.
	Constant bool
	order    ByteOrder
	shape    *shape
}

// Table is the symbols of one build of a firmware.
type Table struct {
	format  Format
	source  []byte
	symbols []Symbol
	// reach[i] is the furthest end of symbols[:i+1], which bounds the look back among overlapping symbols.
	reach []Address
}

// Load reads an ELF or an A2L file. It keeps an A2L file as UTF-8, so that a copy needs no encoding.
func Load(path string, encoding userfile.Encoding) (*Table, error) {
	data, err := userfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	var table *Table
	if isELF(data) {
		table, err = Parse(data)
	} else {
		table, err = userfile.Parse(data, encoding, Parse)
	}
	return table, input.Under(path, err)
}

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// Parse reads the content of an ELF or an A2L file, and keeps data.
func Parse(data []byte) (*Table, error) {
	format, parse := A2L, parseA2L
	if isELF(data) {
		format, parse = ELF, parseELF
	}
	symbols, err := parse(data)
	if err != nil {
		return nil, err
	}
	symbols = slices.DeleteFunc(symbols, func(s Symbol) bool { return s.Size <= 0 || s.Size > maxSymbolSize || s.End() < s.Address })
	if len(symbols) == 0 {
		return nil, errors.New("the file has no variable with an address")
	}
	slices.SortStableFunc(symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(b.Size, a.Size))
	})
	table := &Table{format: format, source: data, symbols: symbols, reach: make([]Address, len(symbols))}
	var reach Address
	for i, symbol := range symbols {
		reach = max(reach, symbol.End())
		table.reach[i] = reach
	}
	return table, nil
}

// Source returns the file that the table was read from.
func (t *Table) Source() (Format, []byte) { return t.format, t.source }

// Symbols lists the symbols by address.
func (t *Table) Symbols() []Symbol { return slices.Clone(t.symbols) }

// Named finds a symbol by its name.
func (t *Table) Named(name string) (Symbol, bool) {
	i := slices.IndexFunc(t.symbols, func(s Symbol) bool { return s.Name == name })
	if i < 0 {
		return Symbol{}, false
	}
	return t.symbols[i], true
}

// At finds the number that the byte at address belongs to. Of overlapping symbols it takes the smallest,
// and of equal ones the first in the file. A nil table knows no address.
func (t *Table) At(address Address) (Variable, bool) {
	if t == nil {
		return Variable{}, false
	}
	var best *Symbol
	after := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].Address > address })
	for i := after - 1; i >= 0 && t.reach[i] > address; i-- {
		if s := &t.symbols[i]; s.Contains(address) && (best == nil || s.Size <= best.Size) {
			best = s
		}
	}
	if best == nil {
		return Variable{}, false
	}
	return best.variableAt(address), true
}

// RAM lists the stretches of memory that hold the variables, with the padding between them.
func (t *Table) RAM() []Range {
	var ranges []Range
	for _, symbol := range t.symbols {
		if !symbol.Constant {
			ranges = append(ranges, symbol.Range)
		}
	}
	return join(ranges, largestPadding)
}
