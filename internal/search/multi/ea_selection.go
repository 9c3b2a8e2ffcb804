package multi

import (
	"math"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
)

// relative turns milliseconds into a share of the window.
func (s *EA) relative(ms float64) float64 { return ms / float64(s.ledger.domain.Space.Window()) }

// v1 adds up the distances to the nearest failing value on each axis, which may be those of different failures.
func (s *EA) v1(at cube.Vector) float64 {
	sum := 0.0
	for axis := range s.metric.dimensions {
		sum += s.metric.along(axis, s.failing[axis].distance(at[axis]))
	}
	return s.relative(sum)
}

// v2 is how far t_end lies outside the window.
func (s *EA) v2(at cube.Vector) float64 {
	space := s.ledger.domain.Space
	return s.relative(max(0, float64(space.From)-at[1], at[1]-float64(space.To)))
}

// v3 falls from 1 on a tried point to 0 at a clearance of r windows.
func (s *EA) v3(clearance float64) float64 { return max(0, 1-s.relative(clearance)/s.settings.R) }

// clearance is the distance to the nearest tried point, or any distance at which v3 is 0.
func (s *EA) clearance(at cube.Vector) float64 {
	q := query{metric: s.metric, at: at, distance: 2 * s.settings.R * float64(s.ledger.domain.Space.Window())}
	q.search(&s.neighbours.tried)
	return q.distance
}

func (s *EA) total(v1, v2, v3 float64) float64 {
	// The conversions forbid fused multiply-add, which would decide ties differently on arm64.
	return v1 + float64(s.settings.Gamma*v2) + float64(s.settings.Beta*v3)
}

// failureScore never changes, since every failure has V1 = 0 and V3 = 1.
func (s *EA) failureScore(at cube.Vector) float64 { return s.total(0, s.v2(at), 1) }

func (s *EA) score(at cube.Vector) search.Score {
	v1, v2, v3 := s.v1(at), s.v2(at), s.v3(s.clearance(at))
	return search.Score{V1: v1, V2: v2, V3: v3, F: s.total(v1, v2, v3), Sigma: s.step.Sigma()}
}

// room is the distance, by w_explore, to the nearest point that was tried or chosen. It may stop
// short at any distance below enough.
func (s *EA) room(at cube.Vector, chosen []cube.Vector, enough float64) float64 {
	q := query{metric: s.spread, at: at, distance: math.Inf(1), enough: enough}
	for i := range chosen {
		q.distance = min(q.distance, s.spread.distance(&at, &chosen[i]))
	}
	q.search(&s.neighbours.tried)
	return q.distance
}

// exploit fills slots by lowest f, each against the archive and the tests chosen before it. More room settles a tie.
func (s *EA) exploit(slots int, points []cube.Vector) []cube.Vector {
	type candidate struct {
		at                cube.Vector
		v1, v2, clearance float64
	}
	pool := make([]candidate, len(points))
	for i, at := range points {
		pool[i] = candidate{at, s.v1(at), s.v2(at), s.clearance(at)}
	}
	var chosen []cube.Vector
	for len(chosen) < slots && len(pool) > 0 {
		best, lowest := pool[0].at, math.Inf(1)
		for _, c := range pool {
			if f := s.total(c.v1, c.v2, s.v3(c.clearance)); f < lowest || f == lowest && s.room(c.at, chosen, 0) > s.room(best, chosen, 0) {
				best, lowest = c.at, f
			}
		}
		chosen, pool = append(chosen, best), slices.DeleteFunc(pool, func(c candidate) bool { return c.at == best })
		for i := range pool {
			pool[i].clearance = min(pool[i].clearance, s.metric.distance(&pool[i].at, &best))
		}
	}
	return chosen
}

// explore fills slots with the furthest of explore_pool fresh points, less the penalty gamma·V2.
func (s *EA) explore(chosen []cube.Vector, slots int, halton *halton) []cube.Vector {
	// room is an upper bound, so a point that is out of the running is not measured again.
	type candidate struct {
		at            cube.Vector
		penalty, room float64
	}
	if slots == 0 {
		return chosen
	}
	var pool []candidate
	for range s.settings.ExplorePool {
		if at := halton.next(); s.ledger.open(at, chosen) {
			pool = append(pool, candidate{at, s.total(0, s.v2(at), 0) * float64(s.ledger.domain.Space.Window()), math.Inf(1)})
		}
	}
	for ; slots > 0 && len(pool) > 0; slots-- {
		best, highest := pool[0].at, math.Inf(-1)
		for i := range pool {
			if c := &pool[i]; c.room-c.penalty > highest {
				if c.room = s.room(c.at, chosen, highest+c.penalty); c.room-c.penalty > highest {
					best, highest = c.at, c.room-c.penalty
				}
			}
		}
		chosen, pool = append(chosen, best), slices.DeleteFunc(pool, func(c candidate) bool { return c.at == best })
	}
	return chosen
}
