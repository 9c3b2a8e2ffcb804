// Package conform checks a regulation clause by clause. Its catalogue of tests gives a Procedure for each,
// and says what the Recording shows about the test's clauses.
package conform

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// Topics lists the groups of clauses, in the order in which they are tested.
func Topics() []string {
	return []string{"trigger", "time_zero", "delta_v", "acceleration", "pre_crash", "counters", "multi_event", "overwrite", "power_loss", "locking", "format"}
}

// Bench is what a bench offers the tests.
type Bench struct {
	Profile *edr.Profile
	Layout  *edr.Layout
	Signals []edr.Holdable
	// Lateral and Power say whether it can play the Y axis and switch the supply.
	Lateral, Power bool
	// Untimed says that it cannot change a signal at a set time from the crash.
	Untimed bool
}

// Options are the user's choices.
type Options struct {
	AllowLocking bool
	// Only lists topics. Without any, all are tested.
	Only []string
}

// Clause is one demand of the regulation.
type Clause struct {
	ID     string     `json:"id"`
	Topic  string     `json:"topic"`
	Text   string     `json:"text"`
	Cite   string     `json:"cite"`
	Source edr.Source `json:"source"`
	// Tests exercise the clause. If there are none, Needs says what is missing.
	Tests []trial.Point `json:"tests,omitempty"`
	Needs string        `json:"needs,omitempty"`
}

// Catalogue is the clauses of one profile, with the tests that a bench can play for them.
type Catalogue struct {
	Clauses []Clause

	bench  Bench
	points []trial.Point
}

// New chooses the tests.
func New(bench Bench, options Options) (*Catalogue, error) {
	rules := bench.Profile.Conformance
	if len(rules.Clauses) == 0 {
		return nil, errors.New("the profile lists no clauses; copy the conformance section of a shipped one")
	}
	for _, topic := range options.Only {
		if err := input.OneOf("topic", topic, Topics()...); err != nil {
			return nil, err
		}
	}
	c := &Catalogue{bench: bench}
	for _, demand := range demands(bench) {
		topic, _, _ := strings.Cut(demand.id, ".")
		citation, applies := rules.Cite(demand.id)
		if applies && (len(options.Only) == 0 || slices.Contains(options.Only, topic)) {
			c.Clauses = append(c.Clauses, Clause{
				ID: demand.id, Topic: topic, Text: demand.text, Cite: citation.Cite, Source: citation.Source, Needs: demand.needs,
			})
		}
	}
	for i := range c.Clauses {
		c.Clauses[i].findTests(bench, options)
	}
	for number := range tests() {
		if point := pointOf(number); slices.ContainsFunc(c.Clauses, func(clause Clause) bool { return slices.Contains(clause.Tests, point) }) {
			c.points = append(c.points, point)
		}
	}
	return c, nil
}

func (c *Clause) findTests(bench Bench, options Options) {
	lacks := ""
	for number, t := range tests() {
		switch {
		case c.Needs != "" || !t.exercises(c.ID):
		case t.lateral && !bench.Lateral:
			lacks = needsLateral
		case t.power && !bench.Power:
			lacks = needsPower
		case t.locks > 0 && !options.AllowLocking:
			lacks = "--allow-locking"
		default:
			c.Tests = append(c.Tests, pointOf(number))
		}
	}
	if len(c.Tests) == 0 {
		c.Needs = cmp.Or(c.Needs, lacks)
	}
}

// Points lists the tests in order. Those that lock a record come last.
func (c *Catalogue) Points() []trial.Point { return c.points }

// SlotsLocked is the most record slots that the tests may lock for good.
func (c *Catalogue) SlotsLocked() int {
	count := 0
	for _, point := range c.points {
		t, _ := testOf(point)
		count += t.locks
	}
	return min(count, c.bench.Layout.SlotCount())
}

// testParameter holds a test's number in its point. The times of such a point mean nothing.
const testParameter = "test"

func pointOf(number int) trial.Point {
	return trial.Point{Start: -1, Params: trial.NewParams(map[string]float64{testParameter: float64(number)})}
}

func testOf(point trial.Point) (test, bool) {
	all := tests()
	number, given := point.Params.Get(testParameter)
	if !given || number < 0 || int(number) >= len(all) {
		return test{}, false
	}
	return all[int(number)], true
}

// TestName says what the test of a point plays, or is "" for another point.
func TestName(point trial.Point) string {
	t, _ := testOf(point)
	return t.name
}

// Locks reports whether the test of a point may lock a record.
func Locks(point trial.Point) bool {
	t, _ := testOf(point)
	return t.locks > 0
}
