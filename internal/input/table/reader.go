package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// largestWhole is the end of the whole numbers that a float64 holds exactly.
const largestWhole = 1 << 53

var splitNumber = regexp.MustCompile(`^\D?\d+,\d+$`)

type problem struct {
	line int
	err  error
}

// spelling is a cell that has a decimal mark.
type spelling struct {
	line int
	cell string
	number
}

// reader turns records into rows, and keeps what can only be judged once all of them are known.
type reader struct {
	layout
	rows     []Row
	problems []problem
	started  bool
	// points and commas say that some cell certainly has that decimal mark.
	points, commas bool
	doubtful       []spelling
}

func (r *reader) add(rec record) {
	switch {
	case r.hinted && rec.line == 1, rec.line == r.header.line:
	case rec.err != nil:
		if rec.err.Line >= r.header.line {
			r.refuse(rec.line, errors.New(`a quote is not closed or stands inside a cell; put the whole cell in quotes and write "" for a quote in it`))
		}
	case rec.line < r.header.line:
		if rec.resemblesData(len(r.columns)) {
			r.refuse(rec.line, fmt.Errorf("numbers stand above the header in line %d", r.header.line))
		}
	default:
		r.addData(rec)
	}
}

func (r *reader) addData(rec record) {
	numbers, err := r.parse(rec)
	if err != nil {
		if err = r.checkSkippable(rec, err); err != nil {
			r.refuse(rec.line, err)
			r.started = true
		}
		return
	}
	r.started = true
	row := Row{Line: rec.line, Values: make([]float64, len(numbers)), cells: rec.cells, layout: &r.layout}
	for i, n := range numbers {
		row.Values[i] = n.value * r.factors[i]
		r.noteMark(spelling{rec.line, rec.cells[r.places[i]], n})
	}
	r.rows = append(r.rows, row)
}

func (r *reader) parse(rec record) ([]number, error) {
	if err := r.checkLength(rec); err != nil {
		return nil, err
	}
	numbers := make([]number, len(r.columns))
	for i, c := range r.columns {
		cell := cellAt(rec.cells, r.places[i])
		suffix := c.Unit
		if r.factors[i] != 1 {
			suffix = r.units[i]
		}
		n, err := parseNumber(cell, suffix)
		switch {
		case cell == "":
			return nil, fmt.Errorf("%s is missing", c.Name)
		case err != nil:
			return nil, fmt.Errorf("%s %.40q %w", c.Name, cell, err)
		case c.Whole && n.doubtful:
			return nil, fmt.Errorf("%s %q has a thousands separator or a fraction; write a whole number in digits only", c.Name, cell)
		case c.Whole && math.Abs(n.value) >= largestWhole:
			return nil, fmt.Errorf("%s %.40q %w", c.Name, cell, errTooLarge)
		case c.Whole && n.value != math.Trunc(n.value):
			return nil, fmt.Errorf("%s %.40q is not a whole number", c.Name, cell)
		}
		numbers[i] = n
	}
	return numbers, nil
}

func (r *reader) checkLength(rec record) error {
	if r.header.line == 0 {
		if len(rec.cells) == len(r.columns) {
			return nil
		}
		return fmt.Errorf("expected %s, separated by a comma, semicolon, tab or spaces, but found %.200s%s", r.wanted(), quoted(rec.cells), r.commaHint(rec))
	}
	// With spaces between names as well as in them, only the count shows that the header was split rightly.
	if r.separator == spaces && len(rec.cells) != len(r.header.cells) {
		return fmt.Errorf("%d cells, but the header has %d: %.200s; write each name as one word, with its unit in brackets",
			len(rec.cells), len(r.header.cells), quoted(r.header.cells))
	}
	// Notes may stand in columns that have no name.
	unnamed := record{cells: rec.cells[min(len(rec.cells), len(r.header.cells)):]}
	if len(rec.cells) > r.header.width || unnamed.numbers() > 0 {
		return r.tooLong(rec, len(rec.cells))
	}
	if r.mayBeSplit(rec) {
		return r.tooLong(rec, rec.width)
	}
	return nil
}

// mayBeSplit reports a row in which a comma inside a number may have pushed out an empty last cell.
func (r *reader) mayBeSplit(rec record) bool {
	last := len(r.header.cells) - 1
	if r.separator != ',' || rec.width <= r.header.width || slices.Contains(r.places, last) {
		return false
	}
	return slices.ContainsFunc(r.places, func(place int) bool {
		return splitNumber.MatchString(cellAt(rec.cells, place) + "," + cellAt(rec.cells, place+1))
	})
}

func (r *reader) tooLong(rec record, cells int) error {
	return fmt.Errorf("%d cells, but the header names %d%s", cells, len(r.header.cells), r.commaHint(rec))
}

func (r *reader) commaHint(rec record) string {
	if r.separator != ',' || rec.numbers() <= len(r.columns) {
		return ""
	}
	return "; a decimal comma or thousands separator splits a number in two"
}

func (r *reader) wanted() string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return strings.Join(names, " and ")
}

// checkSkippable returns nil for a record that is plainly not meant as data, and otherwise what is wrong with it.
func (r *reader) checkSkippable(rec record, err error) error {
	hasHeader := r.header.line != 0
	switch {
	case rec.isComment(), hasHeader && slices.Equal(rec.cells, r.header.cells):
		return nil
	case r.started || rec.numbers() > 0:
		return err
	case hasHeader:
		return r.takeUnitsRow(rec, err)
	case len(rec.cells) > 1:
		return fmt.Errorf("%w; a header must name the columns %s", err, r.wanted())
	case strings.ContainsFunc(rec.cells[0], unicode.IsDigit):
		return fmt.Errorf(`%w; if this is a title, start it with "# " or add a header`, err)
	}
	return nil
}

// takeUnitsRow takes a row of units under the header.
func (r *reader) takeUnitsRow(rec record, err error) error {
	var wrong error
	known := false
	for i, c := range r.columns {
		stated := cellAt(rec.cells, r.places[i])
		if name, inBrackets := splitUnit(stated); name == "" || name == "-" {
			stated = inBrackets
		}
		known = known || c.Unit != "" && stated != "" && c.factor(stated) != 0
		wrong = cmp.Or(wrong, r.stateUnit(i, stated))
	}
	if !known {
		return err
	}
	return wrong
}

func (r *reader) noteMark(s spelling) {
	switch {
	case s.doubtful:
		r.doubtful = append(r.doubtful, s)
	case s.mark == '.':
		r.points = true
	case s.mark == ',':
		r.commas = true
	}
}

func (r *reader) checkMarks() {
	for _, s := range r.doubtful {
		if s.mark != r.decimalMark() {
			r.refuse(s.line, fmt.Errorf("%q could have a thousands separator or a decimal mark; remove the separator, or add a 0 to the decimals", s.cell))
		}
	}
}

// decimalMark is the one that the file's other numbers use, else the one that goes with its separator, else 0.
func (r *reader) decimalMark() byte {
	switch {
	case r.points && r.commas:
		return 0
	case r.points, !r.commas && r.separator == ',':
		return '.'
	case r.commas, r.separator == ';':
		return ','
	}
	return 0
}

func (r *reader) refuse(line int, err error) { r.problems = append(r.problems, problem{line, err}) }

func (r *reader) report() error {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	r.problems = slices.CompactFunc(r.problems, func(a, b problem) bool { return a.line == b.line })
	var errs []error
	for _, p := range r.problems[:min(len(r.problems), MaxProblems)] {
		errs = append(errs, fmt.Errorf("line %d: %w", p.line, p.err))
	}
	if more := len(r.problems) - MaxProblems; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
