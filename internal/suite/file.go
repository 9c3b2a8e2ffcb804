package suite

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/report/export"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// WriteCSV writes a suite: the features, and then each test's class and what was expected of it.
func (t *Tree) WriteCSV(out io.Writer, tests []Test) error {
	features := func(row []string) []string {
		if t.data.Timed {
			return slices.Delete(row, duration, duration+1)
		}
		return row
	}
	var names []string
	for _, feature := range t.data.Features {
		names = append(names, export.Inert(feature.Name))
	}
	rows := [][]string{append(features(names), "class", "expected", "known")}
	for _, test := range tests {
		var row []string
		for _, value := range test.Values {
			row = append(row, strconv.FormatFloat(value+0, 'f', -1, 64))
		}
		expected := test.Expected
		if _, err := strconv.ParseFloat(expected, 64); err != nil {
			expected = export.Inert(expected)
		}
		rows = append(rows, append(features(row), strconv.Itoa(test.Class.ID), expected, strconv.FormatBool(test.Known)))
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Read takes a suite, an export, or a plain list of points. A point that comes twice counts once.
func Read(data []byte, domain trial.Domain) ([]search.SuiteTest, error) {
	rows, points, err := ReadPoints(data, domain)
	if err != nil {
		return nil, err
	}
	if len(rows) > MaxTests {
		return nil, fmt.Errorf("more than the limit of %d tests", MaxTests)
	}
	var tests []search.SuiteTest
	seen := map[trial.Point]bool{}
	for i, row := range rows {
		cell := func(column string) string {
			text, _ := row.Text(column)
			return strings.ToLower(text)
		}
		test := search.SuiteTest{Point: points[i], Expected: cell("expected")}
		// A spreadsheet may have translated the word true, so anything but a plain yes counts as no.
		test.Known, _ = strconv.ParseBool(cell("known"))
		if verdict := trial.Verdict(cell("verdict")); verdict.Decisive() {
			test.Expected, test.Known = Passed, true
			if verdict == trial.Fail {
				test.Expected = cmp.Or(cell("reason"), string(trial.Fail))
			}
		}
		if words := []string{"", Passed, string(trial.Fail)}; !slices.Contains(words, test.Expected) && !slices.Contains(trial.Fail.Reasons(), trial.Reason(test.Expected)) {
			return nil, fmt.Errorf("line %d: expected is %.40q, and must be pass, fail or a failure's reason", row.Line, test.Expected)
		}
		if !seen[test.Point] {
			seen[test.Point], tests = true, append(tests, test)
		}
	}
	return tests, nil
}
