// Package finding groups a campaign's failures into findings. Package report puts them into words.
package finding

import (
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/coverage"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// Report is what a campaign has shown. All times are in milliseconds.
type Report struct {
	// Findings are in the order of their first failures, with the unreproduced ones last. The list is never nil.
	Findings []Finding `json:"findings"`
	Coverage Coverage  `json:"coverage"`
}

// Finding is a group of failures that seem to have one cause. Package report fills in Rule and Replay.
type Finding struct {
	// ID counts from 1.
	ID     int          `json:"id"`
	Rule   string       `json:"rule"`
	Reason trial.Reason `json:"reason"`
	Shape  Shape        `json:"shape"`
	// Bounds has the rule's limits on each axis that it names: t_start, t_end, duration, sum, or in a
	// larger scenario a parameter or the sum or difference of two. A limit is the outermost value that
	// failed, or the edge of the space where the rule is open.
	Bounds map[string][2]float64 `json:"bounds"`
	// Failed has, for the same axes, the lowest and the highest value at which a test failed.
	Failed map[string][2]float64 `json:"failed,omitempty"`
	// Uncertainty says, for the same axes, how much further down and up than Bounds the region may reach.
	Uncertainty map[string][2]float64 `json:"uncertainty"`
	// Categories lists the values that failed of each nominal parameter in Bounds.
	Categories map[string][]int `json:"categories,omitempty"`
	// Period is the distance at which the bounds of ShapeStripes repeat.
	Period float64 `json:"period_ms,omitempty"`
	// Tentative is set if there are too few verdicts to confirm the rule: it may hold points that pass.
	Tentative bool `json:"tentative"`
	// Unreproduced is set for failures in no region that were tried again, and never came back.
	Unreproduced bool `json:"unreproduced,omitempty"`
	// FailureRate is the share of a region's tests that fail, apart from those at a blurred edge. It is 0 without a region.
	FailureRate float64 `json:"failure_rate,omitempty"`
	// Steady is set if the campaign's reruns show that passes inside the bounds are no chance. The rule then lacks a condition.
	Steady bool `json:"-"`
	// Blur is the width of the zone inside the bounds on the times in which some tests pass, or 0 for a sharp edge.
	Blur         float64 `json:"blur_ms,omitempty"`
	Failures     int     `json:"failures"`
	PassesInside int     `json:"passes_inside"`
	// FailuresBeside counts those of Failures that lie outside the bounds, in slivers that no box fits.
	FailuresBeside int          `json:"failures_beside,omitempty"`
	Reproduction   Reproduction `json:"reproduction"`
	// Rigs has the verdicts of each rig of a fleet at the failures. OnlyOn names a rig whose failures the others do not have.
	Rigs   []RigVerdicts `json:"rigs,omitempty"`
	OnlyOn string        `json:"only_on,omitempty"`
	// Example is a failure well inside the region, and Replay the command that runs it again.
	Example trial.Point `json:"example"`
	Replay  string      `json:"replay"`
	// Outline is a polygon of [t_start, t_end] corners.
	Outline [][2]int `json:"outline"`

	// Members are the points that failed.
	Members []trial.Point `json:"-"`
	// Conditions has the axes of Bounds in the rule's order, and tells which sides are open.
	Conditions boxes.Box `json:"-"`
	// Edges tells, by axis, how far in from the low and the high side some tests still pass.
	Edges map[string][2]boxes.Edge `json:"-"`
	// Fit is the fitted shape of a region that is not a box.
	Fit shape.Shape `json:"-"`
}

// Shape names the form of a finding.
type Shape string

// The bounds of ShapeEverywhere, ShapeBand and ShapeBox are the region, and those of ShapeStripes
// one stripe. Those of the others enclose its failures.
const (
	ShapeEverywhere  Shape = "everywhere"
	ShapeBand        Shape = "band"
	ShapeBox         Shape = "box"
	ShapeStripes     Shape = "stripes"
	ShapeEllipse     Shape = "ellipse"
	ShapeRing        Shape = "ring"
	ShapeSlantedBand Shape = "slanted_band"
	ShapeTiltedBox   Shape = "tilted_box"
	ShapeTriangle    Shape = "triangle"
	ShapeCurvedBand  Shape = "curved_band"
	ShapeIrregular   Shape = "irregular"
	ShapePoint       Shape = "point"
	ShapeScattered   Shape = "scattered"
	// ShapeCrashAlone is a check that fails without any trivial event. It has no place on the map, and no example.
	ShapeCrashAlone Shape = "crash_alone"
)

// Reproduction counts the reruns of failures, and those that failed again.
type Reproduction struct {
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
}

// Coverage is what could still hide between the tests.
type Coverage struct {
	// Trials counts the tuples with a verdict.
	Trials     int          `json:"trials"`
	LargestGap coverage.Gap `json:"largest_gap"`
	// WidestBand has the keys t_start, t_end and duration, and the scenario's further parameters.
	WidestBand map[string]Band `json:"widest_band"`
}

// Band is a run of values of one axis that no test has had. From and To are zero if Width is.
// A further parameter's band is in that parameter's unit.
type Band struct {
	Width float64 `json:"width_ms"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
}
