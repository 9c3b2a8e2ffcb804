package region

import (
	"math"
	"math/bits"
	"slices"

	"edrbench/internal/region/shape"
)

// Draws is the number of shapes that stand for a region's posterior, one to a bit of a Votes.
const Draws = 64

// LongCampaign is the number of verdicts from which a look at all of them takes a large part of an update's budget.
const LongCampaign = 20_000

// Votes has bit i set if a fit's shape i holds some position.
type Votes uint64

// Share is the probability that the position is in the region.
func (v Votes) Share() float64 { return float64(bits.OnesCount64(uint64(v))) / Draws }

// Fit is what the verdicts say about the shape of one region. It never changes.
type Fit struct {
	// Shapes are equally likely. There are fewer than Draws if the region may be a stray failure.
	Shapes []shape.Shape
	// Outlines are the parts of the shapes inside the space.
	Outlines []shape.Polygon
	// Form is the likeliest family, Axes its axes, and Best a likely shape of it.
	Form Form
	Axes []shape.Axis
	Best shape.Shape
	// Reach holds every shape.
	Reach shape.Extent
	// Suspects are some of the passes deep inside Best.
	Suspects []shape.Vec
	// Fitted is the number of failures that it rests on, and Passes the expected number inside it, apart
	// from those in a blurred edge.
	Fitted int
	Passes float64
	// Rate is the share of the tests inside that failed, reruns included and a blurred edge left out. Chance is the
	// probability that the next one does, given the other regions too.
	Rate, Chance float64
	// Blur is the width in milliseconds over which verdicts are mixed at an edge, or 0 if it seems sharp.
	Blur float64
	// Halfway is this fit with each side moved to the middle of the blur that it may have. The sides of
	// Shapes and Best lie beyond every failure.
	Halfway *Fit

	// failedRuns counts the failures and their reruns that failed.
	failedRuns int
	// noise is the likelihood of each blur and flake level, or nil if the region says nothing of them.
	noise *noiseTable
	// measured is the number of failures that noise rests on.
	measured int
	// flake and stray are the chances of noise that the fit assumed.
	flake, stray float64
	logEvidence  float64
	hull         shape.Polygon
	// witnesses are passes that earlier selections of evidence missed.
	witnesses []shape.Vec
	// leads has one entry to a family.
	leads []lead
	// sampler and populations are kept only until the fit is adopted.
	sampler     *sampler
	populations []*population
}

// lead holds a family's last proposal, and how far its evidence was behind that of the best family.
type lead struct {
	proposal *gaussian
	behind   float64
}

// Votes asks each shape about v.
func (f *Fit) Votes(v shape.Vec) Votes {
	var votes Votes
	if f.Reach.Near(v, 0) {
		for i, s := range f.Shapes {
			votes |= Votes(bit(s.Contains(v))) << i
		}
	}
	return votes
}

// Likely reports whether v is in the best shape, which is far quicker than a vote.
func (f *Fit) Likely(v shape.Vec) bool {
	return f.Form != Speck && f.Reach.Near(v, 0) && f.Best.Contains(v)
}

// weigh estimates the evidence for r's failures being one region, starting from an earlier fit if
// there is one. It gives up early on families that cannot reach the floor.
func (u *update) weigh(r *Region, earlier *Fit, floor float64) *Fit {
	const attempts, maxWitnesses = 3, 48
	for attempt := 1; ; attempt++ {
		fit := u.estimate(r, earlier, floor)
		// In a long campaign the next step takes milliseconds, which a spent budget cannot afford.
		if fit.logEvidence < floor || u.seen > LongCampaign && u.exhausted() {
			return fit
		}
		// The evidence is a selection, so the shapes may hold passes that were left out of it.
		missed := u.overlooked(fit.sampler.evidence, fit.leaders())
		fit.witnesses = slices.Concat(missed, fit.witnesses)
		fit.witnesses = fit.witnesses[:min(len(fit.witnesses), maxWitnesses)]
		if len(missed) == 0 || attempt == attempts || u.exhausted() {
			return fit
		}
		earlier = fit.restart()
	}
}

// restart is a starting point for a fit to other evidence, which gives every family a new chance.
func (f *Fit) restart() *Fit {
	start := &Fit{Form: f.Form, Axes: f.Axes, Best: f.Best, Blur: f.Blur, witnesses: f.witnesses, leads: slices.Clone(f.leads)}
	for i := range start.leads {
		start.leads[i].behind = 0
	}
	return start
}

// leaders returns the heaviest shape of each family that has a large share of the evidence.
func (f *Fit) leaders() []shape.Shape {
	var shapes []shape.Shape
	for _, p := range f.populations {
		if p != nil && len(p.samples) > 0 && p.logEvidence > f.logEvidence-1.5 {
			shapes = append(shapes, f.sampler.shapeOf(p.family, p.samples[0]))
		}
	}
	return shapes
}

