package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// Mode says where a campaign's verdicts come from.
type Mode string

// The rig runs the tests, or a person does and enters the verdicts, or they are judged from files.
const (
	ModeRig    Mode = "rig"
	ModeManual Mode = "manual"
	ModeLog    Mode = "log"
)

// Origin says what started a campaign.
type Origin string

// A campaign follows the bench file and flags, or a request: one to the running daemon, or for a conformance check.
const (
	OriginConfig  Origin = "config"
	OriginRequest Origin = "request"
)

// EndReason says why a campaign is finished.
type EndReason string

// A budget was reached, the search had no candidate left, or a person stopped the campaign.
const (
	EndTrials    EndReason = "trials"
	EndCycles    EndReason = "cycles"
	EndDuration  EndReason = "duration"
	EndExhausted EndReason = "no_more_candidates"
	EndStopped   EndReason = "stopped"
)

// Budget ends a campaign at the first limit reached. Zero is no limit.
type Budget struct {
	Trials   int           `json:"trials"`
	Cycles   int           `json:"cycles"`
	Duration time.Duration `json:"duration_ns"`
}

// Provenance is what a campaign's results were made with.
type Provenance struct {
	Version string `json:"version"`
	// Regulation is the profile's title. Older versions did not store it.
	Regulation string `json:"regulation,omitempty"`
	Files      []File `json:"files"`
	// Settings bear on a verdict, so they stay the same throughout a campaign.
	Settings []Setting `json:"settings"`
	// Adjustable settings may change on a resume. These are the latest.
	Adjustable []Setting `json:"adjustable,omitempty"`
	// Seal is a salted hash of the secrets in Settings. Reading moves it to StoredSeal, which is never shown.
	Seal       string `json:"seal,omitempty"`
	StoredSeal string `json:"-"`
	// Secrets holds the whole values of the Settings that are hidden in part. It is only for SameSecrets.
	Secrets string `json:"-"`
}

