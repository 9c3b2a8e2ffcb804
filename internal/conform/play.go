package conform

import (
	"math"
	"slices"
	"strings"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/judge"
	"edrbench/internal/trial"
)

// test is one Procedure, and what it shows about some clauses.
type test struct {
	name string
	// clauses holds ids. everyElement stands for those of all pre-crash elements.
	clauses []string
	// direction is the trigger clause that fails if the first crash has no record. By default it is the frontal one.
	direction      string
	firstMayBeLost bool
	// lateral and power are what the bench must have. locks is the most slots that the test locks.
	lateral, power bool
	locks          int
	// actions follow a first reading of the store.
	actions func(*play) []trial.Action
	check   func(*outcome)
}

func (t test) exercises(id string) bool {
	return slices.ContainsFunc(t.clauses, func(clause string) bool {
		return clause == id || clause == everyElement && strings.HasPrefix(id, clause) && id != sampleTimes
	})
}

// unplayable plays a plain crash in the test's place, so that its pass still shows that the rig works.
func (t test) unplayable(needs string) test {
	t.actions = func(p *play) []trial.Action { return p.crash(p.plainCrash()) }
	t.check = func(o *outcome) {
		for _, id := range t.clauses {
			o.skip(id, needs)
		}
	}
	return t
}

// tests lists the whole catalogue. A test's place is its number in stored campaigns, so add new ones at the end.
func tests() []test {
	return slices.Concat(triggerTests(), crashTests(), preCrashTests(), counterTests(), multiEventTests(), storeTests(), lockingTests())
}

// play is what a test knows while it writes its Procedure.
type play struct {
	Bench
	judge     *judge.Judge
	model     edr.Model
	variation uint64
	// patience is how long one record may take.
	patience                            time.Duration
	canErase, canCutPower, resetsToRead bool
	canPlay                             func(trial.Script) bool
	// held is the records in the store. Only a test that locks is told.
	held []trial.Slot
}

// strength is the delta-V of a crash that is just enough to be recorded by this ECU.
func (p *play) strength() float64 {
	const margin = 0.3
	return max(p.Profile.Recording.DeltaV+1, p.model.RecordedAt+margin)
}

// plainCrash is the bench's own crash, made stronger only for an ECU that does not record it.
func (p *play) plainCrash() trial.Script {
	if p.model.RecordedAt > p.Profile.Recording.DeltaV+1 {
		return trial.Script{Pulses: []trial.Pulse{{DeltaV: p.strength()}}}
	}
	return trial.Script{Pulses: []trial.Pulse{{}}}
}

// crash plays a script and waits for its records. An ECU that drops events when it is full is erased first.
func (p *play) crash(script trial.Script) []trial.Action {
	actions := []trial.Action{trial.Play(script), trial.Poll(p.patience * time.Duration(len(script.Pulses)))}
	if !p.model.Overwrites && p.canErase {
		return append([]trial.Action{{Kind: trial.ActionErase}, trial.Read()}, actions...)
	}
	return actions
}

// direction is one of the four sides. A crash from that side changes the speed along its axis by its sign.
type direction struct {
	name string
	axis trial.Axis
	sign float64
}

func directions() []direction {
	return []direction{{"frontal", trial.X, -1}, {"rear", trial.X, 1}, {"left", trial.Y, 1}, {"right", trial.Y, -1}}
}

func halfSine(d direction, deltaV float64, duration int) trial.Pulse {
	g := make([]float64, duration)
	for i := range g {
		g[i] = d.sign * deltaV / 2 * (math.Cos(math.Pi*float64(i)/float64(duration)) - math.Cos(math.Pi*float64(i+1)/float64(duration))) / edr.SpeedPerG
	}
	return trial.Pulse{Axis: d.axis, G: g}
}

func rectangle(d direction, deltaV float64, duration int) trial.Pulse {
	return trial.Pulse{Axis: d.axis, G: slices.Repeat([]float64{d.sign * deltaV / float64(duration) / edr.SpeedPerG}, duration)}
}

// steepTime is the length in ms of a rectangle that wakes this ECU at once, on either axis. Its time zero then
// hardly depends on what was learnt.
func (p *play) steepTime() int {
	const wakingTime, leastLevel = 8, 7
	level, _ := p.model.LeastLevel(edr.Trivial{Waveform: edr.Rectangle}, wakingTime)
	return int(p.strength() / max(leastLevel, 1.2*level) / edr.SpeedPerG)
}

func (p *play) steep(d direction) trial.Pulse { return rectangle(d, p.strength(), p.steepTime()) }

// peaked is a share of a steep pulse that will be reversed at once. A filter rounds such a peak off, by about what the
// pulse gains in half of the filter's delay, so the pulse lasts that much longer.
func (p *play) peaked(d direction, share float64) trial.Pulse {
	pulse := rectangle(d, share*p.strength(), p.steepTime())
	pulse.G = append(pulse.G, slices.Repeat(pulse.G[:1], int(math.Round(p.model.Lag.High/2)))...)
	return pulse
}

func script(pulses ...trial.Pulse) trial.Script { return trial.Script{Pulses: pulses} }
