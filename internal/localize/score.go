package localize

import (
	"slices"

	"edrbench/internal/localize/symbols"
)

// Truth is what an evaluation knows of a fault: the variable that the faulty statement writes, and the
// failing run's frame in which it first goes wrong.
type Truth struct {
	Variable symbols.Range
	Frame    int
}

// Score is how well a method did on one fault.
type Score struct {
	// Rank is that of the first candidate within the true variable, or 0 if there is none.
	Rank int
	// Examined counts the addresses of all candidates up to and including that rank. Share is their part
	// of the updated addresses, and 1 if the variable is not among the candidates.
	Examined int
	Share    float64
	// Timed is set if the method gave a time, and Distance is the number of frames from it to the true one.
	Timed    bool
	Distance int
}

// Score rates one of the result's methods by the paper's definitions.
func (r Result) Score(method Method, truth Truth) Score {
	score := Score{Examined: r.Updated, Share: 1}
	if method.Moment != nil {
		score.Timed, score.Distance = true, max(method.Moment.Frame-truth.Frame, truth.Frame-method.Moment.Frame)
	}
	hit := slices.IndexFunc(method.Candidates, func(c Candidate) bool {
		return truth.Variable.Contains(c.Address) || symbols.Range{Address: c.Address, Size: c.Size}.Contains(truth.Variable.Address)
	})
	if hit < 0 {
		return score
	}
	score.Rank, score.Examined = method.Candidates[hit].Rank, 0
	for _, c := range method.Candidates {
		if c.Rank <= score.Rank {
			score.Examined += c.Size
		}
	}
	score.Share = float64(score.Examined) / float64(max(r.Updated, score.Examined))
	return score
}

// Figures is the paper's three measures over a number of faults.
type Figures struct {
	// Examined is the mean share of the updated addresses, and Timed the share of the faults that got a time.
	Examined, Timed float64
	// Distance is the mean over the faults that got a time, in frames.
	Distance float64
	// First and TopFive, which the paper lacks, are the shares of the faults whose variable has such a rank.
	First, TopFive float64
}

// Summarise averages the scores of one method.
func Summarise(scores []Score) Figures {
	var sum Figures
	for _, score := range scores {
		sum.Examined += score.Share
		if score.Rank == 1 {
			sum.First++
		}
		if score.Rank >= 1 && score.Rank <= 5 {
			sum.TopFive++
		}
		if score.Timed {
			sum.Timed++
			sum.Distance += float64(score.Distance)
		}
	}
	faults := float64(max(1, len(scores)))
	return Figures{sum.Examined / faults, sum.Timed / faults, sum.Distance / max(1, sum.Timed), sum.First / faults, sum.TopFive / faults}
}