// Setting is the value of a key, or empty.
func (p Provenance) Setting(key string) string {
	for _, s := range p.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// RoleSuite is the role of the file that lists a suite's tests.
const RoleSuite = "suite"

// File is an input file and the hash of its content.
type File struct {
	Role   string `json:"role"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Shipped returns the file's name or path, and whether the file came out of the binary.
func (f File) Shipped() (name string, shipped bool) { return strings.CutPrefix(f.Path, "shipped:") }

// Setting is one key of the bench file with the value in effect.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Plan is what a campaign was asked to do. Search.Seed is always set.
type Plan struct {
	Name         string          `json:"name"`
	Mode         Mode            `json:"mode"`
	Origin       Origin          `json:"origin"`
	Budget       Budget          `json:"budget"`
	Search       search.Settings `json:"search"`
	ResolutionMs int             `json:"resolution_ms"`
	Provenance   Provenance      `json:"provenance"`
	// OutlineTrials is the setting of that name. OutlineLimit says whether it applies.
	OutlineTrials int `json:"outline_trials,omitempty"`
	// Model is what the campaign plans and judges by. It is nil until the start, and for an ECU that is not characterised.
	Model *edr.Model `json:"model,omitempty"`
	// Conformance is set if the campaign checks a regulation's clauses. Search.Suite then lists the tests.
	Conformance *Conformance `json:"conformance,omitempty"`
}

// Conformance is what a check of a regulation's clauses was asked to do.
type Conformance struct {
	Regulation   string   `json:"regulation"`
	AllowLocking bool     `json:"allow_locking"`
	Only         []string `json:"only,omitempty"`
	// Clauses is a list of conform.Clause. That package plays tests, so the store does not import it.
	Clauses json.RawMessage `json:"clauses"`
}

// Strategy names what chooses the campaign's tests.
func (p Plan) Strategy() string {
	if p.Conformance != nil {
		return "conformance"
	} else if p.Mode == ModeLog {
		return "as logged"
	}
	return p.Search.Strategy
}

// Seed is the seed of the campaign's search.
func (p Plan) Seed() uint64 {
	if p.Search.Seed == nil {
		return 0
	}
	return *p.Search.Seed
}

// Defects lists the checks that the ECU fails with the crash alone.
func (p Plan) Defects() []edr.Defect {
	if p.Model == nil {
		return nil
	}
	return p.Model.Defects
}

// Progress is how far a campaign has come.
type Progress struct {
	// Cycle is the latest cycle that was proposed, 0 before the first.
	Cycle int `json:"cycle"`
	// Tested counts the proposed tests that got a pass or a fail. The trial budget limits it.
	Tested int `json:"tested"`
	// Failures counts the tested points that failed or were marked as failed.
	Failures int `json:"failures"`
	// Added counts the failures that were entered by hand and never tested.
	Added int `json:"added"`
	// LeftOut counts the proposed tests that the rig could not decide.
	LeftOut int `json:"left_out"`
	// Outlined counts the outline's tests that got a pass or a fail. They are in none of the counts above.
	Outlined        int `json:"outlined"`
	OutlineFailures int `json:"outline_failures"`
	// Running leaves out pauses and the waits of an outage.
	Running time.Duration `json:"running_ns"`
}

// Campaign is one search on one bench.
type Campaign struct {
	ID int64 `json:"id"`
	Plan
	// Bench is zero until the campaign has started.
	Bench   trial.Target `json:"bench"`
	Created time.Time    `json:"created"`
	Ended   time.Time    `json:"ended,omitzero"`
	End     EndReason    `json:"end_reason,omitempty"`
	Paused  bool         `json:"paused"`
	Progress
	// RigDefects has the crash-alone defects of every rig of a fleet.
	RigDefects []edr.Defect `json:"-"`
	// Database is the absolute path of the file that the campaign was read from.
	Database string `json:"-"`
}

// Started reports whether a control trial has passed, which binds the campaign to its bench.
func (c Campaign) Started() bool { return c.Bench.Bus != "" }

// Finished reports whether the campaign has ended for good.
func (c Campaign) Finished() bool { return c.End != "" }

const selectCampaigns = `SELECT id, plan, bench, created, ended, end_reason, paused,
	cycle, tested, failures, added, left_out, running_ns, (SELECT file FROM pragma_database_list WHERE name = 'main'),
	(SELECT count(*) FROM outcomes WHERE campaign = id AND ` + outlineVerdict + `),
	(SELECT count(*) FROM outcomes WHERE campaign = id AND cycle < 0 AND verdict = 'fail'),
	(SELECT nullif(json_group_array(json(value)), '[]') FROM rigs, json_each(model, '$.crash_alone_defects') WHERE campaign = campaigns.id)
	FROM campaigns WHERE NOT deleted `

func campaignColumns(c *Campaign) []any {
	return []any{
		&c.ID, planColumn{&c.Plan}, asJSON(&c.Bench), timeColumn{&c.Created}, timeColumn{&c.Ended}, &c.End, &c.Paused,
		&c.Cycle, &c.Tested, &c.Failures, &c.Added, &c.LeftOut, &c.Running, &c.Database, &c.Outlined, &c.OutlineFailures,
		asJSON(&c.RigDefects),
	}
}

// Campaigns lists every campaign, oldest first.
func (s *Store) Campaigns() ([]Campaign, error) {
	return collect(s.readers, campaignColumns, selectCampaigns+`ORDER BY id`)
}

// Campaign returns one campaign, or ErrNotFound.
func (s *Store) Campaign(id int64) (Campaign, error) {
	c, err := first(s.readers, campaignColumns, selectCampaigns+`AND id = ?`, id)
	if err != nil {
		return c, fmt.Errorf("campaign %d in %s: %w", id, s.dir, err)
	}
	return c, nil
}

// Latest returns the newest campaign that has started, or ErrNoCampaign.
func (s *Store) Latest() (Campaign, error) {
	c, err := first(s.readers, campaignColumns, selectCampaigns+`AND bench IS NOT NULL ORDER BY id DESC LIMIT 1`)
	if errors.Is(err, ErrNotFound) {
		err = s.noCampaign()
	}
	return c, err
}

// Unfinished returns the campaign that has not ended, if there is one. There are never two.
func (s *Store) Unfinished() (Campaign, bool, error) { return unfinished(s.readers) }

func unfinished(from querier) (Campaign, bool, error) {
	return optional(first(from, campaignColumns, selectCampaigns+`AND end_reason = ''`))
}

// FinishedPlan returns the plan of the last finished campaign of OriginConfig, even a cleared one.
func (s *Store) FinishedPlan() (Plan, bool, error) {
	return optional(first(s.readers, func(p *Plan) []any { return []any{planColumn{p}} }, `SELECT plan FROM finished_plan`))
}

// Readjust records where a campaign's files are now, and the settings that may change on a resume.
func (s *Store) Readjust(id int64, files []File, adjustable []Setting) error {
	return s.update(`UPDATE campaigns SET plan = json_set(plan, '$.provenance.files', json(?), '$.provenance.adjustable', json(?))
		WHERE id = ?`, asJSON(&files), asJSON(&adjustable), id)
}
