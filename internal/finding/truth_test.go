package finding_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/trial"
)

var firstSeed = flag.Uint64("first-seed", 1, "the first seed of BenchmarkTruth and BenchmarkDefaultCampaign")
var outlineTrials = flag.Int("outline", 60, "the outline trials of BenchmarkTruth")

// nearlyAll is the share of a region that a finding must hold, and of a firm rule that must fail.
const nearlyAll = 0.98

const sharpMs = 25

// score compares findings with the truth.
type score struct {
	defects, held, findings, firm, firmAndTrue float64
	// sharp counts the firm findings whose every time is known to sharpMs.
	sharp                  float64
	saidFlaky, saidBlurred float64
	// sizes has, for each defect that is held, the volume of bounds plus uncertainty over its own.
	sizes         []float64
	misses, vague []string
	probes        []trial.Vector
}

// stated returns the test for a point being within a finding's bounds, plus so many times its uncertainty.
func stated(domain trial.Domain, f finding.Finding, uncertainties float64) func(*trial.Vector) bool {
	var box boxes.Box
	axes := boxes.NewAxes(domain)
	for i := range axes {
		c, name := boxes.Condition{Axis: &axes[i]}, axes[i].Name
		if name == "t_start + t_end" && len(domain.Parameters) == 0 {
			name = "sum"
		}
		bounds, named := f.Bounds[name]
		below, above := uncertainties*f.Uncertainty[name][0], uncertainties*f.Uncertainty[name][1]
		if !named || c.Nominal && above > 0 {
			continue
		}
		c.Lo, c.Hi = bounds[0]-below-c.Step/4, bounds[1]+above+c.Step/4
		for value := c.Min; c.Nominal && value <= c.Max; value++ {
			if !slices.Contains(f.Categories[name], int(value)) {
				c.Barred |= c.Bit(value)
			}
		}
		box = append(box, c)
	}
	return box.Holds
}

// claimed returns the test for a point that a rule says fails. It is nil if the rule only says where failures lie.
func claimed(domain trial.Domain, f finding.Finding) func(*trial.Vector) bool {
	switch f.Shape {
	case finding.ShapeEverywhere, finding.ShapeBand, finding.ShapeBox:
		return stated(domain, f, 0)
	case finding.ShapeIrregular:
		return nil
	}
	return func(v *trial.Vector) (inside bool) {
		for i, a := range f.Outline {
			b := f.Outline[(i+1)%len(f.Outline)]
			ax, ay, bx, by := float64(a[0]), float64(a[1]), float64(b[0]), float64(b[1])
			if (ay > v[1]) != (by > v[1]) && v[0] < ax+(v[1]-ay)*(bx-ax)/(by-ay) {
				inside = !inside
			}
		}
		return inside
	}
}

func where(points []trial.Vector, holds func(*trial.Vector) bool) (some []trial.Vector) {
	for i := range points {
		if holds(&points[i]) {
			some = append(some, points[i])
		}
	}
	return some
}

func mostly(points []trial.Vector, holds func(*trial.Vector) bool) bool {
	return float64(len(where(points, holds))) >= nearlyAll*float64(len(points))
}

// add judges one campaign. A defect counts as held if one single finding of its failures holds it.
func (s *score) add(seed uint64, l landscape, failures []trial.Vector, report finding.Report) {
	for rng := rand.New(rand.NewPCG(1, 1)); len(s.probes) < 300_000; {
		s.probes = append(s.probes, l.domain.Place(func(int) float64 { return rng.Float64() }))
	}
	for i, d := range l.defects {
		shows := func(v *trial.Vector) bool { return d.holds(v) && l.defectAt(v) == i }
		own, region, size := where(failures, shows), where(s.probes, shows), math.Inf(1)
		if len(own) == 0 || len(region) == 0 {
			continue
		}
		var said []string
		for _, f := range report.Findings {
			if f.Reason != d.reason || len(where(own, stated(l.domain, f, 0))) == 0 {
				continue
			}
			said = append(said, fmt.Sprint(f.Failures, " failures: ", f.Rule, f.Uncertainty))
			if reach := stated(l.domain, f, 1); mostly(region, reach) {
				size = min(size, float64(len(where(s.probes, reach)))/float64(len(region)))
			}
		}
		if s.defects++; math.IsInf(size, 1) {
			s.misses = append(s.misses, fmt.Sprintf("seed %d: defect %d, with %d failures, is not held by %q", seed, i, len(own), said))
		} else {
			s.held, s.sizes = s.held+1, append(s.sizes, size)
		}
	}
	for _, f := range report.Findings {
		if f.Unreproduced {
			continue
		}
		if strings.Contains(f.Rule, "of the tests") {
			s.saidFlaky++
		}
		if strings.Contains(f.Rule, "is blurred") {
			s.saidBlurred++
		}
		claim := claimed(l.domain, f)
		if isSharp(f) {
			s.sharp++
		} else {
			s.vague = append(s.vague, fmt.Sprintf("seed %d: vague, with %d failures: %s %v", seed, f.Failures, f.Rule, f.Uncertainty))
		}
		if s.findings++; f.Tentative || claim == nil {
			continue
		}
		if s.firm++; mostly(where(s.probes, claim), l.mayFail) {
			s.firmAndTrue++
		} else {
			s.misses = append(s.misses, fmt.Sprintf("seed %d: not true, with %d failures: %s", seed, f.Failures, f.Rule))
		}
	}
}

