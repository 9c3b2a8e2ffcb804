package suite

import (
	"cmp"
	"slices"
)

// Allocate shares n tests out in proportion to the sizes, by largest remainder. Each class gets one
// while n allows, those that are urgent first and then the largest. With inverse, the counts are
// swapped by rank, so that the smallest class gets the most.
func Allocate(sizes []int, urgent []bool, n int, inverse bool) []int {
	total, order := 0, make([]int, len(sizes))
	for i, size := range sizes {
		total, order[i] = total+size, i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	counts, left := make([]int, len(sizes)), n
	if n < len(sizes) {
		if inverse {
			slices.Reverse(order)
		}
		first := slices.DeleteFunc(slices.Clone(order), func(i int) bool { return !urgent[i] })
		for _, i := range append(first, slices.DeleteFunc(order, func(i int) bool { return urgent[i] })...)[:n] {
			counts[i] = 1
		}
		return counts
	}
	for i, size := range sizes {
		counts[i] = n * size / total
		left -= counts[i]
	}
	byRemainder := slices.SortedStableFunc(slices.Values(order), func(a, b int) int { return cmp.Compare(n*sizes[b]%total, n*sizes[a]%total) })
	for _, i := range byRemainder[:left] {
		counts[i]++
	}
	for _, i := range order {
		if counts[i] == 0 {
			// Of the classes with the most tests, the smallest gives one up.
			richest := slices.MaxFunc(order, func(a, b int) int { return cmp.Or(counts[a]-counts[b], sizes[b]-sizes[a]) })
			counts[richest], counts[i] = counts[richest]-1, 1
		}
	}
	for rank := 0; inverse && rank < len(order)/2; rank++ {
		large, small := order[rank], order[len(order)-1-rank]
		counts[large], counts[small] = counts[small], counts[large]
	}
	return counts
}
