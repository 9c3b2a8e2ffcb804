// Package failurelist reads the failures that a person found by other means.
package failurelist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/input/table"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// MaxPoints bounds the failures that are entered at once.
const MaxPoints = 100_000

// List is failures, with the line that each came from.
type List struct {
	Points []trial.Point
	lines  []int
}

// Parse reads "t_start, t_end" lines. Of a table with a verdict column, such as an export, it takes
// the rows whose verdict is fail.
func Parse(data []byte) (List, error) {
	rows, err := table.Read(data,
		table.Column{Name: "t_start", Aliases: []string{"start"}, Unit: "ms", Whole: true},
		table.Column{Name: "t_end", Aliases: []string{"end"}, Unit: "ms", Whole: true})
	if err != nil {
		return List{}, err
	}
	var list List
	for _, row := range rows {
		failed, err := isFailure(row)
		if err != nil {
			return List{}, err
		}
		if failed {
			list.Points = append(list.Points, trial.Point{Start: int(row.Values[0]), End: int(row.Values[1])})
			list.lines = append(list.lines, row.Line)
		}
	}
	if len(list.Points) == 0 {
		return List{}, errors.New("no row has the verdict fail")
	}
	return list, CheckSize(len(list.Points))
}

func isFailure(row table.Row) (bool, error) {
	text, judged := row.Text("verdict")
	verdict := trial.Verdict(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains([]trial.Verdict{"", trial.Pass, trial.Fail, trial.Inconclusive, trial.Error}, verdict) {
		return false, fmt.Errorf("line %d: the verdict %.40q is not pass, fail, inconclusive or error", row.Line, text)
	}
	return !judged || verdict == trial.Fail, nil
}

// CheckSize refuses more than MaxPoints failures.
func CheckSize(points int) error {
	if points > MaxPoints {
		return fmt.Errorf("%d failures are more than the limit of %d at once", points, MaxPoints)
	}
	return nil
}

// Blame names the lines in a *store.BadPointsError about the list, and leaves other errors alone.
func (l List) Blame(err error) error {
	refused, ok := errors.AsType[*store.BadPointsError](err)
	if !ok || l.lines == nil {
		return err
	}
	named := &store.BadPointsError{Points: slices.Clone(refused.Points)}
	for i, bad := range named.Points {
		if bad.Index >= 0 && bad.Index < len(l.lines) {
			named.Points[i].Problem = fmt.Sprintf("line %d: %s", l.lines[bad.Index], bad.Problem)
		}
	}
	return named
}
