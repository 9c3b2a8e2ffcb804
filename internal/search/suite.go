package search

import "edrbench/internal/trial"

// SuiteTest is a point with what the last firmware made of it.
type SuiteTest struct {
	Point trial.Point `json:"point"`
	// Expected is pass, fail, a failure's reason, or empty. Known is set if that was tested, and not just predicted.
	Expected string `json:"expected,omitempty"`
	Known    bool   `json:"known,omitempty"`
}

// Suite is a list of distinct tests. It ends early after StopAfter failures, unless that is 0.
type Suite struct {
	Tests     []SuiteTest `json:"tests"`
	StopAfter int         `json:"stop_after"`
}
