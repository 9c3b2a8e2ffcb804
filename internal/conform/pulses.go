package conform

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// triggerTests play pulses just above the recording level, from each side, and then look for the real threshold.
func triggerTests() (all []test) {
	// A sensor that reads 5 % low must still be able to tell.
	const justAbove, short = 1.05, 40
	for _, d := range directions() {
		for _, length := range []string{"short", "long"} {
			id := "trigger." + d.name
			all = append(all, test{
				name: fmt.Sprintf("a %s %s crash just above the threshold", length, d.name), clauses: []string{id}, direction: id, lateral: d.axis == trial.Y,
				actions: func(p *play) []trial.Action {
					level, duration := p.Profile.Recording, short
					if length == "long" {
						duration = edr.Millis(level.Window)
					}
					return p.crash(script(halfSine(d, justAbove*level.DeltaV, duration)))
				},
				check: func(o *outcome) { o.note(id, true, "%.1f km/h was recorded", justAbove*o.Profile.Recording.DeltaV) },
			})
		}
	}
	return append(all, test{name: "crashes around the threshold", clauses: []string{"trigger.threshold"}, actions: playLadder, check: checkLadder})
}

// ladder lists delta-Vs that fall from the weakest which must be recorded, or which is known to be.
func (p *play) ladder() []float64 {
	level := p.Profile.Recording.DeltaV
	rungs := []float64{p.strength()}
	for next := p.strength() - 1; next > 1.1*level; next-- {
		rungs = append(rungs, next)
	}
	return append(rungs, 1.05*level, 0.97*level, 0.9*level, 0.75*level)
}

func playLadder(p *play) (actions []trial.Action) {
	const duration = 60
	for _, deltaV := range p.ladder() {
		actions = append(append(actions, p.crash(script(halfSine(directions()[0], deltaV, duration)))...), trial.Read())
	}
	return actions
}

func checkLadder(o *outcome) {
	rungs, x := o.ladder(), &o.recording.Acceleration[trial.X]
	var starts []float64
	for i := 1; i < len(x.Values); i++ {
		if x.Values[i-1] == 0 {
			starts = append(starts, x.Times[i])
		}
	}
	starts = append(starts, math.Inf(1))
	for i := 1; i < min(len(rungs), len(starts)-1); i++ {
		before := []trial.Snapshot{*o.storeAt(starts[i])}
		after := lastWhole(o.recording.Snapshots[:o.recording.UntilErased(starts[i])], starts[i+1])
		if len(o.Layout.NewRecords(before, after)) == 0 {
			o.note("trigger.threshold", rungs[i] < o.Profile.Recording.DeltaV, "the threshold lies between %.1f and %.1f km/h", rungs[i], rungs[i-1])
			return
		}
	}
	o.note("trigger.threshold", true, "the threshold lies below %.1f km/h", rungs[len(rungs)-1])
}

// fromJudge makes a test whose clauses are those of the judge, under the ids of the keys.
func fromJudge(name string, d direction, lateral bool, clauses map[string]string, pulses func(*play) trial.Script) test {
	return test{
		name: name, clauses: slices.Sorted(maps.Keys(clauses)), direction: "trigger." + d.name, lateral: lateral,
		actions: func(p *play) []trial.Action { return p.crash(pulses(p)) },
		check: func(o *outcome) {
			for _, id := range slices.Sorted(maps.Keys(clauses)) {
				result := o.judgeSays(clauses[id])
				result.ID, result.Detail = id, cmp.Or(result.Detail, "within the tolerance")
				o.add(result)
			}
		},
	}
}

