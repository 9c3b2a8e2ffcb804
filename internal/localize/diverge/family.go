package diverge

import (
	"context"
	"slices"
)

// family is the active variables that are the same member of the same array, or one variable.
type family struct {
	members []int
	// spread is the widest of the members' in each frame. An input that comes a little later leaves its mark in other
	// elements of a ring buffer, so they share their noise.
	spread []float64
}

// profiler describes one variable after another.
type profiler struct {
	*comparison
	// The variable beside the near runs, the last input alone, and the far runs.
	k, byAlone, byFar *track
	steps             landmarks
	// rings has the long arrays that are written all over, and even before any input. They stand elsewhere in each run.
	rings map[string]bool
	// noise and rated are room for a number in each frame.
	noise, rated []float64
}

// profiles describes each variable that changes or differs in any compared run.
func (c *comparison) profiles(ctx context.Context) ([]*profile, error) {
	d := &profiler{
		comparison: c, k: c.newTrack(c.near), byAlone: c.newTrack(c.alone), byFar: c.newTrack(c.far),
		steps: landmarks{seen: map[string]bool{}}, rings: map[string]bool{},
		noise: make([]float64, c.length), rated: make([]float64, c.length),
	}
	families := c.activeFamilies()
	for _, members := range families {
		d.survey(members)
	}
	var all []*profile
	f := family{spread: make([]float64, c.length)}
	for _, f.members = range families {
		clear(f.spread)
		for _, index := range f.members {
			c.load(d.k, index)
			for t, width := range d.k.spread {
				if width > f.spread[t] {
					f.spread[t] = width
				}
			}
		}
		for _, index := range f.members {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			all = append(all, d.describe(index, f))
		}
	}
	c.markBrokenCopies(all)
	return all, nil
}

// survey notes what the description of other variables depends on.
func (d *profiler) survey(members []int) {
	for _, index := range members {
		busy, home := d.own.writes.of(index).count(0, d.idle-1) > 0, d.homes[index]
		if home.array != "" {
			v := &d.layout.Variables[index]
			busy = busy || v.Bits(d.frame(d.own, 0)) != v.Bits(d.frame(d.near[0], 0))
			d.rings[home.array] = d.rings[home.array] || busy && 2*len(members) > home.elements
		} else if !busy {
			d.load(d.k, index)
			d.steps.collect(d.k, d.last)
		}
	}
}

func (c *comparison) activeFamilies() (families [][]int) {
	runs, places := slices.Concat([]reference{c.own}, c.near, c.alone), map[int]int{}
	for index := range c.layout.Variables {
		v := &c.layout.Variables[index]
		if !slices.ContainsFunc(runs, func(r reference) bool {
			return !r.writes.of(index).isEmpty() || v.Bits(c.frame(r, 0)) != v.Bits(c.frame(c.own, 0))
		}) {
			continue
		}
		if _, known := places[v.Family]; !known {
			places[v.Family], families = len(families), append(families, nil)
		}
		families[places[v.Family]] = append(families[places[v.Family]], index)
	}
	return families
}
