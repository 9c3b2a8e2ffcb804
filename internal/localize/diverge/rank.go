package diverge

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/localize/memory"
)

// hypothesis is the claim that a variable went wrong in a frame.
type hypothesis struct {
	*profile
	t     int
	clues clues
}

// inquiry is all that one failing run gives.
type inquiry struct {
	*comparison
	hypotheses []hypothesis
	// variables counts those that change or differ.
	variables int
	// departs is set if any variable clearly leaves the near runs.
	departs bool
}

func (c *comparison) inquire(ctx context.Context) (*inquiry, error) {
	profiles, err := c.profiles(ctx)
	if err != nil {
		return nil, err
	}
	s := c.storyOf(profiles)
	q := &inquiry{comparison: c, variables: len(profiles), departs: slices.Max(s.activity[departing]) >= clearDeparture}
	if !slices.ContainsFunc(profiles, func(p *profile) bool {
		return p.has(apart, c.idle, c.length) || p.loses(c.idle, c.length) || len(p.unlikeAlone) > 0
	}) {
		return q, nil
	}
	// Most claims about a buffer's elements are hopeless, and would only cost memory.
	const hopeless = 12
	by, best := &fitted().variable, math.Inf(-1)
	for _, p := range profiles {
		for _, m := range s.momentsFor(p) {
			h := hypothesis{p, m.t, c.cluesOf(p, m, s)}
			if score := h.score(by); h.clues.hasGrounds() && score > best-hopeless {
				q.hypotheses, best = append(q.hypotheses, h), max(best, score)
			}
		}
	}
	q.hypotheses = slices.DeleteFunc(q.hypotheses, func(h hypothesis) bool { return h.score(by) <= best-hopeless })
	return q, nil
}

// score is the logarithm of the claim's odds.
func (h *hypothesis) score(by *clues) float64 { return floats.Dot(h.clues[:], by[:]) }

// chances gives each hypothesis its share of the belief.
func (q *inquiry) chances(by *clues) []float64 {
	chances := make([]float64, len(q.hypotheses))
	for i := range chances {
		chances[i] = q.hypotheses[i].score(by)
	}
	if len(chances) == 0 {
		return nil
	}
	total := floats.LogSumExp(chances)
	for i := range chances {
		chances[i] = math.Exp(chances[i] - total)
	}
	return chances
}

// byVariable sums the chances of each variable's hypotheses.
func (q *inquiry) byVariable(chances []float64) map[*memory.Variable]float64 {
	sums := map[*memory.Variable]float64{}
	for i, chance := range chances {
		sums[q.hypotheses[i].Variable] += chance
	}
	return sums
}

// beliefs is the chances of the first failing run's hypotheses, as far as the other failing runs bear them out. A variable
// gets the geometric mean of its chances in all runs, since what differs by accident seldom does so twice.
func beliefs(inquiries []*inquiry, by *clues) []float64 {
	// One run alone cannot rule a variable out.
	const least = 1e-4
	first := inquiries[0]
	chances := first.chances(by)
	own := first.byVariable(chances)
	for _, q := range inquiries[1:] {
		other := q.byVariable(q.chances(by))
		for i, h := range first.hypotheses {
			chances[i] *= math.Pow((other[h.Variable]+least)/(own[h.Variable]+least), 1/float64(len(inquiries)))
		}
	}
	floats.Scale(1/floats.Sum(chances), chances)
	return chances
}

// suspects sums the chances of each variable's hypotheses, and lists the likeliest variable first.
func (q *inquiry) suspects(chances []float64) (suspects []Suspect) {
	for from, to := 0, 0; from < len(chances); from = to {
		for to < len(chances) && q.hypotheses[to].profile == q.hypotheses[from].profile {
			to++
		}
		s := q.suspect(&q.hypotheses[from+floats.MaxIdx(chances[from:to])])
		s.chance, s.brokenCopy = floats.Sum(chances[from:to]), q.hypotheses[from].brokenCopy > 0
		suspects = append(suspects, s)
	}
	slices.SortFunc(suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.chance, a.chance), a.Offset-b.Offset) })
	return suspects
}

// likeliestFrame is the frame with the most belief within two frames of it. Only the leading variables have a say, so that
// the time belongs to the top of the list. The surer the first of them is, the more the very frame counts.
func (q *inquiry) likeliestFrame(chances []float64, ranking map[*memory.Variable]float64) int {
	const leadingShare = 0.2
	lead := slices.Max(slices.Collect(maps.Values(ranking)))
	when, near := make(timeline, q.length), make([]float64, q.length)
	for i, h := range q.hypotheses {
		when[h.t] += chances[i] * bit(ranking[h.Variable] >= leadingShare*lead)
	}
	for t := range near {
		near[t] = when.sum(t-2, t+2) + 2*lead*(when[t]+when.sum(t-1, t+1))
	}
	return floats.MaxIdx(near)
}
