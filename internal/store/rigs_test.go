package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"edrbench/internal/trial"
)

func TestFormat1IsReadUnchangedAndUpgradedWhole(t *testing.T) {
	dir, original := t.TempDir(), must(os.ReadFile("testdata/format1.db"))
	ok(t, os.WriteFile(filepath.Join(dir, FileName), original, 0o644))
	type content struct {
		Trials, RigTrials []Trial
		Archive           []Outcome
		Incidents         []trial.Incident
		Rigs              Rigs
	}
	read := func(s *Store) content {
		defer s.Close()
		return content{must(s.Trials(Filter{Campaign: 1})), must(s.RigTrials(1)), must(s.Archive(1)), must(s.Incidents(1)), must(s.Rigs(1))}
	}
	before := read(must(OpenReadOnly(dir)))
	equal(t, "the file after reading", must(os.ReadFile(filepath.Join(dir, FileName))), original)
	equal(t, "trials", len(before.Trials), 2)

	upgraded := must(Open(dir))
	equal(t, "format", must(schemaVersion(upgraded.readers)), 2)
	equal(t, "the incident's rig", must(first(upgraded.readers, scalar[string], `SELECT rig FROM incidents`)), "")
	equal(t, "content", read(upgraded), before)
}

func TestATrialKeepsTheECUThatWasOnItsRig(t *testing.T) {
	f := newFixture(t)
	f.propose(at(-9, -1), at(-9, -2), at(-9, -3), at(-9, -4))
	played := []struct{ rig, ecu string }{{"a", "one"}, {"b", "two"}, {"a", "one"}, {"a", "three"}}
	for i, p := range played {
		ok(t, f.SaveRig(f.id, Rig{Name: p.rig, Bench: trial.Target{ECU: p.ecu}}))
		entry := f.entry(KindSearch, at(-9, -1-i), trial.Pass)
		entry.Rig = p.rig
		ok(t, f.Commit(f.id, 0, []*Entry{entry}))
	}
	rigs := must(f.Rigs(f.id))
	equal(t, "rows", len(rigs), 3)
	for i, stored := range must(f.Trials(Filter{Campaign: f.id})) {
		equal(t, "ECU", rigs.At(Campaign{}, stored).Bench.ECU, played[i].ecu)
	}
	equal(t, "trials of a", len(must(f.Trials(Filter{Campaign: f.id, Rig: "a"}))), 3)
}

func TestEachRigHasItsOwnIncidents(t *testing.T) {
	f, began := newFixture(t), time.Now().UTC()
	for probes, rig := range []string{"a", "b", "a"} {
		must(f.SaveIncident(trial.Incident{Campaign: f.id, Rig: rig, Began: began, Probes: probes}))
	}
	ok(t, f.EndIncidents(f.id, "b", began))
	all := must(f.Incidents(f.id))
	if len(all) != 2 || all[0].Probes != 2 || !all[0].Ended.IsZero() || all[1].Ended.IsZero() {
		t.Errorf("got %+v", all)
	}
}
