package judge

import (
	"fmt"
	"strings"
	"testing"
)

func evaluate(source string) (bool, error) {
	env := environment{"series": make([]float64, 201), "vin": "WVW123", "level": 1.5, "t_start": -900}
	program, err := compileBounded(source, env)
	if err != nil {
		return false, err
	}
	return runBounded(program, env)
}

// nest puts a text into the pattern's %s, again and again.
func nest(pattern, text string, times int) string {
	for range times {
		text = fmt.Sprintf(pattern, text)
	}
	return text
}

func TestCostlyConditionsAreRefusedAtALimit(t *testing.T) {
	for source, want := range map[string]error{
		nest("all(series, %s)", "# < 1", 9):                           errTooDeep,
		"level > 0 || " + nest("any(series, %s)", "# > 1", 4):         errTooDeep,
		nest("0 < (%s ? 1 : 0) < 2", "true", 60):                      errTooLong,
		nest("all(series, %s)", "# < 1", 3):                           errTooManySteps,
		"let s = 1..5000; all(s, all(s, # > 0))":                      errTooManySteps,
		"let s = 1..5000; all(s, mean(s) > 0)":                        errTooManySteps,
		"all(1..200000, all([], true))":                               errTooManySteps,
		"len(uniq(1..90000)) > 0":                                     errTooManySteps,
		"string(reduce(series, [#acc, #acc], 0)) != ''":               errTooManySteps,
		"string(reduce(series, ({a: #acc, b: #acc}), 0)) != ''":       errTooManySteps,
		"len(reduce(series, #acc + #acc, vin)) > 0":                   errTooManySteps,
		"len(reduce(series, toJSON(#acc), '\"')) > 0":                 errTooManySteps,
		"all(0..200, let i = #; all(0..200, series[#] == series[i]))": nil,
	} {
		_, err := evaluate(source)
		if (err == nil) != (want == nil) || want != nil && !strings.Contains(err.Error(), want.Error()) {
			t.Errorf("%.80s\n got %.200v\nwant %v", source, err, want)
		}
	}
}

func TestTheMeterChangesNoResult(t *testing.T) {
	for _, source := range []string{
		"all(1..len(series)-1, series[#] >= series[#-1])",
		"t_start in -90000000..0 && t_start not in 0..90000000",
		"sum(series[2:5]) == 0 && count(series, # == 0) == 201 && max(series) < level",
		"vin matches '^WVW' && vin[0:3] + 'x' == 'WVWx' && vin in ['WVW123']",
		"(find(series, # > 1) ?? 7) == 7 && {a: [1, 2]}.a[1] == 2 && {a: 1}?.b?.c == nil",
		"series | map(# + level) | uniq() == [1.5]",
		"date('2026-01-02').Year() == 2026 && 1 < level < 2",
	} {
		for text, want := range map[string]bool{source: true, "!(" + source + ")": false} {
			if got, err := evaluate(text); got != want || err != nil {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
	}
}
