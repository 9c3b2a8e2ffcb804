// Package symbols names the bytes of an ECU's memory, from its ELF file or its A2L description.
package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"sort"
	"strings"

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
	// extension is the address space, in an ECU that has several.
	extension int
	order     ByteOrder
	shape     *shape
}

// Names lists the symbol's names. Flags of an A2L file that share a word are one symbol with several.
func (s Symbol) Names() []string { return strings.Split(s.Name, fieldSeparator) }

// program is what a symbol file says of a firmware.
type program struct {
	// all holds the symbols of every address extension.
	all       []Symbol
	functions map[Address]string
	build     Build
}

// Table is the symbols of one build of a firmware, in one address extension.
type Table struct {
	program
	format    Format
	source    []byte
	extension int
	symbols   []Symbol
	// reach[i] is the furthest end of symbols[:i+1], which bounds the look back among overlapping symbols.
	reach []Address
}

// Load reads an ELF or an A2L file. It keeps an A2L file as UTF-8 and with the files that it includes,
// so that a copy needs nothing else.
func Load(path string, encoding userfile.Encoding) (*Table, error) {
	data, err := userfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	var table *Table
	if isELF(data) {
		table, err = Parse(data)
	} else {
		table, err = userfile.Parse(data, encoding, func(text []byte) (*Table, error) {
			whole, err := expand(path, text, encoding)
			if err != nil {
				return nil, err
			}
			table, err := Parse(whole.text)
			return table, whole.locate(err)
		})
	}
	return table, input.Under(path, err)
}

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// Parse reads the content of an ELF or an A2L file, and keeps data. The table is of the lowest address extension.
func Parse(data []byte) (*Table, error) {
	format, parse := A2L, parseA2L
	if isELF(data) {
		format, parse = ELF, parseELF
	}
	p, err := parse(data)
	if err != nil {
		return nil, err
	}
	p.all = slices.DeleteFunc(p.all, func(s Symbol) bool { return s.Size <= 0 || s.Size > maxSymbolSize || s.End() < s.Address })
	if len(p.all) == 0 {
		return nil, errors.New("the file has no variable with an address")
	}
	slices.SortStableFunc(p.all, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.extension, b.extension), cmp.Compare(a.Address, b.Address), cmp.Compare(b.Size, a.Size))
	})
	return (&Table{program: p, format: format, source: data}).In(p.all[0].extension), nil
}

// In is the table of an address extension. A file that states no extension, as no ELF file does, serves for any.
func (t *Table) In(extension int) *Table {
	in := &Table{program: t.program, format: t.format, source: t.source, extension: extension}
	stated := t.all[len(t.all)-1].extension != 0
	var reach Address
	for _, symbol := range t.all {
		if symbol.extension == extension || !stated {
			reach = max(reach, symbol.End())
			in.symbols, in.reach = append(in.symbols, symbol), append(in.reach, reach)
		}
	}
	return in
}

// Extension is the table's address extension.
func (t *Table) Extension() int { return t.extension }

// Extensions lists the address extensions in which the file has variables or, with constants, any symbol.
func (t *Table) Extensions(constants bool) []int {
	var extensions []int
	for _, symbol := range t.all {
		if constants || !symbol.Constant {
			extensions = append(extensions, symbol.extension)
		}
	}
	return slices.Compact(extensions)
}

// Source returns the file that the table was read from.
func (t *Table) Source() (Format, []byte) { return t.format, t.source }

// Symbols lists the symbols by address.
func (t *Table) Symbols() []Symbol { return slices.Clone(t.symbols) }

// Named finds a symbol by its name.
func (t *Table) Named(name string) (Symbol, bool) {
	i := slices.IndexFunc(t.symbols, func(s Symbol) bool { return slices.Contains(s.Names(), name) })
	if i < 0 {
		return Symbol{}, false
	}
	return t.symbols[i], true
}

// At finds the number that the byte at address belongs to. A nil table knows no address.
func (t *Table) At(address Address) (Variable, bool) {
	symbol := t.symbolAt(address)
	if symbol == nil {
		return Variable{}, false
	}
	v := symbol.variableAt(address)
	v.table = t
	return v, true
}

// symbolAt takes the smallest of overlapping symbols, and of equal ones the first in the file.
func (t *Table) symbolAt(address Address) (best *Symbol) {
	if t == nil {
		return nil
	}
	after := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].Address > address })
	for i := after - 1; i >= 0 && t.reach[i] > address; i-- {
		if s := &t.symbols[i]; s.Contains(address) && (best == nil || s.Size <= best.Size) {
			best = s
		}
	}
	return best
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
