package boundary

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region/shape"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// zone is one failure region. These are written without the shapes that the search fits.
type zone func(v shape.Vec) bool

// terrain draws landscapes in the default space.
type terrain struct{ *rand.Rand }

const side = 5000.0

func (t terrain) between(lo, hi float64) float64 { return lo + (hi-lo)*t.Float64() }

func (t terrain) logBetween(lo, hi float64) float64 { return lo * math.Pow(hi/lo, t.Float64()) }

func (t terrain) spot() shape.Vec {
	a, b := t.between(-side, 0), t.between(-side, 0)
	return shape.Vec{X: min(a, b), Y: max(a, b)}
}

// patch places a figure given around the origin at about unit size, stretched by up to the aspect ratio.
func (t terrain) patch(size, aspect float64, turned bool, figure func(x, y float64) bool) zone {
	centre, stretch, along := t.spot(), math.Sqrt(t.logBetween(1/aspect, aspect)), shape.Vec{X: 1}
	if turned {
		along = shape.Heading(t.between(0, 2*math.Pi))
	}
	return func(v shape.Vec) bool {
		d := v.Sub(centre)
		return figure(along.Dot(d)/size/stretch, along.Cross(d)/size*stretch)
	}
}

func (t terrain) size() float64 { return t.logBetween(140, 420) }

// band holds the positions where a function is near its value at a random spot.
func (t terrain) band(width float64, level func(v shape.Vec) float64) zone {
	middle := level(t.spot())
	return func(v shape.Vec) bool { return math.Abs(level(v)-middle) <= width/2 }
}

func (t terrain) axisBand(width float64) zone {
	return t.band(width, shape.Axis(t.IntN(3)).Normal().Dot)
}

func disc(x, y float64) bool   { return x*x+y*y <= 1 }
func square(x, y float64) bool { return max(math.Abs(x), math.Abs(y)) <= 1 }

func both(a, b zone) zone { return func(v shape.Vec) bool { return a(v) && b(v) } }

// kind is a sort of landscape: from fewest to most zones, each of a share of the space from least up.
type kind struct {
	name         string
	fewest, most int
	least        float64
	zone         func(t terrain) zone
}

func plainZone(t terrain) zone {
	switch t.IntN(4) {
	case 0:
		return t.patch(t.size(), 6, false, square)
	case 1:
		return t.patch(t.size(), 5, false, disc)
	}
	return t.axisBand(t.logBetween(15, 250))
}

func kinds() []kind {
	usual := func(name string, zone func(t terrain) zone) kind { return kind{name, 1, 3, 0.005, zone} }
	single := []kind{
		usual("plain", plainZone),
		usual("slanted_band", func(t terrain) zone {
			normal := shape.Sum.Normal()
			if t.IntN(2) == 0 {
				normal = shape.Heading(t.between(0, math.Pi))
			}
			return t.band(t.logBetween(30, 200), normal.Dot)
		}),
		usual("cut_band", func(t terrain) zone {
			return both(t.axisBand(t.logBetween(60, 600)), t.axisBand(t.logBetween(400, 2500)))
		}),
		usual("tilted_ellipse", func(t terrain) zone { return t.patch(t.size(), 12, true, disc) }),
		usual("tilted_box", func(t terrain) zone { return t.patch(t.size(), 6, true, square) }),
		usual("cut_ellipse", func(t terrain) zone {
			return both(t.patch(1.5*t.size(), 3, false, disc), t.axisBand(t.logBetween(200, 1500)))
		}),
		usual("triangle", func(t terrain) zone {
			return t.patch(1.4*t.size(), 3, t.IntN(2) == 0, func(x, y float64) bool { return x >= -1 && y >= -1 && x+y <= 0 })
		}),
		usual("l_shape", func(t terrain) zone {
			arm, flipX, flipY := t.between(-0.5, 0.1), float64(2*t.IntN(2)-1), float64(2*t.IntN(2)-1)
			return t.patch(1.3*t.size(), 2, false, func(x, y float64) bool { return square(x, y) && min(x*flipX, y*flipY) <= arm })
		}),
		usual("ring", func(t terrain) zone {
			hole := t.between(0.4, 0.8)
			return t.patch(1.6*t.size(), 1.5, false, func(x, y float64) bool { return disc(x, y) && !disc(x/hole, y/hole) })
		}),
		usual("blob", func(t terrain) zone {
			lobes, depth := float64(2+t.IntN(3)), t.between(0.15, 0.35)
			return t.patch(t.size(), 2, true, func(x, y float64) bool {
				return max(math.Abs(x), math.Abs(y)) < 2 && math.Hypot(x, y) <= 1+depth*math.Sin(lobes*math.Atan2(y, x))
			})
		}),
		usual("curve", func(t terrain) zone {
			height, period, from := t.between(100, 400), t.between(2500, 8000), t.between(-side, 0)
			return t.band(t.logBetween(60, 250), []func(v shape.Vec) float64{
				func(v shape.Vec) float64 { return v.Y - height*math.Sin(2*math.Pi*(v.X-from)/period) },
				func(v shape.Vec) float64 { return v.Y - (v.X-from)*(v.X-from)/period },
				func(v shape.Vec) float64 { return math.Sqrt(math.Abs(v.Y * (v.Y - v.X))) },
			}[t.IntN(3)])
		}),
	}
	mixed := usual("mixed", func(t terrain) zone { return single[1+t.IntN(len(single)-1)].zone(t) })
	return append(single, mixed,
		kind{"stripes", 1, 1, 0.005, func(t terrain) zone {
			normal, period, phase := shape.Axis(t.IntN(3)).Normal(), t.logBetween(200, 1500), t.between(side, 2*side)
			width := period * t.between(0.04, 0.2)
			return func(v shape.Vec) bool { return math.Mod(normal.Dot(v)+phase, period) <= width }
		}},
		kind{"thin", 1, 3, 0.003, func(t terrain) zone { return t.axisBand(t.logBetween(15, 60)) }},
		kind{"many", 5, 8, 0.005, plainZone},
		kind{"tiny", 1, 3, 0.001, func(t terrain) zone { return t.patch(t.logBetween(60, 120), 3, false, square) }},
	)
}

