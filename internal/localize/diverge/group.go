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
// One with evidence that is its own alone needs only notable.
const standsOut, dominates, notable = 0.15, 0.65, 0.005

// group joins the suspects, which have the likeliest first, by the array or record that holds them.
func group(suspects []Suspect) []Candidate {
	left := map[holder]float64{}
	for _, s := range suspects {
		left[s.holder] += s.chance
	}
	var alone, joined []Candidate
	places, ceilings := map[holder]int{}, map[holder]float64{}
	for _, s := range suspects {
		place, listed := places[s.holder]
		single := Candidate{s.Name, s.Range, []Suspect{s}, s.chance}
		switch {
		case s.brokenCopy && s.chance >= notable || !listed && (s.chance >= standsOut || s.chance >= dominates*left[s.holder]):
			alone, ceilings[s.holder] = append(alone, single), s.chance
			left[s.holder] -= s.chance
		case listed:
			c := &joined[place]
			*c = Candidate{s.holder.name, s.holder.span(c.Range, s.Range), append(c.Members, s), c.chance + s.chance}
		default:
			places[s.holder], joined = len(joined), append(joined, single)
		}
	}
	// The rest of a record comes after the parts that stand out.
	for i, c := range joined {
		if ceiling, has := ceilings[c.Members[0].holder]; has {
			joined[i].chance = min(c.chance, ceiling)
		}
	}
	candidates := slices.Concat(alone, joined)
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.chance, a.chance) })
	return candidates
}
