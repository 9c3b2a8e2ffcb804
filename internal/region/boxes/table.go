package boxes

import (
	"cmp"
	"slices"

	"edrbench/internal/trial"
)

// Test is a point with a verdict.
type Test struct {
	At     trial.Vector
	Failed bool
	Reason trial.Reason
	Reruns trial.Reproduction
	// followedUp marks a failure without a rule that did not come back, or whose surroundings showed no region.
	followedUp bool
}

// table holds the tests in the order of each axis.
type table struct {
	axes    Axes
	plain   int
	tests   []Test
	columns [][]cell
}

type cell struct {
	value float64
	test  int
}

func newTable(axes Axes, tests []Test) *table {
	t := &table{axes: axes, plain: len(axes.Plain()), tests: tests, columns: make([][]cell, len(axes))}
	for a := range axes {
		column := make([]cell, len(tests))
		for i := range tests {
			column[i] = cell{axes[a].Of(&tests[i].At), i}
		}
		slices.SortFunc(column, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
		t.columns[a] = column
	}
	return t
}

// label says what a test is to the box that is being fitted.
type label uint8

const (
	ignored label = iota
	wanted
	unwanted
)

// weights are the log-likelihood, in nats, that a box gains by a wanted test and loses by an unwanted one.
type weights struct{ gain, loss float64 }

// group counts the tests that share a value on one axis.
type group struct{ value, wanted, unwanted float64 }

func (w weights) of(g group) float64 { return float64(w.gain*g.wanted) - float64(w.loss*g.unwanted) }

// draft is a box that is changed one axis at a time.
type draft struct {
	*table
	labels []label
	// conditions has an entry for every axis, and misses for each test the set of those that it does not meet.
	conditions []Condition
	misses     []uint64
	scratch    []group
	// work counts the tests that were looked at.
	work int
}

func newDraft(t *table) *draft {
	d := &draft{table: t, labels: make([]label, len(t.tests)), misses: make([]uint64, len(t.tests))}
	for a := range t.axes {
		d.conditions = append(d.conditions, unbounded(&t.axes[a]))
	}
	return d
}

func (d *draft) set(axis int, c Condition) {
	if d.conditions[axis] == c {
		return
	}
	d.conditions[axis] = c
	for _, cell := range d.columns[axis] {
		if c.admits(cell.value) {
			d.misses[cell.test] &^= 1 << axis
		} else {
			d.misses[cell.test] |= 1 << axis
		}
	}
	d.work += len(d.tests)
}

func (d *draft) load(box Box) {
	for a := range d.axes {
		if i := box.Index(&d.axes[a]); i >= 0 {
			d.set(a, box[i])
		} else {
			d.set(a, unbounded(&d.axes[a]))
		}
	}
}

func (d *draft) box() Box {
	var box Box
	for _, c := range d.conditions {
		if c.binds() {
			box = append(box, c)
		}
	}
	return box
}

// groups lists, in order, the tests that meet the conditions on all other axes. The next call overwrites it.
func (d *draft) groups(axis int) []group {
	groups, others := d.scratch[:0], ^(uint64(1) << axis)
	for _, cell := range d.columns[axis] {
		if d.misses[cell.test]&others != 0 || d.labels[cell.test] == ignored {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].value != cell.value {
			groups = append(groups, group{value: cell.value})
		}
		if last := &groups[len(groups)-1]; d.labels[cell.test] == wanted {
			last.wanted++
		} else {
			last.unwanted++
		}
	}
	d.scratch, d.work = groups, d.work+len(d.tests)+4*len(groups)
	return groups
}

// inside counts the tests in the box.
func (d *draft) inside() (all group) {
	for i, misses := range d.misses {
		if misses == 0 && d.labels[i] == wanted {
			all.wanted++
		} else if misses == 0 && d.labels[i] == unwanted {
			all.unwanted++
		}
	}
	return all
}
