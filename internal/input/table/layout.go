package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// headerSearch is how many rows are searched for the header.
const headerSearch = 200

var separatorHint = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[ ,;\t]*(\n|$)`)

// layout says how the file is split and where the wanted columns are.
type layout struct {
	columns   []Column
	separator rune
	// places holds each wanted column's index among the cells.
	places []int
	// units holds the unit that the file states for each, and factors what converts it.
	units   []string
	factors []float64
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
	} else if isSpaced(text, len(columns)) {
		separators = []rune{spaces}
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
			if len(c.candidates(rec, len(columns))) > 0 {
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
	l.units, l.factors = make([]string, len(l.columns)), slices.Repeat([]float64{1}, len(l.columns))
	for i, c := range l.columns {
		if l.header.line == 0 {
			l.places = append(l.places, i)
			continue
		}
		switch found := c.candidates(l.header, len(l.columns)); {
		case len(found) == 0:
			return fmt.Errorf("line %d: the header has no column %s, only %.200s", l.header.line, c, quoted(l.header.cells))
		case len(found) > 1:
			return fmt.Errorf("line %d: columns %d and %d could both be %s; remove or rename one", l.header.line, found[0]+1, found[1]+1, c.Name)
		default:
			name, stated := c.split(l.header.cells[found[0]])
			_, inName := splitSuffix(strings.TrimSpace(name))
			if c.factor(inName) == 0 {
				inName = ""
			}
			if err := cmp.Or(l.stateUnit(i, inName), l.stateUnit(i, stated)); err != nil {
				return fmt.Errorf("line %d: %w", l.header.line, err)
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

// stateUnit takes a unit that the file gives for a column.
func (l *layout) stateUnit(i int, stated string) error {
	c := l.columns[i]
	switch factor := c.factor(stated); {
	case stated == "" || c.Unit == "":
	case factor == 0:
		return c.wrongUnit(stated)
	case l.units[i] != "" && factor != l.factors[i]:
		return fmt.Errorf("%s is given both in %s and in %s; correct one", c.Name, l.units[i], stated)
	default:
		l.units[i], l.factors[i] = stated, factor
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
