package search

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/trial"
)

func TestDefaultsAndTheirKeys(t *testing.T) {
	const want = `{"popsize":4,"lambda_new":20,"w":0.75,"w_explore":0.5,"gamma":10,"r":0.01,"beta":0.05,"s":1.5,` +
		`"sigma":50,"sigma_min":1,"sigma_max_ratio":0.1,"patience":2,"max_attempts":20,"immigrant_rate":0.2,` +
		`"explore_slots":1,"explore_every":3,"explore_pool":100,"resolution_ms":1}`
	if got, err := json.Marshal(DefaultEASettings()); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestProblems(t *testing.T) {
	for change, want := range map[string][]string{
		`{}`:                      nil,
		`{"lambda_new": 3}`:       nil,
		`{"lambda_new": 2}`:       {"lambda_new"},
		`{"explore_pool": 4}`:     nil,
		`{"explore_pool": 3}`:     {"explore_pool"},
		`{"sigma_min": 500}`:      nil,
		`{"sigma_min": 501}`:      {"sigma_min"},
		`{"explore_slots": 5}`:    {"explore_slots"},
		`{"explore_slots": 4}`:    {"explore_slots?"},
		`{"beta": 0.01}`:          {"beta?"},
		`{"explore_every": 1}`:    {"explore_every?"},
		`{"w": 0.5}`:              {"w"},
		`{"w": 1}`:                {"w"},
		`{"s": 2, "gamma": 0}`:    nil,
		`{"s": 2.1, "r": 0}`:      {"r", "s"},
		`{"popsize": 0}`:          {"popsize"},
		`{"popsize": 200}`:        {"lambda_new", "explore_pool"},
		`{"sigma_max_ratio": 0}`:  {"sigma_max_ratio"},
		`{"beta": 0, "s": 0.9}`:   {"s", "beta?"},
		`{"immigrant_rate": 1.1}`: {"immigrant_rate"},
	} {
		settings := DefaultEASettings()
		if err := json.Unmarshal([]byte(change), &settings); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, problem := range settings.Problems(trial.DefaultSpace()) {
			if problem.Warning {
				problem.Key += "?"
			}
			got = append(got, problem.Key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v (? marks a warning)", change, got, want)
		}
		refused := slices.ContainsFunc(want, func(key string) bool { return !strings.HasSuffix(key, "?") })
		if err := Errors(settings.Problems(trial.DefaultSpace())); (err != nil) != refused {
			t.Errorf("%s: Errors returns %v", change, err)
		}
	}
}

func TestEverySettingRefusesWildValuesByName(t *testing.T) {
	for field := range reflect.TypeFor[EASettings]().Fields() {
		wild := []reflect.Value{reflect.ValueOf(-1), reflect.ValueOf(math.MaxInt), reflect.ValueOf(math.MinInt)}
		if field.Type.Kind() == reflect.Float64 {
			wild = append(wild, reflect.ValueOf(math.NaN()), reflect.ValueOf(math.Inf(1)))
		}
		for _, value := range wild {
			settings, key := DefaultEASettings(), field.Tag.Get("json")
			reflect.ValueOf(&settings).Elem().FieldByIndex(field.Index).Set(value.Convert(field.Type))
			problems := settings.Problems(trial.DefaultSpace())
			if len(problems) != 1 || problems[0].Key != key || problems[0].Warning || !strings.HasPrefix(problems[0].Message, key+" ") {
				t.Errorf("%s = %v: got %v", key, value, problems)
			}
		}
	}
}
