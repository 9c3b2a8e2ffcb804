package compare

import (
	"math"
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// defect is a finding with the part of the space that is known to fail.
type defect struct {
	finding.Finding
	run    *Run
	domain trial.Domain
	// sightings has several entries only in a stress test, whose failing drives of one reason are one defect.
	sightings []Sighting
	// check is the one that fails with the crash alone. It is empty for other defects.
	check  string
	failed map[trial.Point]bool
	// hull is the range of the failures on each axis that matters. It is nil if they form no region.
	hull []extent
	// passesInside counts the campaign's own passes in the region.
	passesInside int
}

// extent is the values of one axis at which tests failed, in order.
type extent struct {
	*boxes.Axis
	values []float64
}

func (e extent) low() float64  { return e.values[0] }
func (e extent) high() float64 { return e.values[len(e.values)-1] }

func defectsOf(run *Run) (defects []*defect) {
	checks := run.Defects()
	for i, f := range run.Findings {
		sighting := Sighting{f.ID, f.Rule, run.ExampleTrials[i]}
		same := slices.IndexFunc(defects, func(d *defect) bool { return d.Reason == f.Reason && d.Shape == f.Shape })
		if run.isStressTest() && f.Shape == finding.ShapePoint && same >= 0 {
			defects[same].sightings = append(defects[same].sightings, sighting)
			continue
		}
		d := &defect{Finding: f, run: run, domain: run.Search.Domain(), sightings: []Sighting{sighting}}
		// One with failures of its own comes from a log, and not from the ECU's model.
		if f.Shape == finding.ShapeCrashAlone && f.Failures == 0 {
			d.check, checks = checks[0].Check, checks[1:]
		}
		defects = append(defects, d)
	}
	if run.isStressTest() {
		defects = withEveryDrive(run, defects)
	}
	for _, d := range defects {
		d.measure()
	}
	return defects
}

// withEveryDrive adds the failing drives that are too unlikely to be listed as findings.
func withEveryDrive(run *Run, defects []*defect) []*defect {
	for _, outcome := range run.verdicts {
		if !outcome.Failed() {
			continue
		}
		i := slices.IndexFunc(defects, func(d *defect) bool { return d.Reason == outcome.Reason && d.Shape == finding.ShapePoint })
		if i < 0 {
			unlisted := &defect{Finding: finding.Finding{Reason: outcome.Reason, Shape: finding.ShapePoint}, run: run}
			unlisted.sightings = []Sighting{{Rule: "fails in drives that are less likely than those of the findings", Trial: outcome.Trial}}
			i, defects = len(defects), append(defects, unlisted)
		}
		defects[i].Members = append(slices.Clip(defects[i].Members), outcome.Point)
	}
	return defects
}

// measure finds the region that the failures span. The axes of a firm box are the only ones that matter. For any other
// shape all axes count, so that the region holds little besides what lies between failures.
func (d *defect) measure() {
	d.failed = map[trial.Point]bool{}
	for _, member := range d.Members {
		d.failed[member] = true
	}
	if slices.Contains([]finding.Shape{finding.ShapePoint, finding.ShapeScattered, finding.ShapeCrashAlone}, d.Shape) {
		return
	}
	var axes []*boxes.Axis
	if all := boxes.NewAxes(d.domain); d.Tentative && d.Period == 0 || d.Fit != nil || d.Shape == finding.ShapeIrregular || len(d.Conditions) == 0 {
		for i := range all {
			axes = append(axes, &all[i])
		}
	} else {
		for _, c := range d.Conditions {
			axes = append(axes, c.Axis)
		}
	}
	for _, axis := range axes {
		d.hull = append(d.hull, extent{axis, d.along(axis, d.Members)})
	}
	d.passesInside = len(d.inside(d.run.passes(d.OnlyOn)))
}

// along lists the points' values on an axis, in order.
func (d *defect) along(axis *boxes.Axis, points []trial.Point) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = d.valueOf(axis, d.domain.Vector(p))
	}
	slices.Sort(values)
	return values
}

// valueOf lays every stripe of a repeating defect over the one that the rule names.
func (d *defect) valueOf(axis *boxes.Axis, at trial.Vector) float64 {
	value := axis.Of(&at)
	if d.Period > 0 {
		stripe := d.Bounds[axis.Name]
		value -= d.Period * math.Round((value-(stripe[0]+stripe[1])/2)/d.Period)
	}
	return value
}

// holds reports whether a point failed, or lies among the failures.
func (d *defect) holds(p trial.Point) bool {
	if d.failed[p] || d.hull == nil || !d.domain.Contains(p) {
		return d.failed[p]
	}
	at := d.domain.Vector(p)
	for _, e := range d.hull {
		value := d.valueOf(e.Axis, at)
		if _, seen := slices.BinarySearch(e.values, value); !seen && (e.Nominal || value < e.low() || value > e.high()) {
			return false
		}
	}
	return d.Fit == nil || d.Shape == finding.ShapeIrregular || d.Fit.Contains(shape.Vec{X: at[0], Y: at[1]})
}

func (d *defect) inside(points []trial.Point) []trial.Point {
	return slices.DeleteFunc(slices.Clone(points), func(p trial.Point) bool { return !d.holds(p) })
}

// mayReach reports whether a failure at a point could be this defect's.
func (d *defect) mayReach(p trial.Point) bool {
	if d.hull != nil && !d.Tentative {
		return d.Encloses(d.domain, p)
	}
	// The uncertainty of such a finding often spans the whole space.
	return d.holds(p) || slices.ContainsFunc(d.Members, func(member trial.Point) bool { return d.domain.Near(member, p) })
}

// byChance is the highest probability with which tests may have passed by luck, if a defect is to count as absent.
const byChance = 0.02

// unlikelyToPass reports whether so many tests in the region would hardly all pass while the defect is there.
func (d *defect) unlikelyToPass(tests int) bool {
	// Laplace's rule of succession. The first failure says nothing about the rate: it is why there is a finding.
	failures := float64(len(d.failed) - 1 + d.Reproduction.Failures)
	passes := float64(d.passesInside + d.Reproduction.Runs - d.Reproduction.Failures)
	chance := 1.0
	for i := range tests {
		chance *= (passes + float64(i) + 1) / (failures + passes + float64(i) + 2)
	}
	// The fit also sees the passes just outside the failures, and so may give a lower rate.
	return chance <= byChance && (d.FailureRate == 0 || math.Pow(1-d.FailureRate, float64(tests)) <= byChance)
}
