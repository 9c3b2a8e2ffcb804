package region

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// maxRegions bounds the work on a landscape that is mostly noise. Further failures stay loose.
const maxRegions = 48

// Region is a set of failures that are taken for one defect.
type Region struct {
	Reason   trial.Reason
	Failures []shape.Vec
	*Fit

	label label
	// stale is set while verdicts that matter are not in the fit.
	stale bool
	// unreviewed is set from a refit until merging and splitting have been tried, and surprise is
	// how much evidence those refits lost.
	unreviewed bool
	surprise   float64
}

// Lone reports whether the region is one failure that neither another test nor a rerun has confirmed.
func (r *Region) Lone() bool { return len(r.Failures) == 1 && r.failedRuns == 1 }

// looseFailure is in no region. A stray one has been found to have none around it.
type looseFailure struct {
	entry
	stray bool
}

// Map is the regions that the first entries of an archive show. It never changes, and its zero
// value is the map of no entries.
type Map struct {
	regions []*Region
	loose   []looseFailure
	strays  int
	twins   twins
	seen    int
	// flake is the expected chance that a test inside a new region passes.
	flake float64
}

// Chance is the probability that a test inside a region that has not been seen yet fails.
func (m *Map) Chance() float64 { return 1 - m.flake }

// Regions returns the regions, which the caller must not change.
func (m *Map) Regions() []*Region { return m.regions }

// Loose yields each failure that is in no region, and whether it has been found to be alone.
func (m *Map) Loose(yield func(trial.Point, bool) bool) {
	for _, failure := range m.loose {
		if !yield(failure.at.Point(), failure.stray) {
			return
		}
	}
}

// update builds the next map.
type update struct {
	Map
	plane    *Plane
	families []family
	// flakiness and blur are what the other regions lead one to expect of those being fitted.
	flakiness flakiness
	blur      float64
	// strayChance is the probability that a test outside every region fails.
	strayChance float64
	// ramps has one entry for each flake level.
	ramps [len(flakiness{})]ramp
	rng   *rand.Rand
	// work is a count of steps, scaled to be roughly nanoseconds. No new fit starts beyond limit.
	work, limit int
	// fewVoters is set while there are too many verdicts to ask every shape about each.
	fewVoters bool
}

// Update returns the map of the whole archive and the work that it took, in steps of roughly a
// nanosecond. It stops refining at about the budget, and leaves the rest to a later update.
// The result depends on its arguments alone.
func (m *Map) Update(plane *Plane, seed uint64, budget int) (*Map, int) {
	plane.update()
	u := &update{Map: *m, plane: plane, families: newFamilies(), rng: rand.New(rand.NewPCG(seed, uint64(len(plane.entries))))}
	u.loose, u.regions = slices.Clone(m.loose), slices.Clone(m.regions)
	for i, r := range u.regions {
		own := *r
		own.Failures = slices.Clip(r.Failures)
		u.regions[i] = &own
	}
	u.work = 5000 + 10*len(u.loose)
	// A long archive is taken in growing parts: regions are cheap to find in few verdicts, and then only need refining.
	var ends []int
	for end := len(plane.entries); len(ends) == 0 || end > m.seen+32; end = end * 2 / 3 {
		ends = append(ends, end)
	}
	for left, end := range slices.Backward(ends) {
		u.limit = u.work + (budget-u.work)/min(left+1, 4)
		u.read(end)
		u.refineAll()
	}
	return new(u.Map), u.work
}

// Review returns the map after every region has been fitted, merged and split once more.
func (m *Map) Review(plane *Plane, seed uint64, budget int) (*Map, int) {
	again := *m
	again.regions = nil
	for _, r := range m.regions {
		own := *r
		own.stale, own.surprise = true, suspiciousLoss
		again.regions = append(again.regions, &own)
	}
	return again.Update(plane, seed, budget)
}

func (u *update) exhausted() bool { return u.work >= u.limit }

