package suite

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// Criterion says where in a class the tests lie.
type Criterion string

// Boundary value analysis tests at a class's faces, and decision tree coverage inside it.
const (
	BVA Criterion = "bva"
	DTC Criterion = "dtc"
)

const (
	// MaxTests bounds a suite.
	MaxTests = 100_000
	// attempts is how often a test is drawn before its class or face counts as used up.
	attempts = 200
)

// Options shape a suite.
type Options struct {
	Criterion Criterion
	Tests     int
	// Epsilon is how far from a face a test of BVA may lie, on either side.
	Epsilon float64
	Inverse bool
}

// Validate reports an option that is out of range.
func (o Options) Validate() error {
	return cmp.Or(
		input.OneOf("criterion", o.Criterion, BVA, DTC),
		input.InRange("the number of tests", o.Tests, 1, MaxTests),
		input.Require(o.Epsilon > 0 && !math.IsInf(o.Epsilon, 0), "epsilon must be above 0"),
	)
}

// Test is one input.
type Test struct {
	Values []float64
	// Class is the one that it was drawn for. A test at a face may lie just in its neighbour.
	Class *Class
	// Expected is the label that the data set has for it if Known is set, and else the tree's.
	Expected string
	Known    bool
}

// drawer draws distinct tests.
type drawer struct {
	*Tree
	Options
	generator   *rand.Rand
	taken       map[string]bool
	labels      map[string]string
	predictions map[*node]string
	// anchors holds, for each class, the known failures that it has yet to give.
	anchors map[*Class][][]float64
	turns   map[*Class]int
}

// Generate draws the tests. A class's first tests are its known failures, one for each reason, because
// a leaf can be far wider than the defect in it.
func (t *Tree) Generate(options Options, generator *rand.Rand) ([]Test, error) {
	d := &drawer{
		Tree: t, Options: options, generator: generator, taken: map[string]bool{}, labels: map[string]string{},
		predictions: map[*node]string{}, anchors: map[*Class][][]float64{}, turns: map[*Class]int{},
	}
	classes := t.Classes()
	d.findAnchors(classes)
	sizes, urgent := make([]int, len(classes)), make([]bool, len(classes))
	for i, class := range classes {
		sizes[i], urgent[i], d.predictions[class.leaf] = class.Size, len(d.anchors[class]) > 0, class.Prediction
	}
	var tests []Test
	for i, count := range Allocate(sizes, urgent, options.Tests, options.Inverse) {
		for range count {
			if test, found := d.draw(classes[i]); found {
				tests = append(tests, test)
			}
		}
	}
	// If a class had too few distinct tests, the classes take turns to make up the number.
	for len(tests) < options.Tests && len(classes) > 0 {
		if test, found := d.draw(classes[0]); found {
			tests, classes = append(tests, test), append(classes, classes[0])
		}
		classes = classes[1:]
	}
	if len(tests) < options.Tests {
		return nil, fmt.Errorf("found only %d distinct tests; ask for fewer or, with bva, raise epsilon", len(tests))
	}
	slices.SortStableFunc(tests, func(a, b Test) int { return cmp.Compare(a.Class.ID, b.Class.ID) })
	return tests, nil
}

// findAnchors picks the failure nearest to a face for BVA, and the one farthest from any for DTC.
func (d *drawer) findAnchors(classes []*Class) {
	byLeaf := map[*node]*Class{}
	for _, class := range classes {
		byLeaf[class.leaf] = class
	}
	type group struct {
		class *Class
		label string
	}
	chosen := map[group]int{}
	for _, sample := range d.data.Samples {
		d.labels[fmt.Sprint(sample.Values)] = sample.Label
		if !d.data.Timed || sample.Label == Passed {
			continue
		}
		class := byLeaf[d.root.leaf(sample.Values)]
		if i, seen := chosen[group{class, sample.Label}]; !seen {
			chosen[group{class, sample.Label}], d.anchors[class] = len(d.anchors[class]), append(d.anchors[class], sample.Values)
		} else if nearer := class.box.depth(sample.Values) < class.box.depth(d.anchors[class][i]); nearer == (d.Criterion == BVA) {
			d.anchors[class][i] = sample.Values
		}
	}
}

func (b box) depth(values []float64) float64 {
	depth := math.Inf(1)
	for i, in := range b {
		depth = min(depth, values[i]-in.low, in.high-values[i])
	}
	return depth
}

func (d *drawer) draw(class *Class) (Test, bool) {
	boxes := []box{class.box}
	if d.Criterion == BVA {
		boxes = d.faces(class)
	}
	for attempt := range attempts * len(boxes) {
		var values []float64
		if anchors := d.anchors[class]; len(anchors) > 0 {
			values, d.anchors[class] = anchors[0], anchors[1:]
		} else {
			values = d.within(boxes[(d.turns[class]+attempt/attempts)%len(boxes)])
		}
		key := fmt.Sprint(values)
		if values == nil || d.taken[key] {
			continue
		}
		d.taken[key], d.turns[class] = true, d.turns[class]+attempt/attempts+1
		label := d.labels[key]
		return Test{Values: values, Class: class, Expected: cmp.Or(label, d.predictions[d.root.leaf(values)]), Known: label != ""}, true
	}
	return Test{}, false
}

// faces has a thin box around each bound of the class or, if it has none, inside each edge of the domain.
func (d *drawer) faces(class *Class) []box {
	var faces, edges []box
	for i, feature := range d.data.Features {
		around := func(at float64) box {
			face, reach := slices.Clone(class.box), d.Epsilon
			if feature.Type == trial.Int {
				reach = max(reach, 0.5)
			}
			face[i].low, face[i].high = math.Nextafter(at-reach, math.Inf(-1)), at+reach
			return face
		}
		for side, bound := range []float64{class.box[i].low, class.box[i].high} {
			if !feature.Nominal && !math.IsInf(bound, 0) {
				faces = append(faces, around(bound))
			} else if !feature.Nominal {
				edges = append(edges, around([]float64{feature.Min, feature.Max}[side]))
			}
		}
	}
	switch {
	case len(faces) > 0:
		return faces
	case len(edges) > 0:
		return edges
	}
	return []box{class.box}
}

// within draws from the part of a box that lies in the domain. It is nil if the draw missed.
func (d *drawer) within(b box) []float64 {
	features := d.data.Features
	low, high, values := make([]float64, len(b)), make([]float64, len(b)), make([]float64, len(b))
	for i, feature := range features {
		low[i], high[i] = max(b[i].low, feature.Min), min(b[i].high, feature.Max)
		if feature.Type == trial.Int {
			low[i], high[i] = max(math.Floor(b[i].low)+1, feature.Min), math.Floor(high[i])
		}
	}
	for i, feature := range features {
		// Each of the three times is drawn from what those before it have left possible.
		switch {
		case d.data.Timed && i == start:
			low[i], high[i] = max(low[i], low[end]-high[duration]), min(high[i], high[end]-low[duration])
		case d.data.Timed && i == end:
			low[i], high[i] = max(low[i], values[start]+low[duration]), min(high[i], values[start]+high[duration])
		case d.data.Timed && i == duration:
			low[i], high[i] = values[end]-values[start], values[end]-values[start]
		}
		if low[i] > high[i] {
			return nil
		}
		values[i] = high[i] - d.generator.Float64()*(high[i]-low[i])
		if feature.Type == trial.Int {
			values[i] = low[i] + float64(d.generator.Int64N(int64(high[i]-low[i])+1))
		}
		if slices.Contains(b[i].excluded, values[i]) {
			return nil
		}
	}
	return values
}
