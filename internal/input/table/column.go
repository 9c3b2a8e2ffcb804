package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"edrbench/internal/input/unit"
)

var bracketedUnit = regexp.MustCompile(`(?s)^(.*?)[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]$`)

// Column is a column of numbers that the file must have.
type Column struct {
	// Name and Aliases match in any letter case and with any punctuation.
	Name    string
	Aliases []string
	// Unit, if set, is the unit of the values that are returned.
	Unit string
	// Whole refuses fractions, and so also 4.025 for 4025, and any other unit.
	Whole bool
	// Rank, if set, finds a column that has none of the names by its unit. Of the columns whose unit
	// fits, it takes the one whose name has the highest rank above 0.
	Rank func(name string) int
}

// String is the name, with the unit if there is one.
func (c Column) String() string {
	if c.Unit == "" {
		return c.Name
	}
	return fmt.Sprintf("%s (in %s)", c.Name, c.Unit)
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

func splitUnit(cell string) (name, stated string) {
	if parts := bracketedUnit.FindStringSubmatch(cell); parts != nil {
		return parts[1], strings.TrimSpace(parts[2])
	}
	return cell, ""
}

// splitSuffix finds a known unit at the end of a name, as in time_s, t/ms and accel_m_s2.
func splitSuffix(cell string) (name, stated string) {
	const longestUnit = 32
	for i := max(1, len(cell)-longestUnit); i < len(cell); i++ {
		if suffix := cell[i+1:]; strings.IndexByte(" _/,:", cell[i]) >= 0 {
			if suffix = strings.ReplaceAll(suffix, "_", "/"); unit.Known(suffix) {
				return cell[:i], strings.TrimSpace(suffix)
			}
		}
	}
	return cell, ""
}

func isAxis(word string) bool { return slices.Contains([]string{"x", "y", "z"}, strings.ToLower(word)) }

// split takes a header's cell apart. A column without a unit takes its name as it stands.
func (c Column) split(cell string) (name, stated string) {
	if c.Unit == "" {
		return splitUnit(cell)
	}
	cell = width.Fold.String(cell)
	switch name, stated = splitUnit(cell); {
	case isAxis(stated):
		return cell, ""
	case stated == "":
		return splitSuffix(strings.TrimSpace(name))
	}
	return name, stated
}

// factor turns values in a stated unit into the column's. It is 0 if that cannot be done.
func (c Column) factor(stated string) float64 {
	if c.Unit == "" || stated == "" {
		return 1
	}
	factor, _ := unit.Factor(stated, c.Unit)
	if c.Whole && factor != 1 {
		return 0
	}
	return factor
}

func (c Column) wrongUnit(stated string) error {
	return fmt.Errorf("%s is given in %.40q but must be in %s; convert the values", c.Name, stated, c.Unit)
}

// candidates finds the cells that could be the column. The best are those that need no conversion,
// then those that can be converted, then those found by Rank. Among them, an earlier name wins.
func (c Column) candidates(header record, columns int) []int {
	const (
		inWrongUnit = iota + 1
		ranked
		converted
		asItIs
	)
	var (
		found []int
		best  = [2]int{inWrongUnit, -len(c.Aliases) - 1}
	)
	byRank := c.Rank != nil && len(header.cells) >= columns && header.numbers() == 0
	for i, cell := range header.cells {
		name, stated := c.split(cell)
		alias, factor := c.aliasIndex(name, stated), c.factor(stated)
		var score [2]int
		switch {
		case alias >= 0 && factor == 1:
			score = [2]int{asItIs, -alias}
		case alias >= 0 && factor != 0:
			score = [2]int{converted, -alias}
		case alias >= 0:
			score = [2]int{inWrongUnit, -alias}
		case byRank && stated != "" && factor != 0 && c.Rank(name) > 0:
			score = [2]int{ranked, c.Rank(name)}
		}
		if order := slices.Compare(score[:], best[:]); order > 0 {
			found, best = []int{i}, score
		} else if order == 0 && best[0] != inWrongUnit {
			found = append(found, i)
		}
	}
	return found
}

// aliasIndex is 0 for the column's name, from 1 for its aliases, and -1 for any other name.
func (c Column) aliasIndex(name, stated string) int {
	name, suffix := fold(name), fold(c.Unit)
	return slices.IndexFunc(append([]string{c.Name}, c.Aliases...), func(wanted string) bool {
		wanted = fold(wanted)
		return name == wanted || name == wanted+suffix || stated != "" && name+suffix == wanted
	})
}
