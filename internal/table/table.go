// Package table reads columns of numbers from CSV files as people and spreadsheets save them. What
// could be read in two ways is refused, with the cause.
package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"edrbench/internal/userfile"
)

// Limits of a file.
const (
	MaxFileSize = 32 << 20
	MaxLineSize = 64 << 10
	MaxRows     = 500_000
	// MaxProblems is how many bad lines an error names.
	MaxProblems = 20
)

// ErrNoRows means that the file is empty but for titles and a header.
var ErrNoRows = errors.New("no rows of numbers")

// Column is a column of numbers that the file must have.
type Column struct {
	// Name and Aliases match in any letter case and with any punctuation.
	Name    string
	Aliases []string
	// Unit, if set, is the only one that the file may state for the column.
	Unit string
	// Whole refuses fractions, and so also 4.025 for 4025.
	Whole bool
}

// Row is one line of data.
type Row struct {
	Line int
	// Values are in the order of the columns that were asked for.
	Values []float64

	cells  []string
	header map[string]int
}

// Text returns the row's cell in any column of the header, and whether there is such a column.
func (r Row) Text(column string) (string, bool) {
	i, found := r.header[fold(column)]
	if !found {
		return "", false
	}
	return cellAt(r.cells, i), true
}

// Read returns every row, or none and an error that names the bad lines. A file without a header must
// hold exactly these columns, in this order.
func Read(data []byte, columns ...Column) ([]Row, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(text, columns)
	if err != nil {
		return nil, err
	}
	r := reader{layout: l}
	for rec := range records(text, l.separator) {
		r.add(rec)
		if len(r.rows)+len(r.problems) > MaxRows {
			return nil, fmt.Errorf("more than the limit of %s rows", humanize.Comma(MaxRows))
		}
	}
	r.checkMarks()
	switch {
	case len(r.problems) > 0:
		return nil, r.report()
	case len(r.rows) == 0:
		return nil, ErrNoRows
	}
	return r.rows, nil
}

func decode(data []byte) (string, error) {
	if len(data) > MaxFileSize {
		return "", fmt.Errorf("larger than the limit of %s", humanize.IBytes(MaxFileSize))
	}
	decoded, err := userfile.Text(data)
	if err != nil {
		return "", err
	}
	// DOS tools end a file with Ctrl-Z.
	text := strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), "\x1a")
	if strings.Contains(text, "\x00") {
		return "", errors.New("not a text file, or UTF-16 without a byte order mark; save it as CSV in UTF-8")
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; len(line) > MaxLineSize {
			return "", fmt.Errorf("line %d: longer than the limit of %s", number, humanize.IBytes(MaxLineSize))
		}
	}
	return text, nil
}
