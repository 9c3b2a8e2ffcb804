package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// crashCase is one event held against one record.
type crashCase struct {
	*scene
	event event
	// record is nil if the crash has none. readAt is when it was first seen.
	record   []byte
	readAt   int
	complete bool
	findings []finding
}

// reason is that of the first check that failed, or ReasonOK.
func (c *crashCase) reason() trial.Reason {
	for _, f := range c.findings {
		if failed := f.failedCheck(); failed != nil {
			return failed.Reason
		}
	}
	return trial.ReasonOK
}

// likeness ranks a case by how surely its record is that of its crash.
func (c *crashCase) likeness() int {
	return slices.Index([]trial.Reason{
		trial.ReasonNoRecord, trial.ReasonDeltaV, trial.ReasonIncomplete, trial.ReasonTimeZero, trial.ReasonPreCrash,
		trial.ReasonAcceleration, trial.ReasonOK,
	}, c.reason())
}

// isMoreAlike puts a case whose failures are all in doubt before any other that fails, and breaks a tie of likeness by
// the number of failed clauses. An event that the ECU did not see would bring failures of its own.
func (c *crashCase) isMoreAlike(than *crashCase) bool {
	ours, theirs := c.failedClauses(), than.failedClauses()
	return cmp.Or(min(theirs, 1)-min(ours, 1), c.likeness()-than.likeness(), theirs-ours) > 0
}

// failedClauses leaves out those that are in doubt.
func (c *crashCase) failedClauses() (count int) {
	for _, f := range c.findings {
		if f.result() == trial.Fail {
			count++
		}
	}
	return count
}

// Match is a crash and the record that it was given. Record is nil unless that is complete.
type Match struct {
	// Wake is the earliest time at which the crash's event may have begun, and Zero the record's time zero.
	Wake, Zero int
	Record     []byte
}

// Matches lists the crashes of a Recording in order, for checks that span several records.
func (j *Judge) Matches(recording *trial.Recording) []Match {
	s := j.newScene(recording)
	crashes := s.findCrashes()
	matches := make([]Match, len(crashes))
	for i, c := range s.match(crashes) {
		matches[i] = Match{Wake: crashes[i][len(crashes[i])-1].wake, Zero: c.event.zero}
		if c.complete {
			matches[i].Record = c.record
		}
	}
	return matches
}

// match gives each crash a record of its own. Crashes with no snapshot between them share the records
// that are new in the last snapshot before the next crash.
func (s *scene) match(crashes []crash) []*crashCase {
	snapshots := s.recording.Snapshots
	takenBefore := func(c crash) int {
		n := 0
		for n < len(snapshots) && snapshots[n].Ended <= float64(c[len(c)-1].wake) {
			n++
		}
		return n
	}
	var cases []*crashCase
	for len(crashes) > 0 {
		before, size, after := takenBefore(crashes[0]), 1, len(snapshots)
		for size < len(crashes) && takenBefore(crashes[size]) == before {
			size++
		}
		if size < len(crashes) {
			after = takenBefore(crashes[size])
		}
		// A reading after an erasure says nothing about these crashes.
		after = max(before, min(after, s.recording.UntilErased(float64(crashes[size-1][0].reached))))
		fresh := s.newRecords(snapshots[:before], snapshots[before:after])
		group := s.assign(crashes[:size], fresh)
		for i, c := range group {
			if c.record == nil && 0 < before && before < after && s.mayHideTwin(crashes[i], &snapshots[before-1], &snapshots[after-1], len(fresh)) {
				c.findings[0].doubt = &trial.Fault{Reason: trial.ReasonLookAlike, Detail: "the record cannot be told from one that the ECU held already"}
			}
			c.doubtFailure(snapshots[before:after], group[size-1].event, size-i)
		}
		cases, crashes = append(cases, group...), crashes[size:]
	}
	return cases
}

// sighting is a record and the time at which it had first been read.
type sighting struct {
	data []byte
	at   int
}

