package multi

import (
	"math"
	"slices"

	"edrbench/internal/search/cube"
	"edrbench/internal/trial"
)

// metric is (1-w)·|Δt_start| + w·|Δt_end| in milliseconds, plus half the window for each further
// parameter's whole range or other category.
type metric struct {
	weights cube.Vector
	// caps bounds a difference: at 1 for a nominal axis, whose categories are all equally far apart.
	caps       cube.Vector
	dimensions int
}

func newMetric(domain cube.Domain, w float64) *metric {
	m := &metric{weights: cube.Vector{1 - w, w}, dimensions: domain.Dimensions()}
	for i := range m.caps {
		m.caps[i] = math.Inf(1)
	}
	half := float64(domain.Space.Window()) / 2
	for i, p := range domain.Parameters {
		if m.weights[2+i] = half / (p.Max - p.Min); p.Nominal {
			m.weights[2+i], m.caps[2+i] = half, 1
		}
	}
	return m
}

// along weighs a difference, not negative, on one axis.
func (m *metric) along(axis int, difference float64) float64 {
	if difference > m.caps[axis] {
		difference = m.caps[axis]
	}
	// The conversion forbids fused multiply-add, which would decide ties differently on arm64.
	return float64(m.weights[axis] * difference)
}

func (m *metric) distance(a, b *cube.Vector) float64 {
	sum := 0.0
	for i := range m.dimensions {
		sum += m.along(i, math.Abs(a[i]-b[i]))
	}
	return sum
}

// tree is a k-d tree of distinct points. Unlike gonum's it removes points, serves several metrics
// and stays shallow whatever the order of insertion. The zero value is empty.
type tree struct {
	lo, hi       cube.Vector
	points       []cube.Vector
	axis         int
	cut          float64
	below, above *tree
}

func (t *tree) child(at *cube.Vector) *tree {
	if at[t.axis] < t.cut {
		return t.below
	}
	return t.above
}

func (t *tree) add(at cube.Vector, m *metric) {
	const leafSize = 32
	if t.below == nil && len(t.points) == 0 {
		t.lo, t.hi = at, at
	}
	for i := range m.dimensions {
		if at[i] < t.lo[i] {
			t.lo[i] = at[i]
		} else if at[i] > t.hi[i] {
			t.hi[i] = at[i]
		}
	}
	if t.below != nil {
		t.child(&at).add(at, m)
	} else if t.points = append(t.points, at); len(t.points) > leafSize {
		t.split(m)
	}
}

// split cuts the widest axis.
func (t *tree) split(m *metric) {
	for i := range m.dimensions {
		if m.along(i, t.hi[i]-t.lo[i]) > m.along(t.axis, t.hi[t.axis]-t.lo[t.axis]) {
			t.axis = i
		}
	}
	lo, hi := t.lo[t.axis], t.hi[t.axis]
	// The cut is the roundest binary number in the range, so that points which arrive in order do
	// not grow one long branch.
	_, exponent := math.Frexp(max(-lo, hi))
	t.cut = lo
	for unit := math.Ldexp(1, exponent); t.cut <= lo; unit /= 2 {
		t.cut = math.Floor(hi/unit) * unit
	}
	t.below, t.above = &tree{}, &tree{}
	for _, at := range t.points {
		t.child(&at).add(at, m)
	}
	t.points = nil
}

func (t *tree) remove(at cube.Vector) {
	for t.below != nil {
		t = t.child(&at)
	}
	t.points = slices.DeleteFunc(t.points, func(other cube.Vector) bool { return other == at })
}

// query is the search for the point nearest to at. It looks no further than distance, and ends
// early once that is below enough.
type query struct {
	metric           *metric
	at, nearest      cube.Vector
	distance, enough float64
}

func (q *query) search(t *tree) {
	bound := 0.0
	for i := range q.metric.dimensions {
		if q.at[i] < t.lo[i] {
			bound += q.metric.along(i, t.lo[i]-q.at[i])
		} else if q.at[i] > t.hi[i] {
			bound += q.metric.along(i, q.at[i]-t.hi[i])
		}
	}
	if bound >= q.distance || q.distance < q.enough {
		return
	}
	for i := range t.points {
		if distance := q.metric.distance(&q.at, &t.points[i]); distance < q.distance {
			q.nearest, q.distance = t.points[i], distance
		}
	}
	if t.below != nil {
		near, far := t.below, t.above
		if q.at[t.axis] >= t.cut {
			near, far = far, near
		}
		q.search(near)
		q.search(far)
	}
}

func (t *tree) nearest(at cube.Vector, m *metric) (cube.Vector, float64) {
	q := query{metric: m, at: at, distance: math.Inf(1)}
	q.search(t)
	return q.nearest, q.distance
}

// neighbours finds the nearest tried point or pass.
type neighbours struct {
	even          *metric
	tried, passed tree
}

func newNeighbours(domain cube.Domain) *neighbours { return &neighbours{even: newMetric(domain, 0.5)} }

func (n *neighbours) learn(changes []change) {
	for _, c := range changes {
		if c.fresh {
			n.tried.add(c.At, n.even)
		}
		if c.before == trial.Pass {
			n.passed.remove(c.At)
		}
		if c.after == trial.Pass {
			n.passed.add(c.At, n.even)
		}
	}
}

// values is the sorted set of the values seen on one axis.
type values []float64

func (v *values) add(value float64) {
	if i, found := slices.BinarySearch(*v, value); !found {
		*v = slices.Insert(*v, i, value)
	}
}

// distance is the distance to the nearest member, or 0 if there is none.
func (v values) distance(value float64) float64 {
	switch i, _ := slices.BinarySearch(v, value); {
	case len(v) == 0:
		return 0
	case i == 0:
		return v[0] - value
	case i == len(v):
		return value - v[i-1]
	default:
		return min(v[i]-value, value-v[i-1])
	}
}
