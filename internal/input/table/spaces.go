package table

import (
	"iter"
	"slices"
	"strings"
)

// spaces is the separator of a file whose columns stand apart by any number of spaces.
const spaces = ' '

// isSpaced reports whether more lines are numbers with spaces between them than have another separator.
func isSpaced(text string, columns int) bool {
	lead, seen := 0, 0
	for line := range strings.Lines(text) {
		if isSpacedNumbers(strings.TrimSpace(line), columns) {
			lead++
		} else if strings.ContainsAny(line, ",;\t") && strings.ContainsAny(line, "0123456789") {
			lead--
		}
		if seen++; seen == headerSearch {
			break
		}
	}
	return lead > 0
}

func isSpacedNumbers(line string, columns int) bool {
	words, byComma := record{cells: strings.Fields(line)}, record{cells: strings.Split(line, ",")}
	if strings.Contains(line, "\t") || strings.Contains(line, ", ") || strings.Contains(line, " ,") {
		return false
	}
	// A space may also group digits, as in 4 025 or in 4 025,1 300.
	return len(words.cells) >= max(columns, 2) && words.numbers() == len(words.cells) && byComma.numbers() < len(byComma.cells)
}

func spacedRecords(text string) iter.Seq[record] {
	return func(yield func(record) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			cells := trimmed(joinNames(strings.Fields(line)))
			if len(cells) > 0 && !yield(record{line: number, cells: cells, width: len(cells)}) {
				return
			}
		}
	}
}

// joinNames puts the words of each name in a header together again, as in "Time (s) Acceleration X (g)".
func joinNames(words []string) []string {
	closes := func(word string) bool { return strings.HasSuffix(word, ")") || strings.HasSuffix(word, "]") }
	allHaveUnits := len(words) > 1 && closes(words[len(words)-1]) && slices.ContainsFunc(words[:len(words)-1], closes)
	var cells []string
	for _, word := range words {
		last := len(cells) - 1
		if last < 0 || closes(cells[last]) || !allHaveUnits && cells[last] != "#" && !isBareUnit(word) && (last == 0 || !isAxis(word)) {
			cells = append(cells, word)
		} else {
			cells[last] += " " + word
		}
	}
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, `"`)
	}
	return cells
}
