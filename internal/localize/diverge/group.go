package diverge

import (
	"cmp"
	"slices"

	"edrbench/internal/localize/symbols"
)

// Candidate is a variable, or an array or a record of which several parts are suspect.
type Candidate struct {
	Name string
	// Range is all of a record. For an array it reaches from the first of the members to the last.
	symbols.Range
	// Members has the likeliest first.
	Members []Suspect
	chance  float64
}

// A variable is listed by itself if it has standsOut of all belief, or dominates of what is left for its holder.
const standsOut, dominates = 0.15, 0.65

// group joins the suspects, which have the likeliest first, by the array or record that holds them.
func group(suspects []Suspect) []Candidate {
	left := map[holder]float64{}
	for _, s := range suspects {
		left[s.holder] += s.chance
	}
	var candidates []Candidate
	places := map[holder]int{}
	for _, s := range suspects {
		if place, listed := places[s.holder]; listed {
			c := &candidates[place]
			*c = Candidate{s.holder.name, s.holder.span(c.Range, s.Range), append(c.Members, s), c.chance + s.chance}
			continue
		}
		if s.chance < standsOut && s.chance < dominates*left[s.holder] {
			places[s.holder] = len(candidates)
		}
		left[s.holder] -= s.chance
		candidates = append(candidates, Candidate{s.Name, s.Range, []Suspect{s}, s.chance})
	}
	// The rest of a record comes after the parts that stand out.
	ceilings := map[holder]float64{}
	for i, c := range candidates {
		if ceiling, has := ceilings[c.Members[0].holder]; has {
			candidates[i].chance = min(c.chance, ceiling)
		}
		ceilings[c.Members[0].holder] = candidates[i].chance
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.chance, a.chance) })
	return candidates
}
