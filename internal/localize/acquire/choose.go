package acquire

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// cells is the memory in the pieces that are recorded or left out as a whole.
type cells struct {
	all []symbols.Range
	// buffers names, for each element of a long array, the array and the member. A fault is far
	// more often in a variable that steers a buffer than in one of the many elements.
	buffers map[symbols.Range]string
}

// elementIndex matches an index as C and as A2L generators write it, and the offset of an untyped byte.
var elementIndex = regexp.MustCompile(`\[\d+\]|\._\d+_|\+\d+$`)

func (s *Session) newCells() cells {
	// An untyped object may be a structure, so it must be larger to count as a buffer.
	const shortestBuffer, shortestUntyped = 16, 128
	c := cells{all: cellsOf(s.memory, s.Table, s.limits.Granularity), buffers: map[symbols.Range]string{}}
	families, shortest := map[string][]symbols.Range{}, map[string]int{}
	for _, cell := range c.all {
		if variable, named := s.Table.At(cell.Address); named {
			family := elementIndex.ReplaceAllString(variable.Name, "[]")
			families[family], shortest[family] = append(families[family], cell), shortestBuffer
			if variable.Kind == symbols.Untyped {
				shortest[family] = shortestUntyped
			}
		}
	}
	for family, elements := range families {
		for _, cell := range elements {
			if len(elements) >= shortest[family] {
				c.buffers[cell] = family
			}
		}
	}
	return c
}

// promise says how likely a cell is to show the fault. The most likely comes first.
type promise int

// The promise of a cell after the survey.
const (
	changesOrStirs promise = iota
	besideAChange
	elementDiffers
	unprovenVariable
	busyElement
	unprovenElement
)

// The promise of a cell after the failing run and its neighbour are recorded.
const (
	variableDiffers promise = iota
	earlyElement
	variableChanges
	laterElement
	elementChanges
)

// worthless is the promise of a cell that is left out in any case.
const worthless promise = 100

// byPromise sorts the cells that have any. Those of equal promise keep their order.
func byPromise(cells []symbols.Range, of func(symbols.Range) promise) []symbols.Range {
	promises := make(map[symbols.Range]promise, len(cells))
	for _, cell := range cells {
		promises[cell] = of(cell)
	}
	cells = where(cells, func(cell symbols.Range) bool { return promises[cell] != worthless })
	slices.SortStableFunc(cells, func(a, b symbols.Range) int { return cmp.Compare(promises[a], promises[b]) })
	return cells
}

func byAddress(cells []symbols.Range) []symbols.Range {
	return slices.SortedFunc(slices.Values(cells), func(a, b symbols.Range) int { return cmp.Compare(a.Address, b.Address) })
}

// take returns as many of the first cells as fit so many windows and bytes, in the order of their addresses.
func (s *Session) take(cells []symbols.Range, windows, bytes int) []symbols.Range {
	count := sort.Search(len(cells), func(i int) bool {
		taken := byAddress(cells[:i+1])
		return symbols.TotalSize(taken) > bytes || s.windows(taken) > max(windows, 1)
	})
	return byAddress(cells[:count])
}

// roomFor is the most bytes in a frame, if the runs are to stay within a capture's limit.
func (s *Session) roomFor(runs []*run) int {
	frames := 0
	for _, r := range runs {
		frames += s.period(r.to) - s.period(r.from) + 1
	}
	return capture.MaxTotalSize / frames
}

func (seen sightings) promiseOf(cell symbols.Range, element bool) promise {
	switch changed := seen.changed.overlaps(cell); {
	case seen.brief.overlaps(cell), changed && !element:
		return changesOrStirs
	case seen.busy.overlaps(cell) && !element:
		return besideAChange
	case seen.differing.overlaps(cell):
		return elementDiffers
	case changed || seen.busy.overlaps(cell):
		return busyElement
	case !seen.unproven.overlaps(cell):
		return worthless
	case element:
		return unprovenElement
	}
	return unprovenVariable
}

