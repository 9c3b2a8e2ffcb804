package diverge

import (
	"cmp"
	"slices"
)

// markBrokenCopies finds a constant where a variable should stand. Its statement writes the same in all runs, so it never
// departs. But what it writes equals another variable in every passing run, and that one has departed.
func (c *comparison) markBrokenCopies(profiles []*profile) {
	const mostSources = 8
	sources := slices.DeleteFunc(slices.Clone(profiles), func(p *profile) bool {
		return p.inBuffer() || p.erratic || len(p.departures) == 0 || p.departures[0].weight < clearDeparture
	})
	slices.SortStableFunc(sources, func(a, b *profile) int { return cmp.Compare(a.departures[0].start, b.departures[0].start) })
	for _, source := range sources[:min(len(sources), mostSources)] {
		d := source.departures[0]
		for _, p := range profiles {
			if p.inBuffer() || p.restless || p.writes > seldom || p.Size != source.Size || p.brokenCopy > 0 {
				continue
			}
			for t := d.start; t < min(d.end, d.start+aWhile) && p.brokenCopy == 0; t++ {
				if p.has(written, t, t) && c.failsToCopy(p, source, min(t+1, c.length-1)) {
					p.brokenCopy = t
				}
			}
		}
	}
}

func (c *comparison) failsToCopy(p, source *profile, t int) bool {
	copies := func(r reference) bool { return p.Bits(c.frame(r, t)) == source.Bits(c.frame(r, t)) }
	return !copies(c.own) && !p.has(apart, t, t) && !slices.ContainsFunc(c.near, func(r reference) bool { return !copies(r) })
}
