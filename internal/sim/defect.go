package sim

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/input/suggest"
	"edrbench/internal/sim/dssad"
)

// effect is what a defect does to the capture of a crash.
type effect string

const (
	loseRecord   effect = "no_record"
	stopWriting  effect = "incomplete_record"
	keepTimeZero effect = "time_zero"
	halveDeltaV  effect = "delta_v"
	keepPreCrash effect = "pre_crash"
	hang         effect = "ecu_hang"
)

// span is a range of milliseconds with both ends included.
type span struct{ low, high int }

var always = span{math.MinInt, math.MaxInt}

func (s span) holds(t int) bool { return t >= s.low && t <= s.high }

// Defect is a flaw of the firmware that a trivial event brings out. Its times are those that the ECU
// measured itself, from the onset of the crash.
type Defect struct {
	name                 string
	start, end, duration span
	effect               effect
	// needs is a further condition, and the only one if the spans are left out.
	needs circumstance
	// poll is the period of a task that notices the end of the event only when it next runs, or 0.
	poll int
	// mutation is set instead of all that for a wrong statement.
	mutation mutation
	// flaw is set instead for a defect that needs no trivial event.
	flaw flaw
}

// circumstance is a state of the ECU that some defects need.
type circumstance int

const (
	anyState circumstance = iota
	reserveDrained
	queueOverflowed
	// flashBusy is the first half of each period of the flash task.
	flashBusy
)

// The periods of two tasks, in milliseconds. They share no factor with a rig's usual cycles, so their phase at
// the crash differs from trial to trial, as it does when an ECU runs on its own oscillator.
const flashPeriod, pollPeriod = 23, 21

func (d Defect) String() string { return d.name }

// strikes takes the times of the trivial event from the crash's onset, and the onset from the ECU's start.
func (d Defect) strikes(start, end, onset int) bool {
	if d.needs == flashBusy && onset%flashPeriod >= flashPeriod/2 {
		return false
	}
	if d.poll > 0 {
		end += d.poll - 1 - (onset+end)%d.poll
	}
	return d.start.holds(start) && d.end.holds(end) && d.duration.holds(end-start)
}

// namedDefects are the defects that --fault knows by name.
func namedDefects() map[string]Defect {
	const counterRange = 1 << 12
	defects := map[string]Defect{
		// The recorder re-arms for a while after an event that came to nothing, and is deaf meanwhile.
		"dead-time": {start: always, end: span{-88, -21}, duration: always, effect: loseRecord},
		// The event's 12-bit duration counter wraps, so it is never closed and the crash is filed under it.
		"duration-wrap": {start: always, end: always, duration: span{counterRange, math.MaxInt}, effect: keepTimeZero},
		// The timer that thaws the pre-crash buffer starts only once the event has lasted 150 ms.
		"frozen-buffer": {start: always, end: always, duration: span{0, 149}, effect: keepPreCrash},
		// A short event starts a clean-up of the flash, which later collides with the crash's write.
		"incomplete-write": {start: span{-2300, -2000}, end: always, duration: span{0, 600}, effect: stopWriting},
		"window":           {start: span{-4150, -3850}, end: span{-380, -220}, duration: always, effect: halveDeltaV},
		// The energy reserve recharges only when idle, so a late event after a deep dip starves the write.
		"brown-out": {start: always, end: span{-1500, -300}, duration: always, needs: reserveDrained, effect: stopWriting},
		// The queue of minor incidents has no bound, and runs over into the crash's buffer.
		"overload": {needs: queueOverflowed, effect: loseRecord},
		// An event leaves the flash task work to do. The crash's write is lost if it comes while that task runs.
		"task-race": {start: always, end: span{-1400, -1000}, duration: always, needs: flashBusy, effect: stopWriting},
		// A slow task starts the recorder's dead time, so both its ends move with that task's phase.
		"slow-poll": {start: always, end: span{-900, -600}, duration: always, poll: pollPeriod, effect: loseRecord},
		"hang":      {start: span{-1500, -1000}, end: span{-700, -400}, duration: always, effect: hang},
	}
	for name, m := range namedMutations() {
		defects[name] = Defect{mutation: m}
	}
	for name, f := range namedFlaws() {
		defects[name] = Defect{flaw: f}
	}
	// These are the DSSAD's own, and never strike the recorder.
	for _, name := range dssad.Defects() {
		defects[name] = Defect{}
	}
	return defects
}

var customWindow = regexp.MustCompile(`^window:(-?\d{1,6})\.\.(-?\d{1,6}):(-?\d{1,6})\.\.(-?\d{1,6})(?::(\w+))?$`)

// ParseDefects reads the values of --fault. None given means the default set.
func ParseDefects(names []string) ([]Defect, error) {
	if len(names) == 0 {
		names = []string{"default"}
	}
	var defects []Defect
	named := namedDefects()
	for _, name := range names {
		name = strings.ToLower(name)
		defect, known := named[strings.ReplaceAll(name, "_", "-")]
		var err error
		switch {
		case name == "none" && len(names) > 1:
			err = errors.New(`the fault "none" stands alone`)
		case name == "none":
		case name == "default":
			set, _ := ParseDefects(DefaultFaults())
			defects = append(defects, set...)
		case known:
			defect.name = strings.ReplaceAll(name, "_", "-")
			defects = append(defects, defect)
		case strings.HasPrefix(name, "window:"):
			defect, err = parseWindow(name)
			defects = append(defects, defect)
		default:
			err = suggest.Unknown("fault", name, DefectNames())
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(defects, func(a, b Defect) int { return strings.Compare(a.name, b.name) })
	return slices.Compact(defects), nil
}

// DefaultFaults are three defects whose regions lie apart.
func DefaultFaults() []string { return []string{"dead-time", "incomplete-write", "window"} }

// DefectNames lists the names that ParseDefects takes, besides custom windows.
func DefectNames() []string {
	return append([]string{"default", "none"}, slices.Sorted(maps.Keys(namedDefects()))...)
}

func parseWindow(text string) (Defect, error) {
	parts := customWindow.FindStringSubmatch(text)
	if parts == nil {
		return Defect{}, fmt.Errorf("the fault %.80q is not of the form window:-4150..-3850:-380..-220[:REASON]", text)
	}
	var bounds [4]int
	for i := range bounds {
		bounds[i], _ = strconv.Atoi(parts[i+1])
	}
	defect := Defect{
		name: text, start: span{bounds[0], bounds[1]}, end: span{bounds[2], bounds[3]}, duration: always, effect: loseRecord,
	}
	if bounds[0] > bounds[1] || bounds[2] > bounds[3] {
		return Defect{}, fmt.Errorf("the fault %q has a range that runs backwards", text)
	}
	if parts[5] != "" {
		defect.effect = effect(parts[5])
	}
	if effects := []effect{loseRecord, stopWriting, keepTimeZero, halveDeltaV, keepPreCrash, hang}; !slices.Contains(effects, defect.effect) {
		return Defect{}, suggest.Unknown("reason", defect.effect, effects)
	}
	return defect, nil
}
