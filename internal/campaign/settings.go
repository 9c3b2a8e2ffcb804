package campaign

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"edrbench/internal/edr"
	"edrbench/internal/input"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	maxNameLength    = 200
	maxRepeats       = 100
	maxOutlineTrials = 10_000
	maxEvidenceMB    = 1 << 30
)

// Settings says how long a campaign runs, and how it deals with failures and rig faults.
type Settings struct {
	Name string `json:"name"`
	// The first of Trials, Cycles and Duration to be reached ends the campaign. Zero is no limit.
	Trials   int           `json:"trials"`
	Cycles   int           `json:"cycles"`
	Duration time.Duration `json:"duration"`
	// Reruns is how often a new failure is run again.
	Reruns int `json:"reruns"`
	// OutlineTrials is the most tests of the findings' edges once the search's budget is spent. Zero is none.
	OutlineTrials int `json:"outline_trials"`
	// ControlEvery is the most trials between two control trials. Zero is no limit.
	ControlEvery int `json:"control_every"`
	// Retries is how often an undecided trial is repeated before the next step of recovery.
	Retries int `json:"retries"`
	// GiveUpAfter is how long Run waits for a rig or a full disk. Zero is for ever, as in Serve.
	GiveUpAfter time.Duration `json:"give_up_after"`
	// MaxBackoff is the longest wait between two probes in an outage.
	MaxBackoff time.Duration `json:"max_backoff"`
	// StallAfter is how long one trial or remedy may take before the loop counts as stuck.
	StallAfter time.Duration `json:"stall_after"`
	// EvidenceMB caps the checks, stimuli and traces in the data folder.
	EvidenceMB int `json:"evidence_mb"`
}

// DefaultSettings is a campaign of 240 trials.
func DefaultSettings() Settings {
	return Settings{
		Trials: 240, Reruns: 2, OutlineTrials: 60, ControlEvery: 50, Retries: 2,
		GiveUpAfter: 5 * time.Minute, MaxBackoff: time.Minute, StallAfter: 10 * time.Minute,
		EvidenceMB: store.DefaultEvidenceMB,
	}
}

// Budget is the limits that end the campaign.
func (s Settings) Budget() store.Budget {
	return store.Budget{Trials: s.Trials, Cycles: s.Cycles, Duration: s.Duration}
}

// Validate reports every setting that is out of range.
func (s Settings) Validate() error {
	return errors.Join(
		search.Errors(RequestProblems(s.Name, s.Budget(), store.ModeRig)),
		input.InRange("reruns", s.Reruns, 0, maxRepeats),
		input.InRange("outline_trials", s.OutlineTrials, 0, maxOutlineTrials),
		notNegative("control_every", s.ControlEvery),
		input.InRange("retries", s.Retries, 0, maxRepeats),
		notNegative("give_up_after", s.GiveUpAfter),
		positive("max_backoff", s.MaxBackoff),
		positive("stall_after", s.StallAfter),
		input.InRange("evidence_mb", s.EvidenceMB, 0, maxEvidenceMB),
	)
}

func validateName(name string) error {
	switch {
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("name must not be longer than %d characters", maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("name must be one line of UTF-8 text without control characters")
	}
	return nil
}

// RequestProblems checks what a new campaign chooses besides its search. The keys are those of the API.
func RequestProblems(name string, budget store.Budget, mode store.Mode) []search.Problem {
	return slices.Concat(
		search.ProblemOf("name", validateName(name)),
		search.ProblemOf("budget.trials", notNegative("trials", budget.Trials)),
		search.ProblemOf("budget.cycles", notNegative("cycles", budget.Cycles)),
		search.ProblemOf("budget.duration_ns", notNegative("duration", budget.Duration)),
		search.ProblemOf("mode", input.OneOf("mode", mode, store.ModeRig, store.ModeManual)),
	)
}

func notNegative[T int | time.Duration](key string, value T) error {
	if value < 0 {
		return fmt.Errorf("%s (%v) must not be negative", key, value)
	}
	return nil
}

func positive(key string, value time.Duration) error {
	if value <= 0 {
		return fmt.Errorf("%s (%v) must be longer than zero", key, value)
	}
	return nil
}

// Setup is the configured campaign and the bench that it runs on.
type Setup struct {
	Settings Settings
	Search   search.Settings
	// ResolutionMs is the rig's timing tolerance.
	ResolutionMs int
	// Provenance.Settings is compared on resume, so it must hold only what bears on a verdict.
	Provenance store.Provenance
	// Defaulted lists the keys that have their default values.
	Defaulted []string
	// New stops an unfinished campaign and starts the configured one, whatever the store holds.
	New bool
	// Paused makes Serve hold the campaign until it is stepped or resumed.
	Paused bool
	// Conformance is nil for a search.
	Conformance *store.Conformance
	// AllowLocking lets Serve play the conformance tests that lock records.
	AllowLocking bool
	// Locks reports whether a conformance test may lock a record. In a fleet, only a rig that allows that plays it.
	Locks func(trial.Point) bool
	// Learner is nil for a worker that knows no models.
	Learner Learner
}

// Learner holds the model of the worker's ECU. It is called only between the worker's trials.
type Learner interface {
	// Follow comes before a campaign is started or resumed.
	Follow(store.Campaign) error
	// Model is the one in use, or nil.
	Model() *edr.Model
}

// plan leaves the seed as it is given, which may be not at all.
func (s Setup) plan() store.Plan {
	origin := store.OriginConfig
	if s.Conformance != nil {
		// The daemon must still know whether the configured search has finished.
		origin = store.OriginRequest
	}
	return store.Plan{
		Name: s.Settings.Name, Mode: store.ModeRig, Origin: origin, Budget: s.Settings.Budget(), OutlineTrials: s.Settings.OutlineTrials,
		Search: s.Search, ResolutionMs: s.ResolutionMs, Provenance: s.Provenance, Conformance: s.Conformance,
	}
}