// read takes in the archive's entries up to end, and gives the failures to the regions that expect them.
func (u *update) read(end int) {
	fresh := u.plane.entries[u.seen:end]
	u.seen, u.fewVoters = end, len(fresh)+len(u.loose) > 500
	u.strayChance = u.learnStrayChance()
	old := len(u.loose)
	for _, e := range fresh {
		if u.WantsTwins() {
			u.countTwin(e)
		}
		if e.label >= reported && !u.claim(e) {
			u.loose = append(u.loose, looseFailure{entry: e})
		}
	}
	for _, r := range u.regions {
		var objections [Draws]int
		for _, e := range fresh {
			if r.stale && len(u.loose) == old {
				break
			}
			r.stale = r.stale || u.showsBlur(r, e.at)
			if e.label == passed || e.label >= reported && !e.label.joins(r.label) {
				votes := u.votes(r, e.at)
				// A further pass deep inside a region that already holds many passes changes little.
				r.stale = r.stale || votes != 0 && (^votes != 0 || u.rng.Float64()*r.Passes < 10)
				if e.label == passed {
					tally(&objections, votes)
				}
			}
		}
		u.absorb(r, old, &objections)
	}
	u.learnNoise()
}

// showsBlur reports whether a verdict lies where it would move r's halfway shapes.
func (u *update) showsBlur(r *Region, v shape.Vec) bool {
	const least = 10
	u.work += 6
	return r.Halfway != r.Fit && r.Halfway.Reach.Near(v, r.Blur) && math.Abs(r.Best.Depth(v)) < 2*max(r.Blur, least)
}

// focus prepares the fits that may replace some regions. A region's own noise must not count twice, or a loose
// shape would vouch for the flakiness that it needs.
func (u *update) focus(regions ...*Region) {
	expected := u.expectedNoise(regions...)
	u.flakiness, u.blur = expected.flakiness(), expected.blur()
	u.strayChance = u.learnStrayChance(regions...)
	if u.blur == 0 && !slices.ContainsFunc(regions, func(r *Region) bool { return len(r.Failures) > 3 }) {
		// Until blur is ruled out, a few failures may all lie in a blurred edge, where half of the tests pass.
		const inEdge = 0.7
		u.flakiness.allowHalf(inEdge * expected.blurred())
	}
}

// learnNoise updates the beliefs about flakiness and strays. The fits that assumed other ones become stale.
func (u *update) learnNoise() {
	u.focus()
	for i, level := range u.flakiness {
		u.ramps[i] = newRamp(level.rate, u.strayChance)
	}
	const flaky, fewStrays = 0.3, 8
	flake := new(new(u.expectedNoise()).flakiness()).mean()
	if u.flake < flaky && flake >= flaky && u.strays < fewStrays {
		u.reopenStrays()
	}
	u.flake = flake
	for _, r := range u.regions {
		r.stale = r.stale || math.Abs(r.flake-u.flake) > noticeable || r.Fitted < 4 && u.strayChance > 2*r.stray
	}
}

func (u *update) votes(r *Region, v shape.Vec) Votes {
	u.work += 6
	if !r.Reach.Near(v, 0) {
		return 0
	}
	if !u.fewVoters {
		u.work += 12 * Draws
		return r.Votes(v)
	}
	// Each of a few shapes votes for its neighbours too.
	const group = 8
	var votes Votes
	for i := 0; i < len(r.Shapes); i += group {
		votes |= Votes(bit(r.Shapes[i].Contains(v))) * (1<<group - 1) << i
	}
	u.work += 12 * Draws / group
	return votes
}

func tally(counts *[Draws]int, votes Votes) {
	for i := 0; votes != 0; i, votes = i+1, votes>>1 {
		counts[i] += int(votes & 1)
	}
}

