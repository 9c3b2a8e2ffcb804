package table

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

var (
	errNotNumber = errors.New("is not a number")
	errTooLarge  = errors.New("is too large")

	// Word processors turn a minus into a dash, and spreadsheets group digits with narrow spaces.
	typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u2010", "-", "\u2011", "-", "\u00A0", " ", "\u202F", " ", "\u2009", " ", "\u2019", "'")
	grouped    = regexp.MustCompile(`^([+-]?[1-9]\d{0,2})((?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+|(?:'\d{3})+)([.,]\d+)?$`)
)

// number is a cell's value with what its spelling tells about the file.
type number struct {
	value float64
	// mark is the point or comma that was taken as the decimal mark, or 0.
	mark byte
	// doubtful is set if the mark could also be a thousands separator, as in 4.025.
	doubtful bool
}

// parseNumber reads a cell, which may repeat its unit and start with a spreadsheet's apostrophe.
func parseNumber(cell, unit string) (number, error) {
	text := strings.TrimSpace(strings.TrimSuffix(typography.Replace(width.Narrow.String(strings.TrimPrefix(cell, "'"))), unit))
	var n number
	if parts := grouped.FindStringSubmatch(text); parts != nil {
		groups, fraction := parts[2], parts[3]
		switch separator := groups[:1]; {
		case strings.HasPrefix(fraction, separator):
			return n, errNotNumber
		case len(groups) == len(",000") && fraction == "" && (separator == "." || separator == ","):
			n.doubtful = true
		default:
			text = parts[1] + strings.ReplaceAll(groups, separator, "") + fraction
		}
	}
	if i := strings.IndexAny(text, ".,"); i >= 0 {
		n.mark = text[i]
		text = text[:i] + "." + text[i+1:]
	}
	// This keeps out NaN, Inf and the hexadecimal that ParseFloat would take.
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return n, errNotNumber
	}
	var err error
	switch n.value, err = strconv.ParseFloat(text, 64); {
	case errors.Is(err, strconv.ErrRange):
		return n, errTooLarge
	case err != nil:
		return n, errNotNumber
	}
	return n, nil
}
