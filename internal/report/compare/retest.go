package compare

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"edrbench/internal/trial"
)

// retests lists the failures of the findings that the later campaign has not retested.
func (c Comparison) retests() (failures []trial.Outcome) {
	for _, change := range c.Changes {
		for _, point := range change.failures {
			if change.Status == NotRetested {
				failures = append(failures, trial.Outcome{Point: point, Reason: trial.Reason(change.Subject)})
			}
		}
	}
	return failures
}

// WriteRetests writes a suite that plays the failures of those findings again. Without any, it has only its header.
func (c Comparison) WriteRetests(out io.Writer) error {
	rows, names := [][]string{nil}, []string(nil)
	for _, failure := range c.retests() {
		row := []string{strconv.Itoa(failure.Point.Start), strconv.Itoa(failure.Point.End)}
		names = nil
		for name, value := range failure.Point.Params.All {
			names, row = append(names, name), append(row, exact(value))
		}
		rows = append(rows, append(row, string(failure.Reason), "true"))
	}
	rows[0] = slices.Concat([]string{"t_start", "t_end"}, names, []string{"expected", "known"})
	return csv.NewWriter(out).WriteAll(rows)
}
