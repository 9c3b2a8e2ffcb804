package localize

import (
	"math"
	"testing"

	"edrbench/internal/localize/symbols"
)

// The rows are the paper's Table 4: updated addresses, the sizes of R1 to R3, the fault's rank, and the distance or -1.
func TestScoresGiveThePapersFigures(t *testing.T) {
	var scores []Score
	for _, row := range [][6]int{
		{187, 1, 3, 7, 1, 0}, {195, 1, 1, 7, 1, 0}, {200, 1, 1, 4, 2, 1}, {221, 0, 0, 20, 3, -1}, {179, 0, 0, 17, 3, -1},
		{170, 1, 3, 5, 1, 0}, {132, 2, 4, 6, 2, 1}, {289, 2, 4, 4, 3, 4}, {167, 1, 1, 3, 3, 1}, {163, 1, 3, 15, 1, 0},
	} {
		var method Method
		for rank := 1; rank <= 3; rank++ {
			for i := range row[rank] {
				method.Candidates = append(method.Candidates, Candidate{Address: symbols.Address(100*rank + i), Rank: rank, Size: 1})
			}
		}
		if row[5] >= 0 {
			method.Moment = &Moment{Frame: 50 - row[5]}
		}
		scores = append(scores, Result{Updated: row[0]}.Score(method, Truth{symbols.Range{Address: symbols.Address(100 * row[4]), Size: 1}, 50}))
	}
	if got := Summarise(scores); math.Abs(got.Examined-0.0328) > 0.00005 || got.Timed != 0.8 || got.Distance != 0.875 {
		t.Errorf("got %+v", got)
	}
}

func TestAMissedVariableCostsAllTheAddresses(t *testing.T) {
	method := Method{Candidates: []Candidate{{Address: 4, Size: 4, Rank: 1}}}
	if got := (Result{Updated: 70}).Score(method, Truth{Variable: symbols.Range{Address: 8, Size: 2}}); got != (Score{Examined: 70, Share: 1}) {
		t.Errorf("got %+v", got)
	}
}
