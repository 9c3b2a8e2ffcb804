package pattern

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

const (
	// supportPercent is the share of a function's inputs that must show its pattern.
	supportPercent = 80
	longestPattern = 128
	// beamWidth is how many prefixes of each length are grown further.
	beamWidth = 8
)

// needed is the least number of n cases that makes up the minimum support.
func needed(n int) int { return (n*supportPercent + 99) / 100 }

// event is a frame's updates, in rising order.
type event struct {
	frame int
	items []int
	// itemsAfter counts the items of the row's later events. Mining sets it.
	itemsAfter int
}

// prefix is a frequent pattern with its projection of the database.
type prefix struct {
	sequences []Sequence
	// next is, for each row of the database, the index of the event after the prefix's last, or -1 if the row lacks it.
	next []int
	// items counts the pattern's items, and promise adds the most that could still follow.
	items, promise, support int
}

// mine returns the sequential pattern with the most items that it finds in the minimum support of the
// database's rows. Each of its itemsets has one of the seeds.
//
// This is PrefixSpan's growth by projected databases. A pattern of n items has 2^n frequent parts, so
// each step takes a whole closed itemset, and only the most promising prefixes are grown.
func mine(ctx context.Context, database [][]event, seeds []int) ([]Sequence, error) {
	for _, events := range database {
		for i := len(events) - 2; i >= 0; i-- {
			events[i].itemsAfter = events[i+1].itemsAfter + len(events[i+1].items)
		}
	}
	best := prefix{next: make([]int, len(database))}
	beam := []prefix{best}
	for length := 0; length < longestPattern && len(beam) > 0; length++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var grown []prefix
		for _, p := range beam {
			grown = append(grown, p.extensions(database, seeds)...)
		}
		slices.SortStableFunc(grown, func(a, b prefix) int {
			return cmp.Or(b.promise-a.promise, b.support-a.support, b.items-a.items)
		})
		beam = beam[:0]
		for _, p := range grown {
			if p.items > best.items || p.items == best.items && p.support > best.support {
				best = p
			}
			if len(beam) < beamWidth && !slices.ContainsFunc(beam, func(kept prefix) bool { return slices.Equal(kept.next, p.next) }) {
				beam = append(beam, p)
			}
		}
	}
	return best.sequences, nil
}

// extensions appends to the prefix, for each seed, all that the rows update together with its next update.
func (p prefix) extensions(database [][]event, seeds []int) []prefix {
	places := make(map[int][]int, len(seeds))
	for _, seed := range seeds {
		places[seed] = slices.Repeat([]int{-1}, len(database))
	}
	for row, events := range database {
		for i := len(events) - 1; p.next[row] >= 0 && i >= p.next[row]; i-- {
			for _, item := range events[i].items {
				if next, isSeed := places[item]; isSeed {
					next[row] = i + 1
				}
			}
		}
	}
	var grown []prefix
	tried := map[string]bool{}
	for _, seed := range seeds {
		key := fmt.Sprint(places[seed])
		if tried[key] {
			continue
		}
		tried[key] = true
		if longer, frequent := p.extend(database, places[seed]); frequent {
			grown = append(grown, longer)
		}
	}
	return grown
}

func (p prefix) extend(database [][]event, next []int) (prefix, bool) {
	var common, delays, left []int
	for row, events := range database {
		if next[row] < 0 {
			continue
		}
		taken := events[next[row]-1]
		if left == nil {
			common = slices.Clone(taken.items)
		}
		common = slices.DeleteFunc(common, func(item int) bool { return !has(taken.items, item) })
		delays = append(delays, taken.frame-events[max(0, p.next[row]-1)].frame)
		left = append(left, taken.itemsAfter)
	}
	if len(left) < needed(len(database)) {
		return prefix{}, false
	}
	slices.Sort(delays)
	slices.Sort(left)
	items := p.items + len(common)
	return prefix{
		sequences: append(slices.Clip(p.sequences), Sequence{Offsets: common, Delay: delays[len(delays)/2]}),
		next:      next, items: items, promise: items + left[len(left)-needed(len(database))], support: len(left),
	}, true
}

func has(sorted []int, item int) bool {
	_, found := slices.BinarySearch(sorted, item)
	return found
}
