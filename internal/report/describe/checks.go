package describe

import (
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Check is one demand that every test of a campaign is held to. Its ID names a JUnit case, and so must not change.
type Check struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Reasons are those of the tests that fail it.
	Reasons []trial.Reason `json:"reasons"`
	// Needs is what a bench must have for the check to be made. It is empty if every test makes it.
	Needs string `json:"-"`
}

// CheckOf is the check that a test with this reason has failed.
func CheckOf(reason trial.Reason) Check {
	check := Check{ID: string(reason), Reasons: []trial.Reason{reason}}
	switch reason {
	case trial.ReasonNoRecord, trial.ReasonIncomplete:
		check.ID, check.Text = "record", "The crash has a new, complete record"
		check.Reasons = []trial.Reason{trial.ReasonNoRecord, trial.ReasonIncomplete}
	case trial.ReasonTimeZero:
		check.Text = "The record's time zero is where the event began"
	case trial.ReasonDeltaV:
		check.Text = "Delta-V matches the acceleration that was sent"
	case trial.ReasonPreCrash:
		check.Text, check.Needs = "The pre-crash data match the signals that were sent", "a restbus signal with an element"
	case trial.ReasonAcceleration:
		check.Text, check.Needs = "The recorded acceleration matches what was sent", "that series in the record, and a regulation that fixes its accuracy"
	case trial.ReasonHang:
		check.Text = "The ECU still answers after the test"
	case trial.ReasonCondition:
		check.Text = "The record meets the bench file's conditions"
	case trial.ReasonLogMissing:
		check.Text = "The DSSAD logs every occurrence"
	case trial.ReasonLogExtra:
		check.Text = "The DSSAD logs no occurrence twice"
	case trial.ReasonLogReason:
		check.Text = "The DSSAD logs the reason that was given"
	case trial.ReasonLogTime:
		check.Text = "The DSSAD's timestamps are accurate"
	case trial.ReasonLogOrder:
		check.Text = "The DSSAD logs the occurrences in their order"
	default:
		check.Text = "No person has reported a failure"
	}
	return check
}

func checksOf(c store.Campaign) (checks []Check) {
	if c.Mode == store.ModeManual {
		return []Check{CheckOf(trial.ReasonReported)}
	}
	add := func(reason trial.Reason, detail string) {
		check := CheckOf(reason)
		check.Text += detail
		checks = append(checks, check)
	}
	for _, reason := range []trial.Reason{trial.ReasonNoRecord, trial.ReasonTimeZero, trial.ReasonDeltaV, trial.ReasonPreCrash, trial.ReasonAcceleration} {
		add(reason, "")
	}
	if conditions := listed[string](c, "scenario.conditions"); len(conditions) > 0 {
		add(trial.ReasonCondition, ": "+strings.Join(conditions, "; "))
	}
	if occurrences := occurrencesOf(c); len(occurrences) > 0 {
		add(trial.ReasonLogMissing, "")
		add(trial.ReasonLogExtra, "")
		if slices.ContainsFunc(occurrences, func(o edr.Occurrence) bool { return o.Reason != "" }) {
			add(trial.ReasonLogReason, "")
		}
		add(trial.ReasonLogTime, " to "+c.Provenance.Setting("scenario.dssad.accuracy"))
		add(trial.ReasonLogOrder, "")
	}
	// Only a rig can tell a hang from a gap in a log.
	if c.Mode == store.ModeRig {
		add(trial.ReasonHang, "")
	}
	return checks
}
