package report

import (
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/localize/capture"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestALocalizationFollowsItsTupleWhenFindingsAreRenumbered(t *testing.T) {
	st, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	for finding, end := range map[int]int{1: -90, 2: -700, 3: -305} {
		result := localize.Result{Origin: capture.Origin{Campaign: 1, Finding: finding}, Failing: &trial.Point{Start: -2000, End: end}}
		if err := localize.SaveResult(st.Dir(), result); err != nil {
			t.Fatal(err)
		}
	}
	band := func(id int, from, to float64) finding.Finding {
		return finding.Finding{ID: id, Bounds: map[string][2]float64{"t_end": {from, to}}, Uncertainty: map[string][2]float64{"t_end": {3, 0}}}
	}
	got, err := Localized(st, store.Campaign{ID: 1}, finding.Report{Findings: []finding.Finding{band(1, -310, -300), band(2, -88, -21), band(3, -400, -200)}})
	if err != nil || len(got) != 2 || got[2].Failing.End != -90 || got[3].Failing.End != -305 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStripesEncloseTheirRepeats(t *testing.T) {
	stripes := finding.Finding{Bounds: map[string][2]float64{"t_end": {-520, -500}}, Period: 500}
	if !Encloses(trial.Domain{}, stripes, trial.Point{End: -1510}) || Encloses(trial.Domain{}, stripes, trial.Point{End: -1530}) {
		t.Error("the stripes are not repeated at their period")
	}
}

func TestEnclosesLooksAtEveryParameter(t *testing.T) {
	domain := trial.Domain{Space: trial.DefaultSpace(), Parameters: trial.Parameters{
		{Name: "delay", Min: 0, Max: 900, Type: trial.Int}, {Name: "gear", Min: 0, Max: 3, Type: trial.Int, Nominal: true},
	}}
	at := func(delay, gear float64) trial.Point { return domain.At(trial.Vector{-2000, -100, delay, gear}) }
	for name, test := range map[string]struct {
		finding finding.Finding
		outside trial.Point
	}{
		"no bounds":    {finding.Finding{Shape: finding.ShapePoint, Example: at(100, 2)}, at(800, 2)},
		"a sum":        {finding.Finding{Bounds: map[string][2]float64{"t_end + delay": {0, 200}}}, at(800, 2)},
		"a difference": {finding.Finding{Bounds: map[string][2]float64{"t_end - delay": {-400, -200}}}, at(0, 2)},
		"categories":   {finding.Finding{Bounds: map[string][2]float64{"gear": {0, 2}}, Categories: map[string][]int{"gear": {0, 2}}}, at(200, 1)},
	} {
		if !Encloses(domain, test.finding, at(200, 2)) || Encloses(domain, test.finding, test.outside) {
			t.Errorf("%s: want %v inside and %v outside", name, at(200, 2), test.outside)
		}
	}
}