// screen records the failing run and its neighbour over as much as there is time for, and returns the cells that both have.
// If time is short the failing run gets more, since the neighbour's memory matters most where the failing run's changes.
func (s *Session) screen(ctx context.Context, c cells, seen sightings, runs plan) ([]symbols.Range, []recording, error) {
	// The other runs get at least the rest of the passes.
	const share, mostForFailing = 0.65, 0.75
	surveyed := func(cell symbols.Range) promise { return seen.promiseOf(cell, c.buffers[cell] != "") }
	wanted, left := byPromise(c.all, surveyed), s.passesLeft()
	passes := int(share * float64(left))
	forVariables := s.windows(byAddress(where(wanted, func(cell symbols.Range) bool { return surveyed(cell) < busyElement })))
	screened := s.take(wanted, max(passes/len(runs.pair), min(forVariables, int(mostForFailing*float64(passes)))), s.roomFor(runs.pair))
	s.total = s.done + min(left, s.windows(screened)*(len(runs.pair)+len(runs.others)))
	if size := symbols.TotalSize(wanted); size < s.estimate.Bytes {
		s.note("the survey shows that %d of the %d bytes stand still", s.estimate.Bytes-size, s.estimate.Bytes)
	}
	enough := s.spent() + time.Duration(float64(s.windows(byAddress(wanted))*len(runs.pair))/share)*s.passTime()
	passes -= s.windows(screened)
	failing, err := s.record(ctx, runs.pair[0], screened)
	pair := []recording{failing}
	if err == nil && len(runs.pair) > 1 {
		screened = s.take(byPromise(wanted[:len(screened)], func(cell symbols.Range) promise {
			if c.buffers[cell] == "" && failing.changes(cell) {
				return changesOrStirs
			}
			return surveyed(cell)
		}), passes, s.roomFor(runs.pair))
		var neighbour recording
		neighbour, err = s.record(ctx, runs.pair[1], screened)
		pair = append(pair, neighbour)
	}
	if skipped := where(wanted, func(cell symbols.Range) bool { return pair[len(pair)-1][cell] == nil }); len(skipped) > 0 && err == nil {
		s.caveat("%s are not compared, so a fault that shows only there is missed; an xcp.rig_time of %v would have room for them",
			c.describe(skipped), roundUp(enough*11/10, 10*time.Minute))
	}
	return screened, pair, err
}

// chooseKept picks the cells of the capture, and the other runs for which there is time.
func (s *Session) chooseKept(c cells, screened []symbols.Range, seen sightings, pair []recording, runs plan) ([]symbols.Range, []*run) {
	// So many elements of each buffer, those that differ first, count as much as a variable.
	const earlyElements = 8
	failing, neighbour := pair[0], pair[len(pair)-1]
	firstDifference, promises, elements := map[symbols.Range]int{}, map[symbols.Range]promise{}, map[string]int{}
	for _, cell := range screened {
		firstDifference[cell] = failing.firstDifference(neighbour, cell)
	}
	inTime := slices.SortedStableFunc(slices.Values(screened), func(a, b symbols.Range) int { return firstDifference[a] - firstDifference[b] })
	needed := 0
	for _, cell := range inTime {
		differs, buffer := firstDifference[cell] >= 0, c.buffers[cell]
		switch {
		case differs && buffer == "":
			promises[cell] = variableDiffers
		case differs && elements[buffer] < earlyElements:
			promises[cell] = earlyElement
			elements[buffer]++
		case differs:
			promises[cell] = laterElement
		// Without a survey there are few cells, and any of them may change with the crash alone.
		case !seen.little && !failing.changes(cell) && !seen.changed.overlaps(cell):
			promises[cell] = worthless
		case buffer == "":
			promises[cell] = variableChanges
		default:
			promises[cell] = elementChanges
		}
		if promises[cell] <= variableChanges {
			needed++
		}
	}
	wanted := byPromise(inTime, func(cell symbols.Range) promise { return promises[cell] })
	if !slices.ContainsFunc(wanted, func(cell symbols.Range) bool { return failing.changes(cell) || firstDifference[cell] >= 0 }) {
		return nil, nil
	}
	left := s.passesLeft()
	others := runs.others[:min(max(left/max(s.windows(byAddress(wanted[:needed])), 1), runs.needed), len(runs.others))]
	kept := s.take(wanted, left/len(others), s.roomFor(slices.Concat(runs.pair, others)))
	for len(symbols.Join(kept)) > capture.MaxRegions {
		kept = byAddress(wanted[:len(kept)*9/10])
	}
	if len(others) < len(runs.others) {
		s.note("xcp.rig_time has room for %d of the %d further runs", len(others), len(runs.others))
	}
	if skipped := wanted[len(kept):]; len(skipped) > 0 {
		s.caveat("%s change and are left out, since xcp.rig_time has no room for them in the further runs", c.describe(skipped))
	}
	return kept, others
}

// describe says how much of some memory is in buffers, whose loss matters less.
func (c cells) describe(some []symbols.Range) string {
	inBuffers := symbols.TotalSize(where(some, func(cell symbols.Range) bool { return c.buffers[cell] != "" }))
	if others := symbols.TotalSize(some) - inBuffers; others > 0 {
		return fmt.Sprintf("%d bytes, %d of them outside long arrays,", inBuffers+others, others)
	}
	return fmt.Sprintf("%d bytes of long arrays", inBuffers)
}