func (u *update) estimate(r *Region, earlier *Fit, floor float64) *Fit {
	const negligible, retryChance = 9, 0.2
	fit := &Fit{Fitted: len(r.Failures), logEvidence: math.Inf(-1), leads: make([]lead, len(u.families))}
	var guide shape.Shape
	if earlier != nil {
		guide, fit.witnesses, fit.Form, fit.Axes = earlier.Best, earlier.witnesses, earlier.Form, earlier.Axes
		fit.Blur, fit.noise, fit.measured = earlier.Blur, earlier.noise, earlier.measured
		copy(fit.leads, earlier.leads)
	}
	if earlier == nil || earlier.Fitted == 1 {
		fit.Blur = u.blur
	}
	e := u.gather(r, guide, fit.witnesses, fit.Blur)
	fit.failedRuns, fit.flake, fit.stray = e.failedRuns, u.flake, u.strayChance
	s := newSampler(e, &u.flakiness, u.rng)
	fit.hull, fit.sampler = e.hull, s
	leader := floor
	try := func(i int) {
		p := s.populate(&u.families[i], fit.leads[i].proposal, leader)
		fit.populations[i], leader = p, max(leader, p.logEvidence)
	}
	fit.populations = make([]*population, len(u.families))
	var postponed []int
	for i, f := range u.families {
		switch {
		case e.failures < f.minFailures || f.concave && e.convex.enclosed == 0:
		case f.form == Stripes && (earlier == nil || earlier.Form != Stripes || earlier.Axes[0] != f.axes[0]):
			// Stripes are tried only after mergeIntoStripes has found three bands, because some period fits any small set of
			// failures.
		case f.pose != nil && fit.leads[i].behind > 3 && u.rng.Float64() > retryChance*negligible/fit.leads[i].behind:
			postponed = append(postponed, i)
		default:
			try(i)
		}
	}
	for _, i := range postponed {
		// More verdicts only lower a family's evidence, so the last estimate bounds it.
		if earlier.logEvidence-fit.leads[i].behind > leader-2 {
			try(i)
		}
	}
	for _, p := range fit.populations {
		if p != nil && p.logEvidence > leader-3 {
			p.deepen(s, 6)
		}
	}
	fit.total(u.logStray(e.failedRuns))
	for i, p := range fit.populations {
		if p != nil {
			fit.leads[i].behind = fit.logEvidence - p.logEvidence
		} else if earlier != nil && fit.leads[i].behind > 0 {
			fit.leads[i].behind = max(fit.leads[i].behind+fit.logEvidence-earlier.logEvidence, 0)
		}
	}
	u.work += s.work
	return fit
}

// populate makes a first estimate of a family's evidence.
func (s *sampler) populate(f *family, earlier *gaussian, leader float64) *population {
	p := &population{family: f, logEvidence: math.Inf(-1)}
	if f.pose == nil {
		// Sample a family on the axes only if its tightest shape could beat the best family so far.
		var tight sample
		f.place(s.evidence, &tight.params, &s.levels)
		if passes, _ := s.passesInside(f, &tight, s.tighten(f, &s.convex, &tight)); s.logLikelihood(passes) > leader {
			p.round(s, independent(params{}))
		}
		return p
	}
	if earlier != nil {
		p.round(s, *earlier)
	}
	if p.effective < 3 || p.logEvidence < leader-5 {
		p.round(s, f.pose.guess(s.evidence))
	}
	p.sampleWhilePromising(s, leader)
	return p
}

func (f *Fit) total(logStray float64) {
	f.logEvidence = logStray
	for _, p := range f.populations {
		if p != nil {
			f.logEvidence = logAdd(f.logEvidence, p.logEvidence)
		}
	}
}

// drawShapes draws the shapes of a fit that weigh returned.
func (u *update) drawShapes(fit *Fit) {
	const wanted = 24
	s, logStray := fit.sampler, u.logStray(fit.failedRuns)
	s.work = 0
	for _, p := range fit.populations {
		if p != nil && len(p.samples) > 0 {
			p.deepen(s, wanted*math.Exp(p.logEvidence-fit.logEvidence))
		}
	}
	fit.total(logStray)
	fit.Reach, fit.Form, fit.Axes = shape.ExtentOf(fit.hull), Speck, nil
	leader, due := logStray, u.rng.Float64()
	for i, p := range fit.populations {
		if p == nil || len(p.samples) == 0 {
			continue
		}
		if p.family.pose != nil {
			next := p.next()
			fit.leads[i].proposal = &next
		}
		if p.logEvidence > leader {
			leader, fit.Form, fit.Axes, fit.Best = p.logEvidence, p.family.form, p.family.axes, s.shapeOf(p.family, p.samples[0])
		}
		for _, drawn := range p.samples {
			due -= Draws * math.Exp(drawn.logWeight-fit.logEvidence)
			if due < 0 {
				built := s.shapeOf(p.family, drawn)
				outline := built.Outline(u.plane.bounds)
				for ; due < 0 && len(fit.Shapes) < Draws; due++ {
					fit.Shapes, fit.Outlines = append(fit.Shapes, built), append(fit.Outlines, outline)
					fit.Passes += drawn.passes / Draws
				}
				reachOver(&fit.Reach, built, outline)
			}
		}
	}
	fit.Suspects = suspects(fit.Best, &s.concave, s.fringe)
	runs := float64(fit.failedRuns)
	fit.Rate, fit.Chance = runs/(runs+math.Round(fit.Passes)), 1-u.flakiness.mean()
	fit.sampler, fit.populations = nil, nil
	u.work += s.work + 1500*Draws
}

// reachOver widens an extent to hold a shape, whose curved edge bulges a little beyond its outline.
func reachOver(reach *shape.Extent, s shape.Shape, outline shape.Polygon) {
	if len(outline) == 0 {
		return
	}
	extent := shape.ExtentOf(outline)
	for axis := range shape.Axes {
		bulge := 1e-6
		if len(s) > 0 && s[0].Kind != shape.Line {
			bulge = 0.02 * (extent.Hi[axis] - extent.Lo[axis])
		}
		reach.Lo[axis] = min(reach.Lo[axis], extent.Lo[axis]-bulge)
		reach.Hi[axis] = max(reach.Hi[axis], extent.Hi[axis]+bulge)
	}
}