// crashTests check what a record says about the crash itself.
func crashTests() (all []test) {
	series := trial.Axes[map[string]string]{
		{"time_zero.x": "time_zero", "delta_v.x": edr.FieldDeltaV, "delta_v.max_x": edr.FieldMaxDeltaV, "acceleration.x": edr.FieldAccelerationX},
		{"time_zero.y": "time_zero", "delta_v.y": edr.FieldDeltaVY, "delta_v.max_y": edr.FieldMaxDeltaVY, "acceleration.y": edr.FieldAccelerationY},
	}
	for _, d := range directions() {
		all = append(all, fromJudge("a steep "+d.name+" crash", d, d.axis == trial.Y, series[d.axis],
			func(p *play) trial.Script { return script(p.steep(d)) }))
	}
	frontal, left := directions()[0], directions()[2]
	// A rebound makes the maximum sharp, so that its time can be held to a few milliseconds.
	rebound := func(p *play, d direction, share float64) trial.Pulse {
		pulse := p.peaked(d, share)
		pulse.G = append(pulse.G, slices.Repeat([]float64{-pulse.G[0]}, len(pulse.G)/2)...)
		return pulse
	}
	// A short pulse looks the same with a late time zero as with a low gain. One that rings on tells the two apart.
	ringing := func(p *play, d direction) trial.Script {
		const ringingTime = 100
		pulse := p.peaked(d, 1)
		for level := -pulse.G[0]; len(pulse.G) < ringingTime; level = -level {
			pulse.G = append(pulse.G, slices.Repeat([]float64{level}, max(1, p.steepTime()/2))...)
		}
		return script(pulse)
	}
	const obliqueShare = 0.7
	return append(all,
		fromJudge("a frontal crash that rings on", frontal, false, map[string]string{"time_zero.x": "time_zero"},
			func(p *play) trial.Script { return ringing(p, frontal) }),
		fromJudge("a left crash that rings on", left, true, map[string]string{"time_zero.y": "time_zero"},
			func(p *play) trial.Script { return ringing(p, left) }),
		fromJudge("the bench's crash", frontal, false, series[trial.X], (*play).plainCrash),
		fromJudge("a frontal crash with a rebound", frontal, false, map[string]string{"delta_v.time_of_max_x": edr.FieldTimeOfMax, "delta_v.max_x": edr.FieldMaxDeltaV},
			func(p *play) trial.Script { return script(rebound(p, frontal, 1)) }),
		fromJudge("a left crash with a rebound", left, true, map[string]string{"delta_v.time_of_max_y": edr.FieldTimeOfMaxY, "delta_v.max_y": edr.FieldMaxDeltaVY},
			func(p *play) trial.Script { return script(rebound(p, left, 1)) }),
		fromJudge("an oblique crash with a rebound", frontal, true, map[string]string{
			"delta_v.x": edr.FieldDeltaV, "delta_v.y": edr.FieldDeltaVY, "delta_v.resultant": edr.FieldResultant, "delta_v.time_of_resultant": edr.FieldTimeOfResultant,
		}, func(p *play) trial.Script { return script(rebound(p, frontal, 1), rebound(p, left, obliqueShare)) }),
	)
}

// clippingTests put a spike beyond the usual sensor's range into a crash. Such a spike may fire a restraint.
func clippingTests() (all []test) {
	const spikeLevel, spikeAt, spikeTime = 70, 20, 4
	for _, d := range []direction{directions()[0], directions()[2]} {
		id := trial.Axes[string]{"acceleration.clipping_x", "acceleration.clipping_y"}[d.axis]
		spiked := func(p *play) trial.Script {
			pulse := rectangle(d, p.strength(), max(p.steepTime(), spikeAt+2*spikeTime))
			copy(pulse.G[spikeAt:], slices.Repeat([]float64{d.sign * spikeLevel}, spikeTime))
			return script(pulse)
		}
		all = append(all, test{
			name: fmt.Sprintf("a %s crash with a spike of %d g", d.name, spikeLevel), clauses: []string{id}, direction: "trigger." + d.name,
			lateral: d.axis == trial.Y, locks: 1,
			actions: func(p *play) []trial.Action {
				if !p.canPlay(spiked(p)) || !p.hasSlotToLock() {
					return p.crash(p.plainCrash())
				}
				return p.crash(spiked(p))
			},
			check: func(o *outcome) {
				name := trial.Axes[string]{fieldClippingX, fieldClippingY}[d.axis]
				flag, match := o.value(o.matches[0].Record, name), o.matches[0]
				switch accurate := o.judgeSays(trial.Axes[string]{edr.FieldDeltaV, edr.FieldDeltaVY}[d.axis]).Result != trial.Fail; {
				case !o.canPlay(spiked(o.play)):
					o.skip(id, fmt.Sprintf("an acceleration signal that carries %d g", spikeLevel))
				case !o.hasSlotToLock():
					o.skip(id, needsSlotToLock)
				case accurate && (flag == nil || *flag == 0):
					o.skip(id, fmt.Sprintf("a sensor that clips below %d g", spikeLevel))
				default:
					// Clipping spoils the fit of time zero, so its whole tolerance counts twice.
					slack := 2*float64(edr.Millis(o.Profile.TimeZeroTolerance)) + o.model.Lag.High
					at := float64(spikeAt - match.Zero)
					o.expect(id, name, "after the spike", flag, edr.Range{Low: at - slack, High: at + spikeTime + slack})
				}
			},
		})
	}
	return all
}
