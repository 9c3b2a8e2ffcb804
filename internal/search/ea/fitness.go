package ea

import (
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/archive"
	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// fitness scores tuples by f = V1 + gamma·V2 + beta·V3. Lower is better.
type fitness struct {
	space          trial.Space
	metric         spatial.Metric
	gamma, beta, r float64
	archive        *archive.Archive
	// starts and ends hold the times of the failures.
	starts, ends times
}

func (f *fitness) addFailure(p trial.Point) {
	f.starts.add(p.Start)
	f.ends.add(p.End)
}

// relative turns milliseconds into a share of the window.
func (f *fitness) relative(ms float64) float64 { return ms / float64(f.space.Window()) }

// v1 is the distance to the nearest failing t_start and the nearest failing t_end, which may be
// those of different failures.
func (f *fitness) v1(p trial.Point) float64 {
	return f.relative(f.metric.Weigh(f.starts.distance(p.Start), f.ends.distance(p.End)))
}

// v2 is how far t_end lies outside the window.
func (f *fitness) v2(p trial.Point) float64 {
	return f.relative(float64(max(0, f.space.From-p.End, p.End-f.space.To)))
}

// v3 falls from 1 on a tried tuple to 0 at a clearance of r windows.
func (f *fitness) v3(clearance float64) float64 { return max(0, 1-f.relative(clearance)/f.r) }

// clearance is the distance to the nearest tried tuple in milliseconds.
func (f *fitness) clearance(p trial.Point) float64 {
	return f.archive.Tried.Nearest(p, f.metric).Distance
}

func (f *fitness) total(v1, v2, v3 float64) float64 {
	// The conversions forbid fused multiply-add, which would decide ties differently on arm64.
	return v1 + float64(f.gamma*v2) + float64(f.beta*v3)
}

func (f *fitness) score(p trial.Point) search.Score {
	v1, v2, v3 := f.v1(p), f.v2(p), f.v3(f.clearance(p))
	return search.Score{V1: v1, V2: v2, V3: v3, F: f.total(v1, v2, v3)}
}

// times is a sorted set of milliseconds.
type times []int32

func (t *times) add(ms int) {
	if i, found := slices.BinarySearch(*t, int32(ms)); !found {
		*t = slices.Insert(*t, i, int32(ms))
	}
}

// distance is the distance to the nearest member, or 0 if there is none.
func (t times) distance(ms int) int {
	switch i, _ := slices.BinarySearch(t, int32(ms)); {
	case len(t) == 0:
		return 0
	case i == 0:
		return int(t[0]) - ms
	case i == len(t):
		return ms - int(t[i-1])
	default:
		return min(int(t[i])-ms, ms-int(t[i-1]))
	}
}