// claim gives a failure to the region that most expects it, if one does.
func (u *update) claim(failure entry) bool {
	var owner *Region
	most := 0.5
	for _, r := range u.regions {
		if r.label.joins(failure.label) {
			if share := u.votes(r, failure.at).Share(); share > most {
				owner, most = r, share
			}
		}
	}
	if owner != nil {
		u.join(owner, failure)
		owner.stale = owner.stale || most < 1 || len(owner.Failures) > 2*owner.Fitted
	}
	return owner != nil
}

func (u *update) join(r *Region, failure entry) {
	if len(r.Failures) == cap(r.Failures) {
		u.work += 8 * len(r.Failures)
	}
	r.Failures = append(r.Failures, failure.at)
	r.label = max(r.label, failure.label)
	r.Reason = u.plane.reason(r.label)
}

// absorb gives r the loose failures, from an index on, that its best shape holds. The best shape holds the most such
// failures and the fewest new passes. Only one shape is used, because two shapes may be guesses that exclude each
// other.
func (u *update) absorb(r *Region, from int, objections *[Draws]int) {
	var support [Draws]int
	for _, failure := range u.loose[from:] {
		if !r.label.joins(failure.label) {
			continue
		}
		// A failure that few of the shapes hold is more likely a stray.
		if votes := u.votes(r, failure.at); votes.Share() > 2*u.strayChance {
			tally(&support, votes)
		}
	}
	var best shape.Shape
	most := 0
	for i, s := range r.Shapes {
		if score := 2*support[i] - objections[i]; score > most {
			best, most = s, score
		}
	}
	if most == 0 {
		return
	}
	kept := u.loose[:from]
	for _, failure := range u.loose[from:] {
		if !r.label.joins(failure.label) || !best.Contains(failure.at) {
			kept = append(kept, failure)
			continue
		}
		u.join(r, failure.entry)
		u.strays -= int(bit(failure.stray))
	}
	u.loose, r.stale = kept, true
}

// refineAll refits, reviews and starts regions until nothing is left to do or the budget is spent.
func (u *update) refineAll() {
	for half := (u.work + u.limit) / 2; !u.exhausted(); {
		// Refits come first. After half of the budget, one review or new region gets a turn, so that refits cannot use it
		// all.
		if u.work > half {
			half = u.limit
			if r := u.pick(func(r *Region) bool { return r.unreviewed && !r.stale }); r != nil && u.rng.IntN(2) == 0 {
				u.review(r)
			} else {
				u.startRegion()
			}
		} else if r := u.pick(func(r *Region) bool { return r.stale }); r != nil {
			u.refit(r)
		} else if r := u.pick(func(r *Region) bool { return r.unreviewed }); r != nil {
			u.review(r)
		} else if !u.startRegion() {
			return
		}
	}
}

// pick chooses a due region at random, so that each gets its turn even with a small budget.
func (u *update) pick(due func(*Region) bool) *Region {
	first := u.rng.IntN(len(u.regions) + 1)
	for i := range u.regions {
		if r := u.regions[(first+i)%len(u.regions)]; due(r) {
			return r
		}
	}
	return nil
}

// startRegion makes a region of the newest failure that has not had one.
func (u *update) startRegion() bool {
	if len(u.regions) >= maxRegions {
		return false
	}
	for i, failure := range slices.Backward(u.loose) {
		if !failure.stray {
			u.loose = slices.Delete(u.loose, i, i+1)
			r := &Region{}
			u.join(r, failure.entry)
			u.adoptNeighbours(r)
			u.refit(r)
			return true
		}
	}
	return false
}

func (u *update) remove(r *Region) {
	u.regions = slices.DeleteFunc(u.regions, func(other *Region) bool { return other == r })
}

// install gives r a fit that weigh returned, and puts it on the map.
func (u *update) install(r *Region, fit *Fit) {
	u.drawShapes(fit)
	r.Fit, r.stale = fit, false
	u.measureBlur(r)
	if !slices.Contains(u.regions, r) {
		u.regions = append(u.regions, r)
	}
	u.absorb(r, 0, &[Draws]int{})
}
