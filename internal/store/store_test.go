package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func at(start, end int) trial.Point { return trial.Point{Start: start, End: end} }

func testPlan() Plan {
	plan := Plan{Name: "'); DROP TABLE trials; --", Mode: ModeRig, Origin: OriginConfig, Search: search.DefaultSettings()}
	plan.Search.Seed = new(uint64(1<<64 - 1))
	return plan
}

// fixture is a store with a started campaign.
type fixture struct {
	*Store
	t      testing.TB
	packer *Packer
	id     int64
	cycle  int
	// traced counts the traces that were written.
	traced int
}

func newFixture(t testing.TB) *fixture {
	// The name would break a careless file: URI.
	f := &fixture{Store: must(Open(filepath.Join(t.TempDir(), "a b?c#d%41"))), t: t}
	t.Cleanup(func() { _ = f.Close() })
	ok(t, f.SetDurable(false))
	f.packer = f.NewPacker()
	f.start(testPlan())
	return f
}

func (f *fixture) start(plan Plan) {
	f.id, f.cycle = must(f.Create(plan, false)).ID, 0
	ok(f.t, f.Bind(f.id, trial.Target{Bus: trial.BusSim, ECU: "sim", Simulated: true}))
}

func (f *fixture) propose(points ...trial.Point) {
	f.cycle++
	cycle := Cycle{Number: f.cycle, Batch: search.Batch{Memo: []byte{byte(f.cycle)}}}
	for _, point := range points {
		cycle.Batch.Tests = append(cycle.Batch.Tests, search.Proposal{Point: point, Score: &search.Score{V1: 0.1, Sigma: 50}})
	}
	ok(f.t, f.AddCycle(f.id, cycle))
}

const testTrace = "(1.000000) can0 123#00\n"

func (f *fixture) result(verdict trial.Verdict) trial.Result {
	result := trial.Result{
		Verdict: verdict, Reason: verdict.Reasons()[0], Detail: "detail", Stimulated: true,
		Phases: trial.Phases{Prepare: 1, Play: 20, Readback: 300}, SendError: trial.Spread{Median: 4, P99: 5, Max: 6},
		Evidence: trial.Evidence{
			Record: []byte{1, 2, 3}, Stimulus: []trial.TimedValue{{Time: -1, Value: 2.5}},
			Checks: []trial.Check{{Name: "speed", Samples: []trial.Sample{{Expected: 50, Recorded: new(49.5)}, {}}}},
		},
	}
	if verdict != trial.Pass {
		result.Trace = func(w io.Writer) error {
			f.traced++
			_, err := io.WriteString(w, testTrace)
			return err
		}
	}
	return result
}

func (f *fixture) entry(kind Kind, point trial.Point, verdict trial.Verdict) *Entry {
	entry := must(f.packer.Pack(Trial{Campaign: f.id, Cycle: f.cycle, Kind: kind, Point: point}, f.result(verdict)))
	entry.Concludes = kind == KindSearch && verdict.Decisive()
	return entry
}

func (f *fixture) test(point trial.Point, verdict trial.Verdict) int64 {
	entry := f.entry(KindSearch, point, verdict)
	ok(f.t, f.Commit(f.id, time.Second, []*Entry{entry}))
	return entry.ID
}