// newRecords lists the records of the last of the later snapshots that none of the earlier ones holds.
func (s *scene) newRecords(earlier, later []trial.Snapshot) []sighting {
	if len(later) == 0 {
		return nil
	}
	var fresh []sighting
	for _, slot := range s.Layout.NewRecords(earlier, &later[len(later)-1]) {
		first := slices.IndexFunc(later, func(snapshot trial.Snapshot) bool { return s.Layout.Holds(&snapshot, slot.Data) })
		fresh = append(fresh, sighting{slot.Data, int(later[first].Ended) + 1})
	}
	return fresh
}

// mayHideTwin reports whether a crash that seems to have no record may have one with the same bytes as
// an old record. That happens by chance, mostly to the records of an earlier process.
func (s *scene) mayHideTwin(c crash, before, after *trial.Snapshot, fresh int) bool {
	held := after.Records()
	if before.Whole && len(held) > len(before.Records())+fresh {
		return true
	}
	// In a full store, the new record may have taken the place of its twin.
	return len(held) == s.Layout.SlotCount() && slices.ContainsFunc(held, func(slot trial.Slot) bool {
		return s.Layout.Holds(before, slot.Data) && s.compare(c, sighting{slot.Data, int(after.Ended) + 1}).reason() == trial.ReasonOK
	})
}

// assign lets as many crashes pass as can, each with a record of its own. Each of the others gets the most
// alike of the records that are left. A record that no crash needs is no fault: it may be a trivial event's.
func (s *scene) assign(crashes []crash, records []sighting) []*crashCase {
	compared := make([][]*crashCase, len(crashes))
	for i, c := range crashes {
		for _, record := range records {
			compared[i] = append(compared[i], s.compare(c, record))
		}
	}
	const free = -1
	owners := slices.Repeat([]int{free}, len(records))
	// take finds crash i a record that passes, if need be by moving that record's owner to another.
	var take func(i int, tried []bool) bool
	take = func(i int, tried []bool) bool {
		for k, c := range compared[i] {
			if tried[k] || c.reason() != trial.ReasonOK {
				continue
			}
			tried[k] = true
			if owners[k] == free || take(owners[k], tried) {
				owners[k] = i
				return true
			}
		}
		return false
	}
	for i := range crashes {
		take(i, make([]bool, len(records)))
	}
	cases := make([]*crashCase, len(crashes))
	for i, c := range crashes {
		best, missing := slices.Index(owners, i), "the ECU stored no new record"
		for k, candidate := range compared[i] {
			switch {
			case owners[k] != free || best >= 0 && (owners[best] == i || !candidate.isMoreAlike(compared[i][best])):
			case candidate.isOfTrivialEvent(c):
				missing = "the ECU stored a record of the trivial event, but none of the crash"
			default:
				best = k
			}
		}
		if best < 0 {
			cases[i] = s.unusable(c[0], nil, trial.ReasonNoRecord, missing)
		} else {
			cases[i], owners[best] = compared[i][best], i
		}
	}
	return cases
}

// isOfTrivialEvent reports whether a record that does not suit the crash is that of an event which had ended before
// it. An ECU that does not record trivial events has no such record: its crash's record starts too early.
func (c *crashCase) isOfTrivialEvent(events crash) bool {
	if model := c.Rules.Model; model == nil || !model.RecordsTrivial || !c.complete || c.reason() == trial.ReasonOK {
		return false
	}
	ended := events[len(events)-1].wake - 1
	for ended >= c.span.Start && !c.activity.MayBeAwake(ended) {
		ended--
	}
	if ended < c.span.Start {
		return false
	}
	s := series{c.Layout.Find(edr.FieldDeltaV).Series(c.record, edr.Millis(c.Rules.Crash.Span)), trial.X}
	_, misfit := c.bestZero(s, c.span.Start-edr.Millis(c.Rules.Activation.Window), ended)
	return s.fits(misfit)
}

