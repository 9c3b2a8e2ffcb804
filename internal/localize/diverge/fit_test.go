package diverge

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/localize/localizetest/breaker"
	"edrbench/internal/localize/memory"
)

var moreCases = flag.String("cases", "", "a `folder` of further cases for BenchmarkFitWeights, as BenchmarkLocalisation keeps them")

// guesses is where a fit starts, and what it is drawn back to. No weight may change its sign.
func guesses() clues {
	return clues{
		effects: 0.5, effectsJustBefore: -1, standingEffects: -1, oldEffects: -1, outshone: -1, laterEffects: -0.5, tripsAtBuildUp: -1, atLastInput: 0.5, unexplainedAtLast: 0.3,
		departsNow: 2, departsSoon: 1.5, stillDeparted: 1, missesWrite: 1, takesNewValue: 1, takesOddValue: 1, outlasts: 2,
		apartBefore: 0.5, losesRace: 1, losesRaceAtZero: 1, writtenAlike: 1, brokenCopy: 3, leftOver: 1, leftOverKept: 0.5, leftOverTurns: 0.5,
		apartAfter: 1, carriesOn: 1.5, runsOut: 2, notRestarted: 2, builtUp: 5, unlikeAlone: 1, unlikeFar: 0.5,
		moduleDeparts: 1, moduleWritten: 1, moduleRaces: 0.5, moduleDepartsFirst: 0.5, restless: -0.5, erratic: -0.5, element: -0.5, relatives: -1,
	}
}

// example is a fault whose cause is known.
type example struct {
	localizetest.Case
	source    string
	inquiries []*inquiry
}

func newExample(t testing.TB, source string, c localizetest.Case) *example {
	t.Helper()
	inquiries, err := inquireAll(t.Context(), c.Set, memory.NewLayout(c.Set))
	if err != nil {
		t.Fatal(err)
	}
	return &example{c, source, inquiries}
}

func (e *example) isVariable(h *hypothesis) bool { return e.Overlaps(h.Range) }
func (e *example) isTime(h *hypothesis) bool     { return max(h.t-e.Frame, e.Frame-h.t) <= 1 }

// pull adds the gradient of the logarithm of the belief in the right hypotheses.
func (e *example) pull(gradient, at *clues, isRight func(*example, *hypothesis) bool, share float64) {
	// Some faults leave no trace that could be found. They must not pull.
	const traceless = 0.003
	q, right := e.inquiries[0], 0.0
	chances := q.chances(at)
	for i, chance := range chances {
		right += chance * bit(isRight(e, &q.hypotheses[i]))
	}
	for i, chance := range chances {
		h := &q.hypotheses[i]
		floats.AddScaled(gradient[:], share*chance*(bit(isRight(e, h))-right)/(right+traceless), h.clues[:])
	}
}

// fit is a logistic regression by Adam's steps. Many faults of one variable count less each.
func fit(examples []*example, isRight func(*example, *hypothesis) bool) clues {
	const steps, rate, stiffness = 60, 0.3, 1.5
	alike := map[string]float64{}
	for _, e := range examples {
		alike[e.source+e.Variable.Name]++
	}
	prior, at := guesses(), guesses()
	var mean, square clues
	for step := 1.0; step <= steps; step++ {
		var gradient clues
		for _, e := range examples {
			e.pull(&gradient, &at, isRight, 1/math.Sqrt(alike[e.source+e.Variable.Name]))
		}
		for i, g := range gradient {
			g -= stiffness * (at[i] - prior[i])
			mean[i], square[i] = 0.7*mean[i]+0.3*g, 0.9*square[i]+0.1*g*g
			at[i] += rate * (1 - step/(steps+2)) * mean[i] / (math.Sqrt(square[i]/(1-math.Pow(0.9, step))) + 1e-9)
			at[i] *= bit(at[i]*prior[i] > 0)
		}
	}
	return at
}

func fitBoth(examples []*example) *weights {
	return &weights{fit(examples, (*example).isVariable), fit(examples, (*example).isTime)}
}

