package offline

import (
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// floor, in g, is the least acceleration that is taken for motion, and not for noise.
const floor = 0.25

// crash is a stretch of motion that reached the recording level. Its times are the log's.
type crash struct {
	// reached is when it did so, and end when the motion ended. upset is when the tester may first have cost it its record.
	reached, end, upset float64
	// recording is nil until the motion and what a record may show of it are over. It has no snapshots.
	recording *trial.Recording
	origin    float64
	time      time.Time
	shape     shape
	// seen has, for each of the Recording's signals, the time in it from which the log has the signal.
	seen []float64
	// gap is set if frames of the acceleration are missing.
	gap bool
}

// trigger follows the change of speed within the recording level's window, frame by frame.
type trigger struct {
	window []speed
	first  int
}

type speed struct{ at, x, y float64 }

// add integrates the accelerations that were held until a time. It returns the greater of the axes' changes.
func (t *trigger) add(at, gx, gy, window float64) float64 {
	next := speed{at: at}
	if n := len(t.window); n > 0 {
		last := &t.window[n-1]
		if at == last.at {
			return 0
		}
		next.x, next.y = last.x+gx*(at-last.at)*edr.SpeedPerG, last.y+gy*(at-last.at)*edr.SpeedPerG
	}
	if t.first > len(t.window)/2 {
		t.window, t.first = slices.Delete(t.window, 0, t.first), 0
	}
	t.window = append(t.window, next)
	for t.window[t.first].at < at-window && t.first < len(t.window)-2 {
		t.first++
	}
	return max(math.Abs(next.x-t.window[t.first].x), math.Abs(next.y-t.window[t.first].y))
}

// followMotion is called for every frame of the bench, since the acceleration's own may stop.
func (l *Log) followMotion(s *source, at float64, frame *can.Frame) {
	x, y, rules := &l.axes[trial.X], &l.axes[trial.Y], l.Judge.Rules.Profile
	gx, gy := x.last(), y.last()
	silence := at - x.seen - float64(x.Cycle)
	if (gx != 0 || gy != 0) && silence > float64(edr.Millis(l.Stimulus.MaxLateness)) {
		// The last value, held through the silence, would add up to a crash that never was.
		if max(math.Abs(gx), math.Abs(gy)) > floor {
			l.gaps = append(l.gaps, x.seen)
		}
		stop := x.seen + float64(x.Cycle)
		x.Add(stop, 0)
		if gx, gy = 0, 0; y.signal != nil {
			y.Add(stop, 0)
		}
	}
	var open *crash
	if n := len(l.crashes); n > 0 && l.crashes[n-1].recording == nil {
		// A second crash this near shows in the record of the first, so both stay in one Recording.
		if open = l.crashes[n-1]; at > min(open.end+float64(edr.Millis(rules.Crash.MaxSpan+rules.Recording.Window)), open.reached+longestCrash) {
			l.cut(open)
			open = nil
		}
	}
	if s != l.moved || !s.message.Carries(frame, x.signal) {
		return
	}
	l.Accelerations++
	x.add(at, x.read(frame))
	if y.signal != nil && s.message.Carries(frame, y.signal) {
		y.add(at, y.read(frame))
	}
	if silence > float64(2*edr.Millis(l.Stimulus.TimingTolerance)+1) && max(math.Abs(x.last()-gx), math.Abs(y.last()-gy)) > floor && (gx != 0 || gy != 0) {
		l.gaps = append(l.gaps, at)
	}
	if l.trigger.add(at, gx, gy, float64(edr.Millis(rules.Recording.Window))) < rules.Recording.DeltaV {
		return
	}
	if open == nil {
		// Crashes with no reading between them share the readings after the last.
		if len(l.later) > 0 || len(l.crashes) > l.Layout.SlotCount() {
			l.closeGroup()
		}
		open = &crash{reached: at, end: at, upset: math.Inf(1)}
		l.crashes = append(l.crashes, open)
	}
	if max(math.Abs(gx), math.Abs(gy)) > floor {
		open.end = at
	}
}

// cut gives a crash its Recording, with the origin at its onset.
func (l *Log) cut(c *crash) {
	rules := l.Judge.Rules
	window := float64(edr.Millis(rules.Recording.Window))
	from := max(c.reached-l.memory(), min(l.lastCrashEnd+window, c.reached-window), l.axes[trial.X].Times[0]-1)
	to := min(l.now, c.end+float64(edr.Millis(rules.Crash.MaxSpan)))
	// The samples are whole milliseconds from a frame, so that each holds one frame's value.
	span := trial.Span{Start: int(math.Floor(from - c.reached)), End: int(math.Ceil(to-c.reached)) + 1}
	var g trial.Axes[[]float64]
	for axis := range g {
		signal := l.axes[axis].part(from, to, c.reached)
		g[axis] = edr.Means(&signal, span)
	}
	c.shape = shapeOf(g, -span.Start, int(window), l.Stimulus.Pulse)
	c.origin = c.reached + float64(span.Start+c.shape.onset)
	c.time = l.epoch.Add(time.Duration(c.origin * float64(time.Millisecond))).Round(time.Microsecond)
	c.recording = &trial.Recording{
		Point: c.shape.point, Played: trial.Span{Start: -c.shape.onset, End: len(g[trial.X]) - c.shape.onset},
		Uncertainty: edr.Millis(l.Stimulus.TimingTolerance), Stimulated: true,
	}
	for axis := range g {
		c.recording.Acceleration[axis] = l.axes[axis].part(from, to, c.origin)
	}
	// A pre-crash window ends at time zero, which may be at the start of a long trivial event.
	signalsFrom := c.origin - float64(edr.Millis(rules.PreCrash.Window+2*rules.PreCrash.Early)+c.shape.onset-c.shape.first)
	for _, t := range l.elements {
		seen := t.since
		if t.seen < c.origin-float64(2*t.Cycle) {
			seen = l.now
		}
		c.recording.Signals, c.seen = append(c.recording.Signals, t.part(signalsFrom, l.now, c.origin)), append(c.seen, seen-c.origin)
	}
	c.gap = slices.ContainsFunc(l.gaps, func(at float64) bool { return at >= from })
	l.lastCrashEnd = c.end
}

// part copies the values in force from one time to another, with their times counted from an origin.
func (t *track) part(from, to, origin float64) trial.Signal {
	part := t.Signal
	if len(t.Times) == 0 {
		return part
	}
	first, last := t.IndexAt(from), t.IndexAt(to)+1
	part.Times, part.Values = make([]float64, last-first), slices.Clone(t.Values[first:last])
	for i := range part.Times {
		part.Times[i] = math.Round((max(t.Times[first+i], from)-origin)*1000) / 1000
	}
	return part
}
