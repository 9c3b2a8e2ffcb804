package benchmark

import (
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// The map is judged on this many tuples of the whole space, and this many of each region.
const (
	spaceProbes  = 20_000
	regionProbes = 1000
)

// Region is a part of the space in which every test fails.
type Region struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
}

type interval struct{ low, high int }

func (i interval) holds(ms int) bool { return i.low <= ms && ms <= i.high }

type shape struct {
	Region
	start, end, duration interval
}

func (s shape) holds(p trial.Point) bool {
	return s.start.holds(p.Start) && s.end.holds(p.End) && s.duration.holds(p.Duration())
}

// defects returns the failure regions of the simulated ECU's default defects.
func defects() []shape {
	free := interval{-4 * trial.MaxSpan, 4 * trial.MaxSpan}
	return []shape{
		{Region{"dead time", "t_end from -88 to -21 ms"}, free, interval{-88, -21}, free},
		{Region{"window", "t_start from -4150 to -3850 ms, t_end from -380 to -220 ms"}, interval{-4150, -3850}, interval{-380, -220}, free},
		{Region{"incomplete write", "t_start from -2300 to -2000 ms, at most 600 ms long"}, interval{-2300, -2000}, free, interval{1, 600}},
	}
}

// probes spreads regionProbes tuples evenly over the shape's part of the space, or takes all if it has fewer.
func (s shape) probes(space trial.Space) []trial.Point {
	type column struct {
		first trial.Point
		count int
	}
	var (
		columns []column
		total   int64
	)
	for start := max(s.start.low, space.Low()); start <= min(s.start.high, space.High()); start++ {
		first := max(s.end.low, start+max(s.duration.low, space.MinDuration))
		if last := min(s.end.high, start+s.duration.high, space.High()); first <= last {
			columns = append(columns, column{trial.Point{Start: start, End: first}, last - first + 1})
			total += int64(last - first + 1)
		}
	}
	// One random tuple from each equal share, since a fixed stride could fall in step with the columns.
	generator, count := sample.Generator(0, 0), min(total, regionProbes)
	probes, passed := make([]trial.Point, count), int64(0)
	for i := range count {
		from, to := i*total/count, (i+1)*total/count
		index := from + generator.Int64N(to-from)
		for index >= passed+int64(columns[0].count) {
			passed, columns = passed+int64(columns[0].count), columns[1:]
		}
		probes[i] = trial.Point{Start: columns[0].first.Start, End: columns[0].first.End + int(index-passed)}
	}
	return probes
}

// landscape holds the regions that reach into a space, and the tuples on which maps of it are judged.
type landscape struct {
	shapes     []shape
	inShape    [][]trial.Point
	everywhere []trial.Point
}

func newLandscape(space trial.Space) landscape {
	var l landscape
	for _, s := range defects() {
		if probes := s.probes(space); len(probes) > 0 {
			l.shapes, l.inShape = append(l.shapes, s), append(l.inShape, probes)
		}
	}
	// No run is likely to use this seed, so the probes differ from the tested tuples.
	halton := sample.NewHalton(trial.Domain{Space: space}, 1<<63)
	for range spaceProbes {
		l.everywhere = append(l.everywhere, halton.Next())
	}
	return l
}

func (l landscape) fails(p trial.Point) bool {
	return slices.ContainsFunc(l.shapes, func(s shape) bool { return s.holds(p) })
}

// MapQuality compares the area that a strategy predicts to fail with the truth.
type MapQuality struct {
	// Precision is the share of the predicted area that fails.
	Precision float64 `json:"precision"`
	// Recall is the share of a region that is predicted, averaged over the regions.
	Recall float64 `json:"recall"`
	F1     float64 `json:"f1"`
}

func (l landscape) judgeMap(strategy search.Strategy) MapQuality {
	var quality MapQuality
	predicted := predictedToFail(strategy, l.everywhere)
	quality.Precision = ratio(count(predicted, l.fails), len(predicted))
	for _, probes := range l.inShape {
		quality.Recall += ratio(len(predictedToFail(strategy, probes)), len(probes)) / float64(len(l.inShape))
	}
	if sum := quality.Precision + quality.Recall; sum > 0 {
		quality.F1 = 2 * quality.Precision * quality.Recall / sum
	}
	return quality
}

func predictedToFail(strategy search.Strategy, points []trial.Point) []trial.Point {
	var failing []trial.Point
	for i, probability := range strategy.Predict(points) {
		if probability >= 0.5 {
			failing = append(failing, points[i])
		}
	}
	return failing
}