func isSharp(f finding.Finding) bool {
	for _, axis := range []string{"t_start", "t_end", "duration", "sum"} {
		if margin := f.Uncertainty[axis]; max(margin[0], margin[1]) > sharpMs {
			return false
		}
	}
	return !f.Tentative
}

func (s *score) size(quantile float64) float64 {
	if len(s.sizes) == 0 {
		return math.Inf(1)
	}
	slices.Sort(s.sizes)
	return s.sizes[int(quantile*float64(len(s.sizes)-1))]
}

func (s *score) report(b *testing.B) {
	b.ReportMetric(s.defects, "defects")
	b.ReportMetric(100*s.held/s.defects, "%held")
	b.ReportMetric(100*s.firm/s.findings, "%firm")
	b.ReportMetric(100*s.sharp/s.findings, "%sharp")
	b.ReportMetric(100*s.firmAndTrue/s.firm, "%true")
	b.ReportMetric(100*s.saidFlaky/s.findings, "%flaky")
	b.ReportMetric(100*s.saidBlurred/s.findings, "%blurred")
	b.ReportMetric(s.size(0.5), "size-median")
	b.ReportMetric(s.size(0.9), "size-p90")
	if testing.Verbose() {
		b.Log(strings.Join(slices.Concat(s.misses, s.vague), "\n"))
	}
}

type kind struct {
	name      string
	landscape func(seed uint64) landscape
}

var noisyKinds = []kind{{"half", noisy(0.5, 0, 0)}, {"strays", noisy(0, 0.02, 0)}, {"blurred", noisy(0, 0, 20)}}

var kinds = []kind{{"default", defaultDefects}, {"planar", planar}, {"flaky", flaky}, {"six", sixDimensions}}

func (s *score) search(tb testing.TB, l landscape, strategy string, seed uint64, outline int) {
	const defaultTrials = 240
	failures, report := l.campaign(tb, strategy, seed, defaultTrials, outline)
	s.add(seed, l, failures, report)
}

func TestFindingsHoldTheTruthAndFirmRulesAreTrue(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			var s score
			for seed := range uint64(5) {
				s.search(t, kind.landscape(seed+1), "ea", seed+1, 0)
			}
			// Findings that were all tentative, or all as wide as the space, would never be wrong.
			if len(s.misses) > 0 || 5*s.firm < s.findings || s.size(0.25) > 2 {
				t.Errorf("%g of %g findings are firm, with the sizes %.1f; wrong: %q", s.firm, s.findings, s.sizes, s.misses)
			}
		})
	}
}

func TestTheOutlineMakesRulesSharp(t *testing.T) {
	var s score
	for seed := range uint64(3) {
		s.search(t, defaultDefects(0), "ea", seed+1, 60)
	}
	if len(s.misses) > 0 || s.sharp < 0.85*s.findings || s.saidFlaky+s.saidBlurred > 0 {
		t.Errorf("%g findings are called flaky, and %g blurred; vague: %q; wrong: %q", s.saidFlaky, s.saidBlurred, s.vague, s.misses)
	}
}

// BenchmarkTruth runs one seed an iteration. With -v it logs what was wrong.
func BenchmarkTruth(b *testing.B) {
	for _, kind := range slices.Concat(kinds, noisyKinds) {
		for _, strategy := range []string{"ea", "boundary", "random"} {
			b.Run(kind.name+"/"+strategy, func(b *testing.B) {
				var s score
				for seed := *firstSeed; b.Loop(); seed++ {
					s.search(b, kind.landscape(seed), strategy, seed, *outlineTrials)
				}
				s.report(b)
			})
		}
	}
}

// BenchmarkDefaultCampaign judges what the program prints after a campaign on the simulated ECU.
func BenchmarkDefaultCampaign(b *testing.B) {
	output := func(words ...string) []byte {
		printed, err := exec.Command(words[0], words[1:]...).Output()
		if err != nil {
			b.Fatalf("%q: %v", words, err)
		}
		return printed
	}
	program := filepath.Join(b.TempDir(), "edrbench")
	output("go", "build", "-o", program, "edrbench/cmd/edrbench")
	var s score
	for seed := *firstSeed; b.Loop(); seed++ {
		data := b.TempDir()
		output(program, "run", "--bus", "sim", "--data", data, "--seed", fmt.Sprint(seed))
		var report finding.Report
		if err := json.Unmarshal(output(program, "explain", "--json", "--data", data), &report); err != nil {
			b.Fatal(err)
		}
		// Every failure is in a finding, so the examples show which defects were found.
		var examples []trial.Vector
		for _, f := range report.Findings {
			examples = append(examples, trial.Vector{float64(f.Example.Start), float64(f.Example.End)})
		}
		s.add(seed, defaultDefects(seed), examples, report)
	}
	s.report(b)
}
