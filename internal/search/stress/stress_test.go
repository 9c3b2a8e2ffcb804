package stress

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

func walk() episode.Model {
	return episode.Model{Steps: 30, Step: 10, Disturbances: []episode.Disturbance{
		{Name: "x", Kind: episode.Bump, Distribution: "normal", SD: 1, Limit: 9, Duration: 1},
	}}
}

// stroll walks until |x| reaches 10, and returns the log-likelihood of the steps taken.
func stroll(model episode.Model, steps []float64) (logLikelihood float64, event bool, miss float64) {
	x, farthest := 0.0, 0.0
	for i, step := range steps {
		if x += step; math.Abs(x) >= 10 {
			return model.LogLikelihood(steps[:i+1]), true, 0
		}
		farthest = max(farthest, math.Abs(x))
	}
	return model.LogLikelihood(steps), false, 10 - farthest
}

func solve(solver Solver, settings search.StressSettings, seed uint64, budget int) (failures int, likeliest float64) {
	model, generator := walk(), rand.New(rand.NewPCG(seed, 0))
	likeliest = math.Inf(-1)
	for used := 0; used < budget; used += solver.BatchSize() {
		batch := make([]Played, solver.BatchSize())
		for i := range batch {
			steps := solver.Draw(generator)
			logLikelihood, event, miss := stroll(model, steps)
			if batch[i] = (Played{steps, settings.Return(logLikelihood, event, miss)}); event {
				failures, likeliest = failures+1, max(likeliest, logLikelihood)
			}
		}
		solver.Learn(batch)
	}
	return failures, likeliest
}

func TestRandomRolloutsOfTheWalkFailAboutOnceInNine(t *testing.T) {
	const episodes = 40_000
	failures, _ := solve(Rollouts{walk()}, search.DefaultStressSettings(), 1, episodes)
	rate := float64(failures) / episodes
	if t.Logf("%.2f %%", 100*rate); math.Abs(rate-0.109) > 0.005 {
		t.Error("want 10.9 %")
	}
}

func TestBothSolversReachALikelierFailureThanRandom(t *testing.T) {
	const seeds, budget = 31, 1000
	for _, form := range []search.RewardForm{search.StepForm, search.EpisodicForm} {
		settings := search.DefaultStressSettings()
		settings.Reward = form
		median := func(solver func() Solver) float64 {
			var best []float64
			for seed := range uint64(seeds) {
				_, likeliest := solve(solver(), settings, seed, budget)
				best = append(best, likeliest)
			}
			return slices.Sorted(slices.Values(best))[seeds/2]
		}
		random := median(func() Solver { return Rollouts{walk()} })
		mcts, cem := median(func() Solver { return NewMCTS(walk(), settings) }), median(func() Solver { return NewCEM(walk(), settings) })
		if t.Logf("%s: random %.2f, mcts %.2f, cem %.2f", form, random, mcts, cem); mcts <= random || cem <= random {
			t.Error("a solver is no better than random")
		}
	}
}

func TestTheRewardInBothForms(t *testing.T) {
	settings := search.StressSettings{Reward: search.StepForm, EventBonus: 7, EventFactor: 0.5, MissWeight: 2}
	got := []float64{settings.Return(-10, true, 0), settings.Return(-10, false, 3)}
	settings.Reward = search.EpisodicForm
	got = append(got, settings.Return(-10, true, 0), settings.Return(-10, false, 3))
	if want := []float64{-3, -16, -5, -16}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheTreeWidensWithTheRootOfItsVisits(t *testing.T) {
	settings := search.DefaultStressSettings()
	settings.Feed = 0
	tree := NewMCTS(walk(), settings)
	// An action is added while there are at most √N: the 21st at the 401st visit.
	if solve(tree, settings, 1, 400); len(tree.root.children) != 20 {
		t.Errorf("%d actions after 400 visits", len(tree.root.children))
	}
}

func TestTheCrossEntropyMethodLearnsAlikeFromSmallCycles(t *testing.T) {
	model, settings := walk(), search.DefaultStressSettings()
	fromOne, fromMany := NewCEM(model, settings), NewCEM(model, settings)
	inOne, inMany := New(fromOne, model, settings, 3), New(fromMany, model, settings, 3)
	whole := search.Cycle{Number: 1, Batch: inOne.Ask(0, nil)}
	for i, test := range whole.Batch.Tests {
		outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Feedback: &trial.Feedback{Miss: float64(i)}}
		whole.Outcomes = append(whole.Outcomes, outcome)
		inMany.Tell(search.Cycle{Number: i + 1, Batch: search.Batch{Tests: []search.Proposal{test}}, Outcomes: []trial.Outcome{outcome}})
	}
	inOne.Tell(whole)
	if fromOne.means[0] == 0 || !slices.Equal(fromOne.means, fromMany.means) {
		t.Errorf("the means are %v after one cycle and %v after many", fromOne.means, fromMany.means)
	}
}
