package ea

import (
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// score gives a point its fitness f = V1 + gamma·V2 + beta·V3. Lower is better.
func (s *Strategy) score(p trial.Point) search.Score {
	at := s.domain.Vector(p)
	v1, v2, v3 := s.v1(at), s.v2(p.End), s.v3(s.clearance(at))
	return search.Score{V1: v1, V2: v2, V3: v3, F: s.total(v1, v2, v3), Sigma: s.sigma}
}

func (s *Strategy) total(v1, v2, v3 float64) float64 {
	// The conversions forbid fused multiply-add, which would decide ties differently on arm64.
	return v1 + float64(s.settings.Gamma*v2) + float64(s.settings.Beta*v3)
}

// window is |T| in milliseconds. Each term of the fitness is a share of it.
func (s *Strategy) window() float64 { return float64(s.domain.Space.Window()) }

// v1 adds up the distances to the nearest failing value on each axis, which may be those of different failures.
func (s *Strategy) v1(at trial.Vector) float64 {
	sum := 0.0
	for i, axis := range s.metric {
		sum += axis.Weigh(s.failing[i].Distance(at[i]))
	}
	return sum / s.window()
}

// v2 is how far t_end lies outside the window.
func (s *Strategy) v2(end int) float64 {
	return float64(max(0, s.domain.Space.From-end, end-s.domain.Space.To)) / s.window()
}

// v3 falls from 1 on a tried point to 0 at a clearance of r windows.
func (s *Strategy) v3(clearance float64) float64 { return max(0, 1-clearance/s.window()/s.settings.R) }

// clearance is the distance to the nearest tried point. It is capped well past the distance at which v3 is 0.
func (s *Strategy) clearance(at trial.Vector) float64 {
	return s.tried.Distance(at[:], s.metric, 0, 2*s.settings.R*s.window())
}
