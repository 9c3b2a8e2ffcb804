package table

import (
	"errors"
	"slices"
	"strings"
)

// isBareUnit recognises what cannot be a column's name: a dash, a per cent sign, or text in brackets.
func isBareUnit(cell string) bool {
	return cell == "-" || cell == "%" || strings.HasPrefix(cell, "[") || strings.HasPrefix(cell, "(")
}

// Header names the columns of a file whose columns are not known beforehand. It is the widest row of
// words that stands right above a row with a number in it, or above a row of units.
func Header(data []byte) ([]string, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	var header []string
	for _, separator := range []rune{';', '\t', ','} {
		var above record
		seen := 0
		for rec := range records(text, separator) {
			if rec.numbers() > 0 && above.numbers() == 0 && !slices.Contains(above.cells, "") && len(above.cells) > max(len(header), 1) {
				header = above.cells
			}
			if seen++; seen == headerSearch {
				break
			}
			isUnitsRow := rec.numbers() == 0 && len(rec.cells) <= len(above.cells) && slices.ContainsFunc(rec.cells, isBareUnit)
			if len(rec.cells) > 0 && !isUnitsRow {
				above = rec
			}
		}
	}
	if header == nil {
		return nil, errors.New("found no header row of two or more names, each with a column under it")
	}
	for i, cell := range header {
		name, _ := splitUnit(cell)
		header[i] = strings.TrimSpace(name)
	}
	return header, nil
}
