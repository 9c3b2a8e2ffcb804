package boxes

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/trial"
)

// extent returns the least and the greatest value that each axis has inside a box, which has one
// condition for each axis. A bound on one axis limits the others: t_start and duration limit t_end.
func extent(box Box) Box {
	// Term 2i is dimension i, and term 2i+1 is minus that. most[u][v] is the greatest sum of two terms.
	var most [2 * len(trial.Vector{})][2 * len(trial.Vector{})]float64
	terms := 0
	for _, c := range box {
		terms = max(terms, 2*c.First+2)
	}
	for u := range terms {
		for v := range terms {
			most[u][v] = math.Inf(1)
		}
		most[u][u^1] = 0
	}
	for _, c := range box {
		u, v, scale := c.terms()
		lo, hi := c.Range()
		most[u][v], most[v][u], most[u^1][v^1], most[v^1][u^1] = scale*hi, scale*hi, -scale*lo, -scale*lo
	}
	// This is the Floyd-Warshall algorithm: (u + k) + (v - k) is u + v.
	for k := range terms {
		for u := range terms {
			for v := range terms {
				if sum := most[u][k] + most[k^1][v]; sum < most[u][v] {
					most[u][v] = sum
				}
			}
		}
	}
	tight := make(Box, len(box))
	for i, c := range box {
		u, v, scale := c.terms()
		c.Hi = min(most[u][v], (most[u][u]+most[v][v])/2) / scale
		c.Lo = -min(most[u^1][v^1], (most[u^1][u^1]+most[v^1][v^1])/2) / scale
		tight[i] = c
	}
	return tight
}

// terms returns the two terms whose sum is scale times the axis.
func (a *Axis) terms() (u, v int, scale float64) {
	switch {
	case a.Sign > 0:
		return 2 * a.First, 2 * a.Second, 1
	case a.Sign < 0:
		return 2 * a.First, 2*a.Second + 1, 1
	}
	return 2 * a.First, 2 * a.First, 2
}

// sample draws points evenly from an extent. It also estimates how many points the extent has.
func sample(tight Box, generator *rand.Rand) (inside []trial.Vector, volume float64) {
	const mostTries, enough = 200_000, 4000
	var dimensions Box
	var categories [len(trial.Vector{})][]int
	volume = 1
	for _, c := range tight {
		switch {
		case c.Nominal:
			dimensions, categories[c.First] = append(dimensions, c), c.Categories()
			volume *= float64(len(categories[c.First]))
		case c.Sign == 0:
			dimensions, volume = append(dimensions, c), volume*((c.Hi-c.Lo)/c.Step+1)
		}
	}
	tries := 0
	for ; tries < mostTries && len(inside) < enough; tries++ {
		var at trial.Vector
		for _, c := range dimensions {
			if own := categories[c.First]; c.Nominal {
				at[c.First] = float64(own[generator.IntN(len(own))])
			} else {
				at[c.First] = c.Rounded(c.Lo + generator.Float64()*(c.Hi-c.Lo))
			}
		}
		if tight.Holds(&at) {
			inside = append(inside, at)
		}
	}
	return inside, volume * float64(len(inside)) / float64(tries)
}

// trimmed is the extent of a box, less a share of its volume at each side.
func trimmed(box Box, share float64) Box {
	tight := extent(box)
	inside, _ := sample(tight, rand.New(rand.NewPCG(1, 1)))
	values, skipped := make([]float64, len(inside)), int(share*float64(len(inside)))
	for i := range tight {
		c := &tight[i]
		if c.Nominal || skipped == 0 {
			continue
		}
		for k := range inside {
			values[k] = c.Of(&inside[k])
		}
		slices.Sort(values)
		c.Lo, c.Hi = values[skipped], values[len(values)-1-skipped]
	}
	return tight
}
