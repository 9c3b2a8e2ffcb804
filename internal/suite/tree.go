package suite

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"edrbench/internal/trial"
)

// Tree is a decision tree over a data set's features.
type Tree struct {
	data *Dataset
	root *node
}

type node struct {
	split       split
	left, right *node
	// samples are those that a leaf holds.
	samples []Sample
	depth   int
}

// Fit grows a tree until its leaves are pure or as deep as maxDepth.
func Fit(data *Dataset, maxDepth int) *Tree {
	root := &node{samples: data.Samples}
	for open := []*node{root}; len(open) > 0; open = open[1:] {
		if leaf := open[0]; leaf.depth < maxDepth && !leaf.pure() {
			if splits := bestSplits(data.Features, leaf.samples); len(splits) > 0 {
				leaf.divide(splits[0])
				open = append(open, leaf.left, leaf.right)
			}
		}
	}
	return &Tree{data: data, root: root}
}

func (n *node) pure() bool {
	return !slices.ContainsFunc(n.samples, func(s Sample) bool { return s.Label != n.samples[0].Label || s.Target != n.samples[0].Target })
}

func (n *node) divide(s split) {
	n.split, n.left, n.right = s, &node{depth: n.depth + 1}, &node{depth: n.depth + 1}
	for _, sample := range n.samples {
		leaf := n.leaf(sample.Values)
		leaf.samples = append(leaf.samples, sample)
	}
	n.samples = nil
}

func (n *node) leaf(values []float64) *node {
	for n.left != nil {
		if n.split.left(values) {
			n = n.left
		} else {
			n = n.right
		}
	}
	return n
}

// prediction is a leaf's commonest label, or its mean target.
func (n *node) prediction() string {
	t := newTally(n.samples)
	labels := slices.Sorted(maps.Keys(t.labels))
	if labels[0] == "" {
		return fmt.Sprintf("%.6g", t.target/t.count)
	}
	return slices.MaxFunc(labels, func(a, b string) int { return int(t.labels[a] - t.labels[b]) })
}

// Class is the inputs that end in one leaf.
type Class struct {
	// ID counts from 1, from left to right.
	ID         int
	Prediction string
	// Size is the number of samples that the leaf was fitted to.
	Size int

	leaf *node
	box  box
}

// box holds a range of each feature.
type box []interval

// interval runs from above low up to high. Of a nominal feature it also leaves out some values.
type interval struct {
	low, high float64
	excluded  []float64
}

// Classes lists the leaves.
func (t *Tree) Classes() []*Class {
	var (
		classes []*Class
		walk    func(*node, box)
	)
	walk = func(n *node, bounds box) {
		if n.left == nil {
			classes = append(classes, &Class{ID: len(classes) + 1, Prediction: n.prediction(), Size: len(n.samples), leaf: n, box: bounds})
			return
		}
		left, right, s := slices.Clone(bounds), slices.Clone(bounds), n.split
		if s.nominal {
			left[s.feature] = interval{low: s.threshold - 0.5, high: s.threshold + 0.5}
			right[s.feature].excluded = append(slices.Clone(bounds[s.feature].excluded), s.threshold)
		} else {
			left[s.feature].high, right[s.feature].low = s.threshold, s.threshold
		}
		walk(n.left, left)
		walk(n.right, right)
	}
	walk(t.root, slices.Repeat(box{{low: math.Inf(-1), high: math.Inf(1)}}, len(t.data.Features)))
	return classes
}

// describe words a class's bounds.
func (t *Tree) describe(class *Class) string {
	var parts []string
	for i, feature := range t.data.Features {
		in := class.box[i]
		switch low, high := !math.IsInf(in.low, 0), !math.IsInf(in.high, 0); {
		case feature.Nominal && low:
			parts = append(parts, fmt.Sprintf("%s = %g", feature.Name, in.low+0.5))
		case len(in.excluded) > 0:
			parts = append(parts, fmt.Sprintf("%s not in %g", feature.Name, in.excluded))
		case low && high:
			parts = append(parts, fmt.Sprintf("%.10g < %s <= %.10g", in.low, feature.Name, in.high))
		case low:
			parts = append(parts, fmt.Sprintf("%s > %.10g", feature.Name, in.low))
		case high:
			parts = append(parts, fmt.Sprintf("%s <= %.10g", feature.Name, in.high))
		}
	}
	if len(parts) == 0 {
		return "everywhere"
	}
	return strings.Join(parts, ", ")
}

// Write prints the tree.
func (t *Tree) Write(out io.Writer) { t.root.write(out, t.data.Features) }

func (n *node) write(out io.Writer, features trial.Parameters) {
	indent := strings.Repeat("|  ", n.depth)
	if n.left == nil {
		fmt.Fprintf(out, "%s%s (%d samples)\n", indent, n.prediction(), len(n.samples))
		return
	}
	relations := map[bool][2]string{false: {"<=", ">"}, true: {"=", "!="}}[n.split.nominal]
	for i, child := range []*node{n.left, n.right} {
		fmt.Fprintf(out, "%s%s %s %.10g\n", indent, features[n.split.feature].Name, relations[i], n.split.threshold)
		child.write(out, features)
	}
}

// WriteClasses prints the classes, with the number of a suite's tests that each got.
func (t *Tree) WriteClasses(out io.Writer, tests []Test) {
	counts := map[int]int{}
	for _, test := range tests {
		counts[test.Class.ID]++
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "class\tprediction\tsamples\ttests\tinputs")
	for _, class := range t.Classes() {
		fmt.Fprintf(w, "%d\t%s\t%d\t%d\t%s\n", class.ID, class.Prediction, class.Size, counts[class.ID], t.describe(class))
	}
	w.Flush()
}