func fileNames(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestAFolderHasOneWriterAndManyReaders(t *testing.T) {
	f := newFixture(t)
	_, err := Open(f.dir)
	is(t, err, ErrLocked)

	reader := must(OpenReadOnly(f.dir))
	defer reader.Close()
	f.propose(at(-9, -1))
	f.test(at(-9, -1), trial.Pass)
	equal(t, "entries seen by the reader", len(must(reader.Archive(f.id))), 1)
	is(t, reader.SetPaused(f.id, true), ErrReadOnly)

	ok(t, f.Close())
	again := must(Open(f.dir))
	equal(t, "plan", must(again.Latest()).Plan, testPlan())
	ok(t, again.Close())
}

func TestAReaderOutlastsTheWritersComingAndGoing(t *testing.T) {
	f := newFixture(t)
	ok(t, f.Close())
	reader := must(OpenReadOnly(f.dir))
	defer reader.Close()
	equal(t, "paused", must(reader.Latest()).Paused, false)
	writer := must(Open(f.dir))
	ok(t, writer.SetPaused(f.id, true))
	equal(t, "paused", must(reader.Latest()).Paused, true)
	ok(t, writer.Close())
	equal(t, "paused", must(reader.Latest()).Paused, true)
}

func TestAReaderCreatesNothing(t *testing.T) {
	empty := t.TempDir()
	for _, dir := range []string{empty, filepath.Join(empty, "missing")} {
		_, err := OpenReadOnly(dir)
		is(t, err, ErrNoCampaign)
	}
	equal(t, "files", fileNames(empty), nil)

	f := newFixture(t)
	ok(t, f.Close())
	reader := must(OpenReadOnly(f.dir))
	defer reader.Close()
	must(reader.Latest())
	equal(t, "files", fileNames(f.dir), []string{FileName, lockName})
}

func TestAFileThatIsNotOursIsRefusedUnchanged(t *testing.T) {
	database := func(script string) func(string) {
		return func(path string) {
			db := must(sql.Open("sqlite", path))
			must(db.Exec(script))
			ok(t, db.Close())
		}
	}
	for want, create := range map[string]func(string){
		"a newer edrbench":  database(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = 99`, applicationID)),
		"another program's": database(`CREATE TABLE notes (text)`),
		"not a database":    func(path string) { ok(t, os.WriteFile(path, []byte(strings.Repeat("text ", 999)), 0o644)) },
	} {
		path := filepath.Join(t.TempDir(), FileName)
		create(path)
		before := must(os.ReadFile(path))
		for _, open := range []func(string) (*Store, error){Open, OpenReadOnly} {
			if _, err := open(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want word of %q", err, want)
			}
		}
		equal(t, "content", must(os.ReadFile(path)), before)
	}
}

func TestAMigrationAppliesWholeOrNotAtAll(t *testing.T) {
	f := newFixture(t)
	version := len(migrations())
	scripts := append(migrations(), `CREATE TABLE second (x)`, `CREATE TABLE third (x); not SQL`)
	if err := f.writer.migrate(version, scripts); err == nil {
		t.Fatal("a broken script was accepted")
	}
	equal(t, "version", must(first(f.readers, scalar[int], `PRAGMA user_version`)), version+1)
	equal(t, "new tables", must(collect(f.readers, scalar[string],
		`SELECT name FROM sqlite_schema WHERE name IN ('second', 'third')`)), []string{"second"})
}

// testdata/format1.db must stay readable by every later version.
func TestFormat1StaysReadable(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, FileName), must(os.ReadFile("testdata/format1.db")), 0o644))
	f := &fixture{Store: must(Open(dir)), t: t, id: 1, cycle: 1}
	defer f.Close()

	c := must(f.Latest())
	equal(t, "progress", c.Progress, Progress{Cycle: 1, Tested: 2, Failures: 1, Added: 1, Running: time.Second})
	equal(t, "seed", c.Seed(), 1<<64-1)
	equal(t, "space", c.Search.Space, trial.Space{From: -5000, Offset: 10, MinDuration: 1})
	equal(t, "popsize", c.Search.EA.PopSize, 4)
	equal(t, "bench", c.Bench, trial.Target{Bus: trial.BusSim, ECU: "sim", Simulated: true})
	equal(t, "archive", must(f.Archive(1)), []Outcome{
		{Outcome: trial.Outcome{Point: at(-50, -40), Verdict: "fail", Reason: "reported", Source: "manual"}},
		{Outcome: trial.Outcome{Point: at(-9, -1), Verdict: "pass", Reason: "ok", Source: "hil"}, Cycle: 1, Trial: 1},
		{Outcome: trial.Outcome{Point: at(-8, -2), Verdict: "fail", Reason: "no_record", Source: "hil"}, Cycle: 1, Trial: 2},
	})
	cycle := must(f.Cycle(1, 1))
	equal(t, "memo", cycle.Batch.Memo, []byte{1})
	equal(t, "score", cycle.Batch.Tests[0].Score, &search.Score{V1: 0.1, Sigma: 50})
	equal(t, "evidence", must(f.Evidence(2)), f.result(trial.Fail).Evidence)
	equal(t, "trace", string(must(f.Trace(2))), testTrace)
	equal(t, "incident", must(f.Incidents(1))[0].Remedies, []trial.RemedyUse{{Remedy: trial.RemedyReset, Times: 2}})

	f.packer = f.NewPacker()
	equal(t, "the next trial", f.test(cycle.Open()[0], trial.Pass), 3)
}

func TestACommitOnAFullDiskChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.propose(at(-9, -1))
	ok(t, f.LimitPages(1))
	entries := []*Entry{f.entry(KindSearch, at(-9, -1), trial.Fail)}
	for range 200 {
		entries = append(entries, f.entry(KindRerun, at(-9, -1), trial.Fail))
	}
	is(t, f.Commit(f.id, 0, entries), ErrDiskFull)
	equal(t, "tested", must(f.Latest()).Tested, 0)
	equal(t, "tallies", len(must(f.Tallies(f.id))), 0)
	equal(t, "evidence", f.EvidenceBytes(), 0)

	ok(t, f.LimitPages(1000))
	ok(t, f.Commit(f.id, 0, entries))
	equal(t, "trials", len(must(f.Trials(Filter{Campaign: f.id}))), 201)
	equal(t, "rerun of", must(f.Trial(201)).RerunOf, 1)
}

func TestClearingTheHistoryKeepsTheNewestAndFreesTheRest(t *testing.T) {
	f := newFixture(t)
	f.propose()
	for i := range 2*purgeChunk + 1 {
		f.test(at(-2000-i, -1), trial.Fail)
	}
	if _, err := f.Create(testPlan(), false); err == nil {
		t.Fatal("two campaigns are unfinished")
	}
	ok(t, f.Finish(f.id, EndTrials, time.Now()))
	f.start(testPlan())
	pages, before := must(first(f.readers, scalar[int], `PRAGMA page_count`)), f.EvidenceBytes()
	kept := f.test(at(-9, -1), trial.Fail)
	size := f.EvidenceBytes() - before

	equal(t, "cleared", must(f.ClearHistory(2)), Cleared{Removed: 1})
	equal(t, "campaigns", len(must(f.Campaigns())), 1)
	equal(t, "trace", string(must(f.Trace(kept))), testTrace)
	equal(t, "evidence", f.EvidenceBytes(), size)
	_, err := f.Trial(1)
	is(t, err, ErrNotFound)
	if after := must(first(f.readers, scalar[int], `PRAGMA page_count`)); after > pages/3 {
		t.Errorf("%d of %d pages remain", after, pages)
	}
}
