// Package table reads columns of numbers from CSV files as people and spreadsheets save them. What
// could be read in two ways is refused, with the cause.
package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"edrbench/internal/input/userfile"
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

// Row is one line of data.
type Row struct {
	Line int
	// Values are in the order of the columns that were asked for.
	Values []float64

	cells  []string
	layout *layout
}

// StatedUnit is the unit that the file gives for the i-th column that was asked for, or is empty.
func (r Row) StatedUnit(i int) string { return r.layout.units[i] }

// Text returns the row's cell in any column of the header, and whether there is such a column.
func (r Row) Text(column string) (string, bool) {
	i, found := r.layout.names[fold(column)]
	if !found {
		return "", false
	}
	return cellAt(r.cells, i), true
}

// Read takes UTF-8, or text with a byte order mark. It returns every row, or none and an error that
// names the bad lines. A file without a header must hold exactly these columns, in this order.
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
	decoded, err := userfile.UTF8.Text(data)
	if err != nil {
		return "", err
	}
	// DOS tools end a file with Ctrl-Z.
	text := strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), "\x1a")
	if strings.Contains(text, "\x00") {
		return "", errors.New("not a text file, or UTF-16 without a byte order mark; save it as CSV in UTF-8, or set the bench file's key `encoding`")
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; len(line) > MaxLineSize {
			return "", fmt.Errorf("line %d: longer than the limit of %s", number, humanize.IBytes(MaxLineSize))
		}
	}
	return text, nil
}