// landscape is a set of zones, with random points to measure a map on.
type landscape struct {
	zones  []zone
	probes []trial.Point
}

func (k kind) landscape(seed uint64) landscape {
	const probes, largest = 8000, 0.25
	t := terrain{rand.New(rand.NewPCG(seed, 1))}
	var l landscape
	for len(l.probes) < probes {
		if p := t.spot().Point(); p.Duration() > 0 {
			l.probes = append(l.probes, p)
		}
	}
	for wanted := k.fewest + t.IntN(k.most-k.fewest+1); len(l.zones) < wanted; {
		z, share := k.zone(t), 0.0
		for _, p := range l.probes {
			if z(shape.At(p)) {
				share += 1.0 / probes
			}
		}
		if share >= k.least && share <= largest {
			l.zones = append(l.zones, z)
		}
	}
	return l
}

func (l landscape) fails(p trial.Point) bool {
	for _, z := range l.zones {
		if z(shape.At(p)) {
			return true
		}
	}
	return false
}

// grade is how well a search did. Recall is averaged over the zones, so that small ones count as much as large.
type grade struct{ found, precision, recall, f1 float64 }

func (l landscape) grade(s *planar, failures []shape.Vec) grade {
	var g grade
	chances := s.Predict(l.probes)
	said := 0.0
	for i, p := range l.probes {
		if chances[i] >= 0.5 {
			if said++; l.fails(p) {
				g.precision++
			}
		}
	}
	g.precision /= max(said, 1)
	for _, z := range l.zones {
		var inside, recalled float64
		for i, p := range l.probes {
			if z(shape.At(p)) {
				if inside++; chances[i] >= 0.5 {
					recalled++
				}
			}
		}
		g.recall += recalled / inside / float64(len(l.zones))
		if slices.ContainsFunc(failures, z) {
			g.found += 1 / float64(len(l.zones))
		}
	}
	g.f1 = 2 * g.precision * g.recall / max(g.precision+g.recall, 1e-9)
	return g
}

// noise is how a rig's verdicts differ from the landscape.
type noise struct {
	// flaky is the chance that a test inside a zone passes, and stray the chance that any test fails.
	flaky, stray float64
	// jitter moves each time by up to so many milliseconds either way.
	jitter float64
}

// hits reports whether a zone makes one run of a test fail.
func (l landscape) hits(p trial.Point, n noise, rng *rand.Rand) (at shape.Vec, hit bool) {
	at = shape.At(p).Add(shape.Vec{X: 2*rng.Float64() - 1, Y: 2*rng.Float64() - 1}.Scale(n.jitter))
	return at, slices.ContainsFunc(l.zones, func(z zone) bool { return z(at) }) && rng.Float64() >= n.flaky
}

// search runs a campaign on some rigs at once.
func (l landscape) search(seed uint64, budget, rigs int, n noise) (*planar, grade) {
	s, rng := newPlanar(trial.DefaultSpace(), seed, 1), rand.New(rand.NewPCG(seed, 2))
	var failures []shape.Vec
	fails := func(p trial.Point) bool {
		at, hit := l.hits(p, n, rng)
		if hit {
			failures = append(failures, at)
		}
		return hit || rng.Float64() < n.stray
	}
	if rigs == 1 {
		play(s, budget, fails)
	} else {
		playOnRigs(s, budget, rigs, fails)
	}
	return s, l.grade(s, failures)
}

// playOnRigs asks for one test at a time while the other rigs' tests are pending.
func playOnRigs(s search.Strategy, budget, rigs int, fails func(trial.Point) bool) {
	var pending []trial.Point
	for told := 0; told < budget; told++ {
		for len(pending) < min(rigs, budget-told) {
			pending = append(pending, s.Ask(1, pending).Tests[0].Point)
		}
		s.Tell(search.Cycle{
			Number: told + 1, Batch: search.Batch{Tests: []search.Proposal{{Point: pending[0]}}},
			Outcomes: []trial.Outcome{outcome(pending[0], fails(pending[0]))},
		})
		pending = pending[1:]
	}
}
