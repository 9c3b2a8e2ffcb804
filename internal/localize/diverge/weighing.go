package diverge

import "math"

// A cause shows its effects within soon frames. What lasts for aWhile frames is no accident of sampling.
const soon, aWhile = 3, 15

// weighing gathers the clues for one variable at one moment.
type weighing struct {
	*profile
	moment
	story *story
	clues clues
	// end is the last frame. atLast is 1 in the frame of the last input, and calm unless the variable is restless then.
	end          int
	atLast, calm float64
}

func (c *comparison) cluesOf(p *profile, m moment, s *story) clues {
	w := weighing{profile: p, moment: m, story: s, end: c.length - 1, atLast: bit(m.t == c.last)}
	w.calm = bit(!p.restless || p.wobbles && p.has(displaced, m.t-1, m.t+1))
	for _, d := range p.departures {
		if d.start <= m.t+1 && d.end > m.t && p.array == "" {
			w.calm = max(w.calm, d.weight*d.weight)
		}
	}
	w.weighMoment()
	w.weighDepartures()
	w.weighCondition()
	w.weighLeftOver()
	w.weighBuildUp()
	w.weighDistantRuns(c.last)
	w.weighModule()
	found := &w.clues
	found[restless], found[element] = 1-w.calm, bit(p.array != "")
	found[erratic] = (1 - w.calm) * bit(p.erratic)
	found[relatives] = math.Log(float64(p.relatives))
	return w.clues
}

// share is the part of the frames from one to another that have the mark.
func (w *weighing) share(m mark, from, to int) float64 {
	to = min(to, w.end)
	return float64(w.marks[m].count(from, to)) / float64(max(1, to-from+1))
}

// apartFromThen is the share of a while in which the variable is apart, unless a later departure is the reason.
func (w *weighing) apartFromThen() float64 {
	share := w.share(apart, w.t+1, w.t+aWhile)
	for _, d := range w.departures {
		if d.start > w.t+1 && !w.has(apart, w.t, w.t+1) {
			return share * (1 - d.weight)
		}
	}
	return share
}

func (w *weighing) touched(from, to int) bool {
	return w.has(written, from, to) || w.has(writtenInPassing, from, to)
}

func (w *weighing) weighMoment() {
	found := &w.clues
	found[effects], found[effectsJustBefore], found[standingEffects], found[atLastInput] = w.effects, w.justBefore, w.standing, w.atLast
	found[laterEffects], found[unexplainedAtLast] = bit(w.story.first.t > w.t+soon-1)*min(1, w.story.first.effects), w.atLast*w.unexplained
	found[oldEffects] = w.old
	found[tripsAtBuildUp] = w.trips * w.story.builtUp * bit(w.t == w.story.first.t)
}

func (w *weighing) weighDepartures() {
	found := &w.clues
	for _, d := range w.departures {
		switch delay := d.start - w.t; {
		case delay < 0 && d.end > w.t:
			found[stillDeparted] = d.weight * soon / float64(soon-1-delay)
			found[outlasts] = d.weight * bit(d.end > w.t+1) * w.healing
		case delay == 0:
			found[departsNow] = d.weight
			found[missesWrite], found[takesNewValue] = d.weight*bit(d.evidence == NotWritten), d.weight*bit(d.evidence == NewValue)
			found[takesOddValue] = d.weight * bit(d.evidence != NotWritten && d.bothWrite)
		case delay > 0:
			found[departsSoon] = max(found[departsSoon], d.weight*soon/float64(soon-1+delay))
		}
	}
}

// weighCondition looks for what brings the fault out. The firmware is deterministic, so that differed before the first effect.
func (w *weighing) weighCondition() {
	found, t, shows := &w.clues, w.t, w.calm*min(w.effects+w.races/2, 1)
	found[apartBefore] = shows * bit(w.has(apart, t-1, t-1))
	found[losesRace], found[losesRaceAtZero] = w.calm*bit(w.has(raced, t, t)), w.calm*bit(w.has(racedToZero, t, t))
	found[brokenCopy] = bit(t > 0 && w.brokenCopy == t)
	found[writtenAlike] = shows * bit(w.touched(t, t+soon) && w.writes <= seldom)
}

// weighLeftOver looks for what an earlier input leaves behind. Near passing runs often have it too, and only just pass.
func (w *weighing) weighLeftOver() {
	found, t, first := &w.clues, w.t, w.story.first
	found[leftOver] = w.calm * bit(w.has(displaced, t-1, t-1))
	found[leftOverKept] = w.atLast * found[leftOver] * bit(!w.has(turns, t-1, t+1)) * w.share(displaced, t+1, t+soon)
	found[leftOverTurns] = found[leftOver] * bit(w.has(turns, t, t+1))
	found[apartAfter] = w.atLast * w.calm * w.apartFromThen()
	inUse := w.atLast * w.calm * w.unexplained * w.share(written, t, t+aWhile)
	found[carriesOn] = inUse * found[leftOver] * w.share(apart, t+1, w.end) * bit(!w.counts)
	found[notRestarted] = inUse * bit(w.notRestarted) * w.apartFromThen()
	running := w.has(written, t-1, t-1) && w.has(written, t+1, t+1)
	endsAtEffect := first.t > t+1 && first.effects > clearDeparture && w.has(apartFromZero, first.t-1, first.t)
	found[runsOut] = w.atLast * w.calm * w.unexplained * bit(running && (endsAtEffect || w.has(racedToZero, t+2, w.end)))
	found[outshone] = found[runsOut] * found[laterEffects]
}

// weighBuildUp looks for a count that passes a limit just as the first effect shows. It went wrong when it began to rise.
func (w *weighing) weighBuildUp() {
	if first := w.story.first; w.buildUp.start == w.t && w.calm > 0 && w.buildsUpTo(first.t) && first.trips > 0 {
		w.moment = first
		w.weighMoment()
		w.clues[builtUp], w.clues[tripsAtBuildUp] = first.trips, 0
	}
}

func (p *profile) buildsUpTo(t int) bool {
	return p.buildUp.end > 0 && max(t-p.buildUp.end, p.buildUp.end-t) < soon
}

func (w *weighing) weighDistantRuns(last int) {
	for _, d := range w.unlikeAlone {
		if max(d.start-w.t, w.t-d.start) <= 1 {
			w.clues[unlikeAlone] = d.weight * w.calm * w.unexplained * w.apartFromThen()
		}
	}
	w.clues[unlikeFar] = w.calm * bit(w.t >= last-soon) * w.share(apartFromFar, w.t+1, w.t+soon)
}

func (w *weighing) weighModule() {
	own := w.story.modules[moduleOf(w.profile)]
	found, t, first := &w.clues, w.t, w.story.first.t
	found[moduleDeparts] = w.calm * min(1, own.departures.sum(t-1, t+1))
	found[moduleWritten] = found[moduleDeparts] * bit(w.touched(t, t+soon+1))
	found[moduleRaces] = w.calm * min(1, own.races.sum(t, w.end)/2)
	found[moduleDepartsFirst] = w.calm * min(1, own.departures.sum(first, first+1))
}
