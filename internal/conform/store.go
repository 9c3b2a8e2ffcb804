package conform

import (
	"math"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/judge"
	"edrbench/internal/trial"
)

// mostSlots bounds the crashes that are played to fill a store.
const mostSlots = 10

// fill plays plain crashes, and reads the whole store after each. It never erases.
func (p *play) fill(count int) []trial.Action {
	return slices.Repeat([]trial.Action{trial.Play(p.plainCrash()), trial.Poll(p.patience), trial.Read()}, count)
}

func (p *play) eraseIfPossible() []trial.Action {
	if p.canErase {
		return []trial.Action{{Kind: trial.ActionErase}, trial.Read()}
	}
	return nil
}

// lost lists the records of one snapshot that a later one no longer holds as they were.
func (o *outcome) lost(before, after *trial.Snapshot) []trial.Slot {
	return o.Layout.NewRecords([]trial.Snapshot{*after}, before)
}

// after is the store once the i-th crash has been read.
func (o *outcome) after(i int) *trial.Snapshot {
	if i+1 < len(o.matches) {
		return o.storeAt(float64(o.matches[i+1].Wake))
	}
	return o.storeAt(math.Inf(1))
}

func storeTests() []test {
	cut := func(name string, delay func(*play) time.Duration) test {
		return test{
			name: name, clauses: []string{"power_loss.during_write"}, power: true, check: checkCutWrite,
			actions: func(p *play) []trial.Action {
				second := []trial.Action{trial.Read(), trial.Play(p.plainCrash()), trial.Wait(delay(p))}
				return slices.Concat(p.crash(p.plainCrash()), second, cutPower(), []trial.Action{trial.Poll(2 * p.patience), trial.Read()})
			},
		}
	}
	return []test{
		{
			name: "more crashes than the store holds", check: checkOverwriting,
			clauses: []string{"overwrite.slots", "overwrite.empty_first", "overwrite.order", "overwrite.others_unchanged"},
			actions: func(p *play) []trial.Action {
				slots := max(p.model.Slots, p.Profile.Conformance.Events)
				return append(p.eraseIfPossible(), p.fill(min(slots, mostSlots)+2)...)
			},
		},
		{
			name: "a power cut after a record is written", clauses: []string{"power_loss.outlasts"}, power: true,
			actions: func(p *play) []trial.Action {
				return slices.Concat(p.crash(p.plainCrash()), []trial.Action{trial.Read()}, cutPower(), []trial.Action{trial.Read()})
			},
			// The judge looks for the crash's record after the cut, and this test before it.
			firstMayBeLost: true,
			check: func(o *outcome) {
				before := o.storeAt(o.cutAt())
				if len(o.Layout.NewRecords([]trial.Snapshot{*o.storeAt(float64(o.matches[0].Wake))}, before)) == 0 {
					o.note("trigger.frontal", false, "the ECU stored no new record")
					return
				}
				lost := o.lost(before, o.after(0))
				o.note("power_loss.outlasts", len(lost) == 0, "%d of %d records were lost or changed by the cut", len(lost), len(before.Records()))
			},
		},
		cut("a power cut just after the pulse", func(*play) time.Duration { return 0 }),
		cut("a power cut during the write", func(p *play) time.Duration {
			// The script ends some time after its pulse, when the write has usually begun.
			const scriptEnd, soonest = 200 * time.Millisecond, 40 * time.Millisecond
			return max((time.Duration(p.model.WriteTime.Low)*time.Millisecond-scriptEnd)/2, soonest)
		}),
	}
}

func (o *outcome) cutAt() float64 {
	return o.recording.Done[slices.IndexFunc(o.recording.Done, func(done trial.DoneAction) bool { return done.Kind == trial.ActionPowerOff })].Time
}

// checkCutWrite only reports what became of the new record, since no regulation gives a time that the ECU must bridge.
func checkCutWrite(o *outcome) {
	last := len(o.matches) - 1
	before, fate := o.storeAt(float64(o.matches[last].Wake)), "was completed"
	if o.matches[last].Record == nil {
		fate = "was not completed, which no clause forbids"
	}
	// In a full store, the new record may have taken the place of one.
	lost, mayLose := len(o.lost(before, o.after(last))), 0
	if len(before.Records()) >= o.model.Slots {
		mayLose = 1
	}
	o.note("power_loss.during_write", lost <= mayLose, "the new record %s, and %d of %d older ones are gone", fate, lost, len(before.Records()))
}

func checkOverwriting(o *outcome) {
	most := 0
	for i := range o.matches {
		most = max(most, len(o.after(i).Records()))
	}
	o.note("overwrite.slots", most >= o.Profile.Conformance.Events, "the store held up to %d records", most)
	showsLocks := slices.ContainsFunc(o.Layout.Fields, func(field edr.Field) bool { return field.Locks })
	capacity := max(most, o.model.Slots)
	for i, match := range o.matches {
		before := o.storeAt(float64(match.Wake))
		held, lost := before.Records(), o.lost(before, o.after(i))
		o.note("overwrite.others_unchanged", len(lost) <= 1, "crash %d removed or changed %d of %d records", i+1, len(lost), len(held))
		if len(held) < capacity {
			o.note("overwrite.empty_first", len(lost) == 0 && match.Record != nil, "with %d of %d slots in use, crash %d removed %d records, and %s",
				len(held), capacity, i+1, len(lost), map[bool]string{true: "was recorded", false: "was not recorded"}[match.Record != nil])
			continue
		}
		// A record from before this test has the age -1, and is older than any of its own.
		age := func(slot trial.Slot) int {
			return slices.IndexFunc(o.matches, func(other judge.Match) bool {
				return other.Record != nil && o.Layout.Identity(other.Record) == o.Layout.Identity(slot.Data)
			})
		}
		unlocked := slices.DeleteFunc(held, func(slot trial.Slot) bool { return o.Layout.Lock(slot.Data) != "" })
		switch {
		case len(unlocked) == 0:
		case match.Record == nil || len(lost) == 0:
			o.note("overwrite.order", false, "with the store full, crash %d was not recorded", i+1)
		default:
			isOlder := func(slot trial.Slot) bool { return age(slot) < age(lost[0]) }
			switch older := slices.IndexFunc(unlocked, isOlder); {
			case older < 0:
				o.note("overwrite.order", true, "crash %d overwrote the oldest record", i+1)
			case showsLocks || age(unlocked[older]) >= 0:
				o.note("overwrite.order", false, "crash %d overwrote a newer record while an older one stayed", i+1)
			default:
				o.skip("overwrite.order", "steps.erase, or a field that shows a lock: an old record stayed, and may be locked")
			}
		}
	}
	o.skip("overwrite.empty_first", "an empty slot, or steps.erase")
	o.skip("overwrite.order", "a full store with a record that is not locked")
}
