package edr

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"edrbench/internal/input"
)

// Conformance holds a regulation's figures and sources for the tests that go beyond one record.
type Conformance struct {
	// Events is how many records the store must hold.
	Events int `json:"events"`
	// Crashes that begin at most MultiEvent apart are numbered, and the time between them is recorded to GapAccuracy.
	MultiEvent  time.Duration `json:"multi_event"`
	GapAccuracy time.Duration `json:"gap_accuracy"`
	// CounterAccuracy is that of the ignition cycles.
	CounterAccuracy float64 `json:"counter_accuracy"`
	// LateralAlways is set if a lateral crash must be recorded even by an ECU that has no lateral delta-V.
	LateralAlways bool `json:"lateral_always"`
	// Elements are the pre-crash elements that get a clause even if the bench does not map them.
	Elements []string `json:"elements"`
	// Clauses lists what the regulation demands. A clause that no entry covers does not apply.
	Clauses []Citation `json:"clauses"`
}

// Source says how well a citation is known.
type Source string

// The regulation's own text was read, or only a report of it, or neither and the demand is taken from another regulation.
const (
	Primary   Source = "primary"
	Secondary Source = "secondary"
	Inferred  Source = "inferred"
)

// Citation says where a regulation demands some clauses. An id may be a whole topic.
type Citation struct {
	IDs    []string `json:"ids"`
	Cite   string   `json:"cite"`
	Source Source   `json:"source"`
}

// Cite finds the first entry that covers a clause.
func (c Conformance) Cite(id string) (Citation, bool) {
	topic, _, _ := strings.Cut(id, ".")
	for _, citation := range c.Clauses {
		for _, covered := range citation.IDs {
			if covered == id || covered == topic {
				return citation, true
			}
		}
	}
	return Citation{}, false
}

func (c Conformance) validate() error {
	if len(c.Clauses) == 0 {
		return nil
	}
	for i, citation := range c.Clauses {
		if err := input.OneOf("source", citation.Source, Primary, Secondary, Inferred); err != nil {
			return fmt.Errorf("clauses[%d]: %w", i, err)
		}
	}
	return cmp.Or(
		input.InRange("events", c.Events, 1, MaxSlots),
		input.InRange("multi_event", c.MultiEvent, 2*time.Second, 20*time.Second),
		input.InRange("gap_accuracy", c.GapAccuracy, 0, time.Second),
		input.InRange("counter_accuracy", c.CounterAccuracy, 0, 2),
	)
}
