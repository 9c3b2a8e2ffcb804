// Package suite makes a regression suite from the equivalence classes of a decision tree.
package suite

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/input/table"
	"edrbench/internal/trial"
)

// The first three features of a timed data set. The duration follows from the other two, and lets a
// tree cut along the diagonal.
const (
	start = iota
	end
	duration
)

const (
	maxFeatures, maxLabels = 64, 64
	// Passed labels a sample that passed. One that failed has its reason.
	Passed = string(trial.Pass)
)

// Sample is one row: a value for each feature, and a label or else a target to regress on.
type Sample struct {
	Values []float64
	Label  string
	Target float64
}

// Dataset is what a tree is fitted to.
type Dataset struct {
	Features trial.Parameters
	// Timed is set if the features begin with t_start, t_end and their duration, and the labels are verdicts.
	Timed   bool
	Samples []Sample
}

// Timed is an empty data set over a scenario's domain.
func Timed(domain trial.Domain) *Dataset {
	low, high, least := float64(domain.Space.Low()), float64(domain.Space.High()), float64(domain.Space.MinDuration)
	times := trial.Parameters{
		{Name: "t_start", Min: low, Max: high - least, Type: trial.Int},
		{Name: "t_end", Min: low + least, Max: high, Type: trial.Int},
		{Name: "duration", Min: least, Max: high - low, Type: trial.Int},
	}
	return &Dataset{Features: append(times, domain.Parameters...), Timed: true}
}

// Add takes in the outcome of a point.
func (d *Dataset) Add(outcome trial.Outcome) {
	label := Passed
	if outcome.Failed() {
		label = string(outcome.Reason)
	}
	d.Samples = append(d.Samples, Sample{Values: d.values(outcome.Point), Label: label})
}

func (d *Dataset) values(point trial.Point) []float64 {
	values, more := []float64{float64(point.Start), float64(point.End), float64(point.Duration())}, point.Params.Map()
	for _, feature := range d.Features[len(values):] {
		values = append(values, more[feature.Name])
	}
	return values
}

// Source says how to read a CSV data set.
type Source struct {
	// Features default to every column but the target, with the ranges that the data have.
	Features trial.Parameters
	// Target defaults to the column "verdict", or else the last.
	Target string
	// Classification takes a numeric target for labels. One of words always is.
	Classification bool
	// Domain is that of a table of trials: one with t_start, t_end and verdict.
	Domain trial.Domain
}

// ReadCSV reads a data set.
func ReadCSV(data []byte, source Source) (*Dataset, error) {
	header, err := table.Header(data)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(header, func(column string) bool { return strings.EqualFold(column, name) })
	}
	if source.Target == "" && source.Features == nil && has("t_start") && has("t_end") && has("verdict") {
		return readTrials(data, source.Domain)
	}
	switch {
	case source.Target == "" && has("verdict"):
		source.Target = "verdict"
	case source.Target == "":
		source.Target = header[len(header)-1]
	case !has(source.Target):
		return nil, fmt.Errorf("there is no column %q, only %s", source.Target, strings.Join(header, ", "))
	}
	d := &Dataset{Features: slices.Clone(source.Features)}
	for _, name := range header {
		if source.Features == nil && !strings.EqualFold(name, source.Target) {
			d.Features = append(d.Features, trial.Parameter{Name: name, Min: math.Inf(1), Max: math.Inf(-1), Type: trial.Int})
		}
	}
	if len(d.Features) > maxFeatures {
		return nil, fmt.Errorf("more than the limit of %d features", maxFeatures)
	}
	return d, d.readRows(data, source)
}

func (d *Dataset) readRows(data []byte, source Source) error {
	var columns []table.Column
	for _, feature := range d.Features {
		columns = append(columns, table.Column{Name: feature.Name, Whole: source.Features != nil && feature.Type == trial.Int})
	}
	rows, err := table.Read(data, columns...)
	if err != nil {
		return err
	}
	// A target is regressed on if its first value is a number, and then every one must be.
	first, _ := rows[0].Text(source.Target)
	if _, err := strconv.ParseFloat(strings.ReplaceAll(first, ",", "."), 64); err == nil && !source.Classification {
		if rows, err = table.Read(data, append(columns, table.Column{Name: source.Target})...); err != nil {
			return err
		}
	}
	labels := map[string]bool{}
	for _, row := range rows {
		sample := Sample{Values: row.Values[:len(columns)]}
		if len(row.Values) > len(columns) {
			sample.Target = row.Values[len(columns)]
		} else if text, _ := row.Text(source.Target); text == "" {
			return fmt.Errorf("line %d: %s has no value", row.Line, source.Target)
		} else {
			sample.Label, labels[strings.ToLower(text)] = strings.ToLower(text), true
		}
		if err := d.admit(sample, source.Features == nil); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	if len(labels) > maxLabels {
		return fmt.Errorf("%s has more than the limit of %d different labels", source.Target, maxLabels)
	}
	return nil
}

// admit adds a sample that lies in the features' ranges, or else widens them to hold it.
func (d *Dataset) admit(sample Sample, widen bool) error {
	for i, value := range sample.Values {
		feature := &d.Features[i]
		if !widen && (value < feature.Min || value > feature.Max) || math.Abs(value) > 1e12 {
			return fmt.Errorf("%s is %g, outside its range", feature.Name, value)
		}
		feature.Min, feature.Max = min(feature.Min, value), max(feature.Max, value)
		if value != math.Trunc(value) {
			feature.Type = trial.Float
		}
	}
	d.Samples = append(d.Samples, sample)
	return nil
}

func readTrials(data []byte, domain trial.Domain) (*Dataset, error) {
	rows, points, err := ReadPoints(data, domain)
	if err != nil {
		return nil, err
	}
	d := Timed(domain)
	for i, row := range rows {
		verdict, _ := row.Text("verdict")
		reason, _ := row.Text("reason")
		outcome := trial.Outcome{Point: points[i], Verdict: trial.Verdict(strings.ToLower(verdict)), Reason: trial.Reason(strings.ToLower(reason))}
		if outcome.Verdict.Reasons() == nil {
			return nil, fmt.Errorf("line %d: the verdict %.40q is not pass, fail, inconclusive or error", row.Line, verdict)
		}
		if !slices.Contains(trial.Fail.Reasons(), outcome.Reason) {
			outcome.Reason = trial.ReasonReported
		}
		if outcome.Verdict.Decisive() {
			d.Add(outcome)
		}
	}
	if len(d.Samples) == 0 {
		return nil, errors.New("no row is a pass or a fail")
	}
	return d, nil
}

// ReadPoints reads a table with a column for each axis of the domain.
func ReadPoints(data []byte, domain trial.Domain) ([]table.Row, []trial.Point, error) {
	columns := []table.Column{{Name: "t_start", Unit: "ms", Whole: true}, {Name: "t_end", Unit: "ms", Whole: true}}
	for _, p := range domain.Parameters {
		columns = append(columns, table.Column{Name: p.Name, Whole: p.Type == trial.Int})
	}
	rows, err := table.Read(data, columns...)
	points := make([]trial.Point, len(rows))
	for i, row := range rows {
		more := map[string]float64{}
		for k, p := range domain.Parameters {
			more[p.Name] = row.Values[2+k]
		}
		points[i] = trial.Point{Start: int(row.Values[0]), End: int(row.Values[1]), Params: trial.NewParams(more)}
		if err := domain.Check(points[i]); err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return rows, points, err
}
