package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// headerSearch is how many rows are searched for the header.
const headerSearch = 200

var (
	separatorHint = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[ ,;\t]*(\n|$)`)
	bracketedUnit = regexp.MustCompile(`(?s)^(.*?)[(\[]([^()\[\]]*)[)\]]$`)
)

// layout says how the file is split and where the wanted columns are.
type layout struct {
	columns   []Column
	separator rune
	// places holds each wanted column's index among the cells.
	places []int
	// header has line 0 if the file has none.
	header record
	names  map[string]int
	hinted bool
}

func findLayout(text string, columns []Column) (layout, error) {
	separators := []rune{';', '\t', ','}
	hint := separatorHint.FindStringSubmatch(text)
	if hint != nil {
		separators = []rune{rune(hint[1][0])}
	}
	best := layout{columns: columns, separator: separators[len(separators)-1], hinted: hint != nil}
	// A header outweighs any number of rows, and a row of numbers any number of rows with the right length.
	var bestScore [3]int
	for _, separator := range separators {
		if header, score := survey(text, separator, columns); slices.Compare(score[:], bestScore[:]) > 0 {
			best.separator, best.header, bestScore = separator, header, score
		}
	}
	err := best.place()
	return best, err
}

// survey finds the first row that names the most columns. Its score is that number, the count of rows
// that hold just the wanted numbers, and the count of rows of the wanted length.
func survey(text string, separator rune, columns []Column) (header record, score [3]int) {
	seen := 0
	for rec := range records(text, separator) {
		named := 0
		for _, c := range columns {
			if len(c.candidates(rec.cells)) > 0 {
				named++
			}
		}
		if named > score[0] && rec.err == nil {
			header, score[0] = rec, named
		}
		if len(rec.cells) == len(columns) {
			score[2]++
			if rec.numbers() == len(columns) {
				score[1]++
			}
		}
		if seen++; seen == headerSearch {
			break
		}
	}
	return header, score
}

func (l *layout) place() error {
	for i, c := range l.columns {
		if l.header.line == 0 {
			l.places = append(l.places, i)
			continue
		}
		switch found := c.candidates(l.header.cells); {
		case len(found) == 0:
			return fmt.Errorf("line %d: the header has no column %s, only %.200s", l.header.line, c, quoted(l.header.cells))
		case len(found) > 1:
			return fmt.Errorf("line %d: columns %d and %d could both be %s; remove or rename one", l.header.line, found[0]+1, found[1]+1, c.Name)
		default:
			if _, unit := splitUnit(l.header.cells[found[0]]); !c.takesUnit(unit) {
				return fmt.Errorf("line %d: %w", l.header.line, c.wrongUnit(unit))
			}
			l.places = append(l.places, found[0])
		}
	}
	l.names = map[string]int{}
	for i, cell := range slices.Backward(l.header.cells) {
		name, _ := splitUnit(cell)
		l.names[fold(name)] = i
	}
	return nil
}

func quoted(cells []string) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = fmt.Sprintf("%.40q", cell)
	}
	return strings.Join(texts, ", ")
}

// fold keeps the letters and digits of a name, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func splitUnit(cell string) (name, unit string) {
	if parts := bracketedUnit.FindStringSubmatch(cell); parts != nil {
		return parts[1], strings.TrimSpace(parts[2])
	}
	return cell, ""
}

// candidates finds the cells that name the column: by its name, or failing that by the first alias that
// is there, with cells in the right unit before those in another.
func (c Column) candidates(cells []string) []int {
	var inOtherUnit []int
	for _, wanted := range append([]string{c.Name}, c.Aliases...) {
		var found []int
		wanted, suffix := fold(wanted), fold(c.Unit)
		for i, cell := range cells {
			name, unit := splitUnit(cell)
			if name = fold(name); name != wanted && name != wanted+suffix && (unit == "" || name+suffix != wanted) {
				continue
			}
			if c.takesUnit(unit) {
				found = append(found, i)
			} else if inOtherUnit == nil {
				inOtherUnit = []int{i}
			}
		}
		if found != nil {
			return found
		}
	}
	return inOtherUnit
}

func (c Column) takesUnit(unit string) bool {
	switch unit = strings.ToLower(unit); unit {
	case "msec", "millisecond", "milliseconds":
		unit = "ms"
	}
	return c.Unit == "" || unit == "" || strings.EqualFold(unit, c.Unit)
}

func (c Column) wrongUnit(unit string) error {
	return fmt.Errorf("%s is given in %.40q but must be in %s; convert the values", c.Name, unit, c.Unit)
}

// String is the name, with the unit if there is one.
func (c Column) String() string {
	if c.Unit == "" {
		return c.Name
	}
	return fmt.Sprintf("%s (in %s)", c.Name, c.Unit)
}
