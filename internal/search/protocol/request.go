package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

type request struct {
	Op      string  `json:"op"`
	Results []tuple `json:"results"`
	Tests   []tuple `json:"tests"`
}

// tuple takes its times as floats, because many scripts write -900 as -900.0.
type tuple struct {
	Start   *float64 `json:"t_start"`
	End     *float64 `json:"t_end"`
	Verdict string   `json:"verdict"`
}

func parseRequest(line []byte) (request, error) {
	var r request
	err := json.Unmarshal(line, &r)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return r, errors.New(`a request must be a JSON object, such as {"op": "ask"}`)
		}
		return r, fmt.Errorf("%q cannot be a JSON %.40s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return r, fmt.Errorf("not valid JSON: %w", err)
	}
	return r, nil
}

func (r request) outcomes(space trial.Space) ([]trial.Outcome, error) {
	return convert("results", r.Results, func(t tuple) (trial.Outcome, error) { return t.outcome(space) })
}

func (r request) points(space trial.Space) ([]trial.Point, error) {
	return convert("tests", r.Tests, func(t tuple) (trial.Point, error) { return t.point(space) })
}

func convert[T any](key string, tuples []tuple, one func(tuple) (T, error)) ([]T, error) {
	if tuples == nil {
		return nil, fmt.Errorf("%q is missing", key)
	}
	var converted []T
	for i, t := range tuples {
		value, err := one(t)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", key, i, err)
		}
		converted = append(converted, value)
	}
	return converted, nil
}

func (t tuple) point(space trial.Space) (trial.Point, error) {
	start, err := milliseconds("t_start", t.Start)
	if err != nil {
		return trial.Point{}, err
	}
	end, err := milliseconds("t_end", t.End)
	if err != nil {
		return trial.Point{}, err
	}
	p := trial.Point{Start: start, End: end}
	return p, space.Check(p)
}

func milliseconds(key string, value *float64) (int, error) {
	switch {
	case value == nil:
		return 0, fmt.Errorf("%q is missing", key)
	case math.Abs(*value) > math.MaxInt32:
		return 0, fmt.Errorf("%s (%v) is outside the search space", key, *value)
	case *value != math.Trunc(*value):
		return 0, fmt.Errorf("%s (%v) must be a whole number of milliseconds", key, *value)
	}
	return int(*value), nil
}

func (t tuple) outcome(space trial.Space) (trial.Outcome, error) {
	p, err := t.point(space)
	verdict := trial.Verdict(strings.ToLower(t.Verdict))
	valid := []trial.Verdict{trial.Pass, trial.Fail, trial.Inconclusive, trial.Error}
	switch {
	case err != nil:
		return trial.Outcome{}, err
	case verdict == "":
		return trial.Outcome{}, errors.New(`"verdict" is missing`)
	case !slices.Contains(valid, verdict):
		return trial.Outcome{}, suggest.Unknown("verdict", verdict, valid)
	}
	return trial.Outcome{Point: p, Verdict: verdict, Source: trial.SourceRig}, nil
}
