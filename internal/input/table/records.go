package table

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"
)

// record is a line that is not empty, or several lines if a quoted cell spans them.
type record struct {
	line int
	// cells are trimmed, and stop at the last that holds anything.
	cells []string
	// width counts the empty cells at the end too.
	width int
	err   *csv.ParseError
}

// records reads quotes strictly, because a lenient reader lets one stray quote swallow the rows after it.
func records(text string, separator rune) iter.Seq[record] {
	if separator == spaces {
		return spacedRecords(text)
	}
	return func(yield func(record) bool) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord = separator, -1
		reader.TrimLeadingSpace = !unicode.IsSpace(separator)
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			rec := record{cells: trimmed(cells), width: len(cells)}
			if rec.err, _ = errors.AsType[*csv.ParseError](err); rec.err != nil {
				rec.line = rec.err.StartLine
			} else if len(rec.cells) > 0 {
				rec.line, _ = reader.FieldPos(0)
			} else {
				continue
			}
			if !yield(rec) {
				return
			}
		}
	}
}

func trimmed(cells []string) []string {
	used := 0
	for i := range cells {
		cells[i] = strings.TrimFunc(cells[i], func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		if cells[i] != "" {
			used = i + 1
		}
	}
	return cells[:used]
}

func cellAt(cells []string, i int) string {
	if i >= len(cells) {
		return ""
	}
	return cells[i]
}

// isComment wants a space after the #, so that a spreadsheet's #N/A is not taken for one. A Markdown
// fence, which comes along when lines are copied from a ticket, counts too.
func (r record) isComment() bool {
	first := cellAt(r.cells, 0)
	return strings.HasPrefix(first, "# ") || len(r.cells) == 1 && (first == "#" || strings.HasPrefix(first, "```"))
}

// numbers counts the cells that are numbers.
func (r record) numbers() int {
	count := 0
	for _, cell := range r.cells {
		if _, err := parseNumber(cell, ""); err == nil {
			count++
		}
	}
	return count
}

// resemblesData holds for a row of numbers even if it has a typo, but not for a label with its value.
func (r record) resemblesData(columns int) bool {
	if len(r.cells) < columns || r.numbers() == 0 {
		return false
	}
	for _, cell := range r.cells[:columns] {
		if cell == "" || countFunc(cell, unicode.IsLetter) > max(1, countFunc(cell, unicode.IsDigit)) {
			return false
		}
	}
	return true
}

func countFunc(text string, is func(rune) bool) int {
	count := 0
	for _, r := range text {
		if is(r) {
			count++
		}
	}
	return count
}
