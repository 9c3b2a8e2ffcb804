package diverge

import (
	"math"

	"edrbench/internal/localize/memory"
)

// mark is what may be true of a variable in a frame of the failing run.
type mark int

const (
	// apart is a value beyond those of all near runs, by however little.
	apart mark = iota
	// apartFromZero is one that is also zero where the nearest run's is not, or the other way round.
	apartFromZero
	written
	// writtenInPassing is a write of the nearest run.
	writtenInPassing
	// displaced is a value other than those before any input.
	displaced
	// turns is a write that does not go on as the write before it did, such as a timer that is started again.
	turns
	// raced is a value at a landmark that differs from the one on which the near runs agree. racedToZero is the same for
	// being zero or not.
	raced
	racedToZero
	// apartFromFar is a value other than the one on which the far runs agree.
	apartFromFar
	markCount
)

// profile is all that the ranking needs of a variable.
type profile struct {
	*memory.Variable
	home
	marks [markCount]frameSet
	// departures are those from the near runs, and unlikeAlone those from the last input alone.
	departures, unlikeAlone []departure
	// erratic is set if the variable differs between runs before any input, and restless also if it only changes then.
	erratic, restless bool
	// wobbles is set if it is restless only within a band, as a measured value is.
	wobbles bool
	// counts is set if most of its steps are the same, as a timer's are.
	counts bool
	// writes counts the frames in which the failing run changes it, and relatives the active variables of its family.
	writes, relatives int
	// notRestarted is set if the first input sets it to a value that the last input does not set again.
	notRestarted bool
	// buildUp is a steady rise that ends beyond every near run.
	buildUp stretch
	// brokenCopy is the frame of a write that equals another variable only in the passing runs, or 0.
	brokenCopy int
}

// stretch is the frames from start to end. It is empty if end is 0.
type stretch struct{ start, end int }

// seldom is the most writes of a variable that marks events, rather than follows a signal.
const seldom = 6

// inBuffer reports whether the variable is one of many active elements, which hold data rather than state.
func (p *profile) inBuffer() bool {
	const mostOfState = 8
	return p.relatives > mostOfState && !p.Nominal()
}

func (d *profiler) describe(index int, f family) *profile {
	k := d.k
	d.load(k, index)
	p := &profile{Variable: k.Variable, home: d.homes[index], relatives: len(f.members)}
	words := len(k.changes)
	for m, room := 0, make(frameSet, len(p.marks)*words); m < len(p.marks); m++ {
		p.marks[m] = room[m*words:][:words]
	}
	p.marks[written].addAll(d.own.writes.of(index))
	p.marks[writtenInPassing].addAll(d.near[0].writes.of(index))
	d.markValues(p)
	p.writes = p.marks[written].count(0, d.length)
	p.counts = k.counts(p.writes)
	p.erratic = d.unstable[index] || d.rings[p.array] || !isZero(k.spread[:d.idle]) || p.has(apart, 0, d.idle-1)
	p.restless = p.erratic || p.has(written, 0, d.idle-1)
	if !d.unstable[index] && p.has(apart, d.idle, d.length) {
		p.departures = d.departures(k, d.noiseOf(k, f.spread), d.idle)
	}
	if !p.inBuffer() {
		d.describeState(p)
	}
	if len(d.alone) > 0 && !d.rings[p.array] && d.alone[0].writes.of(index).count(d.last, d.length) > 0 {
		d.load(d.byAlone, index)
		noise := d.noiseOf(d.byAlone, d.byAlone.spread)
		for t := range noise {
			noise[t] = max(noise[t], f.spread[t]*bit(k.InArray))
		}
		p.unlikeAlone = d.departures(d.byAlone, noise, d.last)
	}
	if len(d.far) > 0 && !p.inBuffer() {
		d.load(d.byFar, index)
		for from, to := range d.byFar.stretches() {
			p.markIf(math.Abs(d.byFar.outside[from]) > d.byFar.spread[from], apartFromFar, from, to)
		}
	}
	return p
}

func (d *profiler) markValues(p *profile) {
	k := d.k
	low, high, wobbles := k.idleBand(d.idle)
	p.wobbles = wobbles
	for t, to := range k.stretches() {
		value, height := k.failing[t], k.minus(k.failing[t], k.failing[0])
		p.markIf(k.outside[t] != 0, apart, t, to)
		p.markIf(k.outside[t] != 0 && (value == 0 || k.passing[0][t] == 0), apartFromZero, t, to)
		p.markIf(max(low-height, height-high) > 2*(high-low), displaced, t, to)
		p.markIf(k.turns(k.failing, t) || k.turns(k.passing[0], t), turns, t, t+1)
	}
}

// describeState adds what makes sense only for a variable that holds state, and not data.
func (d *profiler) describeState(p *profile) {
	for _, step := range d.steps.all {
		byValue, byZero := d.k.race(step)
		p.markIf(byValue, raced, step.t, step.t+1)
		p.markIf(byZero, racedToZero, step.t, step.t+1)
	}
	if len(p.departures) == 0 && !p.restless && p.writes <= seldom {
		if odd, found := d.oddWrite(d.k); found {
			p.departures = []departure{odd}
		}
	}
	p.notRestarted, p.buildUp = !p.restless && d.isNotRestarted(d.k), d.k.buildUp()
}

func (p *profile) markIf(applies bool, m mark, from, to int) {
	for t := from; applies && t < to; t++ {
		p.marks[m].add(t)
	}
}

// has reports whether any frame from one to another has the mark.
func (p *profile) has(m mark, from, to int) bool { return p.marks[m].count(from, to) > 0 }

func bit(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}
