package suite

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

var domain = trial.Domain{Space: trial.DefaultSpace()}

func generator() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestAllocationByLargestRemainder(t *testing.T) {
	for _, test := range []struct {
		sizes   []int
		n       int
		inverse bool
		want    []int
	}{
		// The quotas are 4.7, 3.6 and 1.7.
		{[]int{47, 36, 17}, 10, false, []int{5, 3, 2}},
		{[]int{47, 36, 17}, 10, true, []int{2, 3, 5}},
		{[]int{1, 97, 2}, 10, false, []int{1, 8, 1}},
		{[]int{1, 97, 2}, 10, true, []int{8, 1, 1}},
		// Too few for all: the first class is urgent.
		{[]int{1, 97, 2}, 2, false, []int{1, 1, 0}},
		{[]int{1, 97, 2}, 2, true, []int{1, 0, 1}},
	} {
		if got := Allocate(test.sizes, []bool{true, false, false}, test.n, test.inverse); !slices.Equal(got, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

// wines are good if their acidity is above 2.5 and their colour is not 1.
func wines(t *testing.T, source Source) *Tree {
	t.Helper()
	text := "\ufeffTasting 7\r\n\r\nAcidity (g/l);Colour;Taste\r\n"
	for i := range 40 {
		acidity, colour := 0.25+0.5*float64(i%10), i/10
		text += strings.ReplaceAll(fmt.Sprintf("%g;%d;%s\r\n", acidity, colour, map[bool]string{true: "Good", false: "=poor"}[acidity > 2.5 && colour != 1]), ".", ",")
	}
	data, err := ReadCSV([]byte(text), source)
	if err != nil {
		t.Fatal(err)
	}
	return Fit(data, 9)
}

func TestLeavesAreClassesAndTestsLieInThem(t *testing.T) {
	tree := wines(t, Source{Features: trial.Parameters{
		{Name: "Acidity", Min: 0, Max: 6, Type: trial.Float}, {Name: "Colour", Min: 0, Max: 3, Type: trial.Int, Nominal: true},
	}})
	var described []string
	for _, class := range tree.Classes() {
		described = append(described, fmt.Sprint(class.Prediction, " ", class.Size, " ", tree.describe(class)))
	}
	want := []string{"=poor 20 Acidity <= 2.5", "=poor 5 Acidity > 2.5, Colour = 1", "good 15 Acidity > 2.5, Colour not in [1]"}
	if !slices.Equal(described, want) {
		t.Fatalf("got %q", described)
	}
	inside, err := tree.Generate(Options{Criterion: DTC, Tests: 80, Epsilon: 1}, generator())
	counts := map[int]int{}
	for _, test := range inside {
		if counts[test.Class.ID]++; tree.root.leaf(test.Values) != test.Class.leaf || test.Values[0] < 0 || test.Values[0] > 6 {
			t.Errorf("%v is outside class %d", test.Values, test.Class.ID)
		}
	}
	if err != nil || counts[1] != 40 || counts[2] != 10 || counts[3] != 30 {
		t.Errorf("got %v, %v", counts, err)
	}
	atFaces, err := tree.Generate(Options{Criterion: BVA, Tests: 80, Epsilon: 0.1}, generator())
	if err != nil || slices.ContainsFunc(atFaces, func(test Test) bool { return math.Abs(test.Values[0]-2.5) > 0.1001 }) {
		t.Errorf("a test is not at the face: %v", err)
	}
	var out bytes.Buffer
	if err := tree.WriteCSV(&out, inside); err != nil || !strings.HasPrefix(out.String(), "Acidity,Colour,class,expected,known\n") || !strings.Contains(out.String(), ",'=poor,") {
		t.Errorf("%v: %.90s", err, out.String())
	}
}

func TestANumericTargetIsRegressedOn(t *testing.T) {
	data, err := ReadCSV([]byte("x,y\n1,10\n2,12\n8,50\n9,52\n"), Source{})
	if err != nil {
		t.Fatal(err)
	}
	tree := Fit(data, 1)
	if classes := tree.Classes(); classes[0].Prediction != "11" || classes[1].Prediction != "51" || tree.describe(classes[0]) != "x <= 5.5" {
		t.Errorf("got %+v", classes)
	}
	// The nine whole numbers are all there is, and a class too small hands its share on.
	if tests, err := tree.Generate(Options{Criterion: DTC, Tests: 9, Epsilon: 1}, generator()); err != nil || len(tests) != 9 {
		t.Error(err)
	}
	if _, err := tree.Generate(Options{Criterion: DTC, Tests: 10, Epsilon: 1}, generator()); err == nil || !strings.Contains(err.Error(), "only 9") {
		t.Error(err)
	}
}

func inBand(p trial.Point) bool { return p.Duration() >= 1000 && p.Duration() <= 1500 }

func banded() *Dataset {
	data, random := Timed(domain), generator()
	for range 300 {
		outcome := trial.Outcome{Point: domain.Random(random), Verdict: trial.Pass}
		if inBand(outcome.Point) {
			outcome.Verdict, outcome.Reason = trial.Fail, trial.ReasonNoRecord
		}
		data.Add(outcome)
	}
	return data
}

func TestASuiteOfTrialsIsDistinctInsideTheSpaceAndReadsBack(t *testing.T) {
	tree := Fit(banded(), 64)
	for _, criterion := range []Criterion{BVA, DTC} {
		tests, err := tree.Generate(Options{Criterion: criterion, Tests: 200, Epsilon: 0.5}, generator())
		var out bytes.Buffer
		if err == nil {
			err = tree.WriteCSV(&out, tests)
		}
		read, readErr := Read(out.Bytes(), domain)
		if err != nil || readErr != nil || len(read) != 200 || len(tree.Classes()) != 3 {
			t.Fatalf("%s: %d tests, %v, %v", criterion, len(read), err, readErr)
		}
		if !slices.ContainsFunc(read, func(test search.SuiteTest) bool {
			return test.Known && test.Expected == "no_record" && inBand(test.Point)
		}) {
			t.Errorf("%s holds no known failure", criterion)
		}
	}
}

func TestASurrogateLearnsWhatAStrategyPredicts(t *testing.T) {
	predict := func(points []trial.Point) []float64 {
		predictions := make([]float64, len(points))
		for i, point := range points {
			if inBand(point) {
				predictions[i] = 1
			}
		}
		return predictions
	}
	settings := DefaultSurrogate()
	settings.PerformanceThreshold = 0.98
	tree, f1, samples := settings.Fit(banded(), domain, predict, 5, generator())
	i := slices.IndexFunc(tree.Classes(), func(class *Class) bool { return class.Prediction == "fail" })
	if f1 < 0.98 || samples == settings.SampleLimit || i < 0 {
		t.Fatalf("F1 %.2f after %d samples", f1, samples)
	}
	if band := tree.Classes()[i].box[duration]; math.Abs(band.low-1000) > 10 || math.Abs(band.high-1500) > 10 {
		t.Errorf("got %+v", band)
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add([]byte("a;b;c\n1;2,5;x\n2;3;y\n"))
	f.Add([]byte("t_start,t_end,verdict\n-9,-3,fail\n-8,-3,pass\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if data, err := ReadCSV(text, Source{Domain: domain}); err == nil {
			if tests, err := Fit(data, 4).Generate(Options{Criterion: BVA, Tests: 3, Epsilon: 1}, generator()); err == nil && len(tests) != 3 {
				t.Errorf("%d tests", len(tests))
			}
		}
	})
}