// clueNames reads the constants' names from their source.
func clueNames(t testing.TB) (names []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "clues.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if constant, is := node.(*ast.ValueSpec); is {
			names = append(names, constant.Names[0].Name)
		}
	}
	return names[:clueCount]
}

func printClues(t testing.TB, field string, values clues) {
	t.Helper()
	var pairs []string
	for i, name := range clueNames(t) {
		pairs = append(pairs, fmt.Sprintf("%s: %g,", name, math.Round(10*values[i])/10+0))
	}
	fmt.Println(field + ": clues{")
	for line := range slices.Chunk(pairs, 6) {
		fmt.Println(strings.Join(line, " "))
	}
	fmt.Println("},")
}

func gatherExamples(b *testing.B) (examples []*example) {
	b.Helper()
	for _, c := range cases() {
		examples = append(examples, newExample(b, "small", c))
	}
	count := 0
	for fault := range breaker.Faults(1) {
		// A third of the captures have the further runs, since captures without them must do well too.
		examples = append(examples,
			newExample(b, "reset", fault.Capture(breaker.Bench{Wide: count%3 == 0})),
			newExample(b, "free", fault.Capture(breaker.Bench{Free: true, Wide: count%3 == 1})))
		count++
	}
	if *moreCases == "" {
		return examples
	}
	manifests, _ := filepath.Glob(filepath.Join(*moreCases, "*", "*", capture.ManifestName))
	for _, manifest := range manifests {
		c, err := localizetest.LoadCase(filepath.Dir(manifest))
		if err != nil {
			b.Fatal(err)
		}
		examples = append(examples, newExample(b, filepath.Dir(filepath.Dir(manifest)), c))
	}
	return examples
}

// tally counts the results of some examples.
type tally struct{ faults, listed, first, topFive, ownTopFive, timed float64 }

func (y *tally) add(e *example, by *weights) {
	y.faults++
	report := conclude(e.inquiries, by)
	if len(report.Candidates) == 0 {
		return
	}
	place := slices.IndexFunc(report.Candidates, func(c Candidate) bool { return e.Overlaps(c.Range) })
	unjoined := e.inquiries[0].suspects(beliefs(e.inquiries, &by.variable))
	y.listed, y.first, y.topFive = y.listed+bit(place >= 0), y.first+bit(place == 0), y.topFive+bit(place >= 0 && place < 5)
	y.ownTopFive += bit(slices.ContainsFunc(unjoined[:min(len(unjoined), 5)], func(s Suspect) bool { return e.Overlaps(s.Range) }))
	y.timed += bit(max(report.Frame-e.Frame, e.Frame-report.Frame) <= 2)
}

// BenchmarkFitWeights prints the body of fitted. Its figures are for the breaker's mutants, each ranked by weights that
// were fitted without any fault of its module.
func BenchmarkFitWeights(b *testing.B) {
	const folds = 4
	for b.Loop() {
		examples, foldOf := gatherExamples(b), map[string]int{}
		all := fitBoth(examples)
		printClues(b, "variable", all.variable)
		printClues(b, "time", all.time)
		tallies := map[string]*tally{"reset": {}, "free": {}}
		heldOut := func(e *example, fold int) bool {
			module, _, _ := strings.Cut(e.Variable.Name, ".")
			if _, known := foldOf[module]; !known && tallies[e.source] != nil {
				foldOf[module] = len(foldOf) % folds
			}
			return tallies[e.source] != nil && foldOf[module] == fold
		}
		for fold := range folds {
			by := fitBoth(slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return heldOut(e, fold) }))
			for _, e := range examples {
				if heldOut(e, fold) {
					tallies[e.source].add(e, by)
				}
			}
		}
		for bench, y := range tallies {
			b.ReportMetric(y.faults, bench+"-mutants")
			for name, count := range map[string]float64{"listed": y.listed, "first": y.first, "top5": y.topFive, "top5-unjoined": y.ownTopFive, "timed": y.timed} {
				b.ReportMetric(100*count/y.faults, bench+"-%"+name)
			}
		}
	}
}