// compare holds a record against each event that the ECU may have seen, and keeps the most alike.
func (s *scene) compare(c crash, record sighting) *crashCase {
	if complete, why := s.Layout.Complete(record.data); !complete {
		return s.unusable(c[0], record.data, trial.ReasonIncomplete, "the new record is not complete: "+why)
	}
	var best *crashCase
	for _, e := range c {
		unchecked := crashCase{scene: s, event: e, record: record.data, readAt: record.at, complete: true}
		for _, zero := range unchecked.likelyZeros() {
			next := unchecked
			next.event.zero = zero
			next.check()
			// The event whose time zero the record has explains a failure best.
			switch reason := next.reason(); {
			case reason == trial.ReasonOK:
				return &next
			case best == nil, reason != trial.ReasonTimeZero && (best.reason() == trial.ReasonTimeZero || next.isMoreAlike(best)):
				best = &next
			}
		}
	}
	return best
}

func (c *crashCase) check() {
	present := trial.Check{Name: "record", Reason: trial.ReasonNoRecord, Passed: true, Detail: "new and complete"}
	c.findings = []finding{{clause: "record", of: c, checks: []trial.Check{present}}}
	for _, clause := range recordClauses() {
		c.findings = append(c.findings, c.waive(finding{clause: clause.id, of: c, checks: clause.check(c), needs: clause.needs}))
	}
	c.doubtInherited()
}

// unusable is the case of a crash without a record to compare. Its evidence still shows what was expected.
func (s *scene) unusable(e event, record []byte, reason trial.Reason, detail string) *crashCase {
	c := &crashCase{scene: s, event: e, record: record}
	checks := append([]trial.Check{{Name: "record", Reason: reason, Detail: detail}}, c.checkSeries(trial.X)...)
	c.findings = []finding{{clause: "record", of: c, checks: checks}}
	for _, clause := range recordClauses() {
		c.findings = append(c.findings, finding{clause: clause.id, needs: "a complete record"})
	}
	return c
}

// doubtFailure keeps a failure from standing on too early a reading: a wrong record may be a trivial
// event's own, with the right one still to come. last is the last event before the snapshots, and
// place counts the crashes from this one to that.
func (c *crashCase) doubtFailure(snapshots []trial.Snapshot, last event, place int) {
	if c.reason() == trial.ReasonOK {
		return
	}
	doubt := &trial.Fault{Reason: trial.ReasonNotRead, Detail: "the record store was not read after the crash"}
	if len(snapshots) > 0 {
		snapshot := &snapshots[len(snapshots)-1]
		waited := c.waited(snapshot, last.end)
		switch {
		case place > c.Layout.SlotCount():
			doubt.Detail = "later crashes may have overwritten the record before it was read"
		case !snapshot.Whole || waited < c.WriteTimeout:
			doubt.Detail = fmt.Sprintf("the record store was not read whole %v or more after the crash", c.WriteTimeout)
		case !c.complete:
			c.findings[0].checks[0].Detail += fmt.Sprintf(" (%v after the crash pulse)", waited.Truncate(10*time.Millisecond))
			return
		default:
			return
		}
	}
	for i, f := range c.findings {
		if f.failedCheck() != nil {
			c.findings[i].doubt = doubt
		}
	}
}

// waited is the time to a snapshot from the end of the motion, or of the last event if that is sooner.
func (s *scene) waited(snapshot *trial.Snapshot, eventEnd int) time.Duration {
	since := min(s.recording.LastMotion(snapshot.Began), float64(eventEnd))
	return time.Duration((snapshot.Began - since) * float64(time.Millisecond)).Round(time.Millisecond)
}

// size is the largest delta-V of an axis in the span of the record, without its sign.
func (c *crashCase) size(axis trial.Axis) float64 {
	span := edr.Millis(c.Rules.Crash.MaxSpan)
	return math.Abs(c.deltaV(axis, c.event.zero, c.timeOfPeak(axis, c.event.zero, span, 0)))
}
