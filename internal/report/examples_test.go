package report

import (
	"strings"
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestTheExampleIsTheDeepestFailureWithATrace(t *testing.T) {
	domain, at := trial.Domain{Space: trial.DefaultSpace()}, func(end int) trial.Point { return trial.Point{Start: -900, End: end} }
	band := finding.Finding{
		Reason: trial.ReasonNoRecord, Example: at(-55), Members: []trial.Point{at(-88), at(-70), at(-55), at(-50), at(-21)},
		Conditions: boxes.Box{{Axis: &boxes.NewAxes(domain)[1], Lo: -88, Hi: -21}},
	}
	var failures []store.Trial
	for i, member := range band.Members {
		traced := member.End != -55 && member.End != -50
		failures = append(failures, store.Trial{ID: int64(i + 1), Kind: store.KindSearch, Point: member, Reason: band.Reason, HasChecks: true, HasTrace: traced})
	}
	if got := tracedAmong(failures).example(domain, band); got != at(-70) {
		t.Errorf("the example is %v", got)
	}
}

func TestNoPrintedCommandLocksARealECUOrPlaysALogOnAnother(t *testing.T) {
	c := store.Campaign{ID: 3, Database: "/data/edrbench.db", Bench: trial.Target{Bus: trial.BusSocketCAN, Interface: "can0"}}
	c.Conformance = &store.Conformance{}
	locking := 0
	for number := range 100 {
		played := store.Trial{ID: 7, Point: trial.Point{Params: trial.NewParams(map[string]float64{"test": float64(number)})}}
		command, remark, _ := strings.Cut(CommandsFor(c, played).Replay, " #")
		if command != "edrbench replay 7 --bus socketcan --interface can0 --data /data" {
			t.Fatalf("got %s", command)
		}
		locking += strings.Count(remark, "--allow-locking")
	}
	if locking == 0 {
		t.Error("no command says that it needs --allow-locking")
	}
	c.Conformance, c.Mode = nil, store.ModeLog
	if got := CommandsFor(c, store.Trial{ID: 7}); got != (Commands{Replay: "edrbench judge --trial 7 --data /data"}) {
		t.Errorf("a log's commands are %+v", got)
	}
}
