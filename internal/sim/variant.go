package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"edrbench/internal/edr"
)

const (
	// defaultWriteTime is that of the reference bench file.
	defaultWriteTime = 150 * time.Millisecond
	denseInterval    = 10 * time.Millisecond
	// filteredShare is the least share of a crash's delta-V that a filter and an offset removal leave in the trigger window.
	filteredShare = 0.95
)

// Resolve returns the behaviour of the ECU with these settings, with every field filled in that applies to it.
func (s Settings) Resolve(rules edr.Rules) Behaviour {
	b, base := s.Behaviour, ideal(rules)
	if s.Variant != 0 {
		base = draw(s.Variant, rules.Profile)
		if b.WriteTime == defaultWriteTime {
			b.WriteTime = base.WriteTime
		}
	}
	if b.FilterHz > 0 && base.Filter == NoFilter {
		base.Filter = SecondOrder
	}
	b.fillFrom(base)
	if b.Algorithm == edr.WakeUp {
		b.TimeZero, b.EndHold = "", 0
	} else {
		b.WakeLevel, b.WakeDeltaV, b.ResetTime = 0, 0, 0
	}
	if b.Filter == NoFilter {
		b.FilterHz = 0
	}
	b.FreezeOffset = b.FreezeOffset && b.OffsetTime > 0
	b.TriggerAt = cmp.Or(b.TriggerAt, b.share()*rules.Recording.DeltaV)
	return b
}

// share is the part of a regulation's level at which the ECU must act, so that it never misses that level.
func (b Behaviour) share() float64 {
	if b.Filter != NoFilter || b.OffsetTime > 0 {
		return filteredShare
	}
	return 1
}

func (b *Behaviour) fillFrom(base Behaviour) {
	b.Algorithm = cmp.Or(b.Algorithm, base.Algorithm)
	b.TimeZero = cmp.Or(b.TimeZero, base.TimeZero)
	b.EndHold = cmp.Or(b.EndHold, base.EndHold)
	b.WakeLevel = cmp.Or(b.WakeLevel, base.WakeLevel)
	b.WakeDeltaV = cmp.Or(b.WakeDeltaV, base.WakeDeltaV)
	b.ResetTime = cmp.Or(b.ResetTime, base.ResetTime)
	b.TriggerAt = cmp.Or(b.TriggerAt, base.TriggerAt)
	b.SensorRange = cmp.Or(b.SensorRange, 50)
	b.Gain = cmp.Or(b.Gain, base.Gain)
	b.Filter = cmp.Or(b.Filter, base.Filter)
	b.FilterHz = cmp.Or(b.FilterHz, base.FilterHz)
	b.OffsetTime = cmp.Or(b.OffsetTime, base.OffsetTime)
	b.FreezeOffset = b.FreezeOffset || base.FreezeOffset
	b.DriftPPM = cmp.Or(b.DriftPPM, base.DriftPPM)
	b.Latency = cmp.Or(b.Latency, base.Latency)
	b.Sampler = cmp.Or(b.Sampler, base.Sampler)
	b.AfterEnd = cmp.Or(b.AfterEnd, base.AfterEnd)
	b.RecordTrivial = b.RecordTrivial || base.RecordTrivial
	b.WhileWriting = cmp.Or(b.WhileWriting, base.WhileWriting)
	b.Readout = cmp.Or(b.Readout, Direct)
	b.Mute = b.Mute || base.Mute
}

// ideal is the ECU that the profile and ecu.algorithm describe.
func ideal(rules edr.Rules) Behaviour {
	given := rules.Algorithm
	return Behaviour{
		Algorithm: cmp.Or(given.Kind, edr.Continuous), TimeZero: cmp.Or(given.TimeZero, rules.TimeZero),
		WakeLevel: cmp.Or(given.WakeLevel, 2), ResetTime: cmp.Or(given.ResetTime, 100*time.Millisecond),
		Gain: 1, Filter: NoFilter, FilterHz: 100, Sampler: FreeRunning, AfterEnd: FillValues, WhileWriting: PartialRecord,
	}
}

// draw makes up a lawful ECU. Stored campaigns name theirs by the seed, so add any new draw at the end.
func draw(seed uint64, profile *edr.Profile) Behaviour {
	random := rand.New(rand.NewPCG(seed, 0xED2))
	between := func(low, high float64) float64 { return math.Round(100*(low+(high-low)*random.Float64())) / 100 }
	millis := func(low, high float64) time.Duration { return time.Duration(between(low, high)) * time.Millisecond }
	b := Behaviour{
		Algorithm:     anyOf(random, edr.Continuous, edr.WakeUp),
		TimeZero:      anyOf(random, edr.WindowStart, edr.ThresholdReached),
		EndHold:       anyOf(random, 0, millis(10, 300)),
		WakeLevel:     between(1.5, 3.5),
		WakeDeltaV:    anyOf(random, 0, between(0.05, 0.6)),
		ResetTime:     millis(20, 300),
		TriggerAt:     between(0.92*profile.Recording.DeltaV, filteredShare*profile.Recording.DeltaV),
		Gain:          between(0.95, 1.05),
		Filter:        anyOf(random, NoFilter, FirstOrder, SecondOrder, MovingAverage),
		FilterHz:      math.Round(40 * math.Pow(10, random.Float64())),
		OffsetTime:    anyOf(random, 0, millis(5000, 60_000).Round(time.Second)),
		FreezeOffset:  anyOf(random, false, true),
		DriftPPM:      math.Round(between(-200, 200)),
		Latency:       millis(0, 80),
		Sampler:       anyOf(random, FreeRunning, Dense),
		AfterEnd:      anyOf(random, FillValues, MeasuredValues),
		RecordTrivial: anyOf(random, false, false, false, true),
		WriteTime:     anyOf(random, millis(20, 500), millis(500, 3000)),
		WhileWriting:  anyOf(random, PartialRecord, ResponsePending, Refuse),
		Mute:          anyOf(random, false, false, false, true),
	}
	// The sampler's interval, the latency and the drift together must not make a sample older than the profile allows.
	const forDrift = 20 * time.Millisecond
	room := profile.PreCrash.Early - forDrift
	if room < profile.PreCrash.Interval {
		b.Sampler = Dense
	}
	b.Latency = max(min(b.Latency, room-b.samplingInterval(profile.PreCrash)), 0)
	return b
}

func anyOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func (b Behaviour) samplingInterval(rules edr.PreCrashRules) time.Duration {
	if b.Sampler == Dense {
		return min(denseInterval, rules.Interval)
	}
	return rules.Interval
}
