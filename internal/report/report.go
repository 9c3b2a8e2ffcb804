// Package report writes a campaign's evidence as one HTML file, or as JUnit XML.
package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"edrbench/internal/explain"
	"edrbench/internal/findings"
	"edrbench/internal/localize"
	"edrbench/internal/readout"
	"edrbench/internal/store"
	"edrbench/internal/suggest"
	"edrbench/internal/trial"
)

// maxWitnesses bounds the findings that are shown with a trial's checks.
const maxWitnesses = 30

// Format is a kind of report.
type Format string

// HTML is for people, and JUnit for a CI server.
const (
	HTML  Format = "html"
	JUnit Format = "junit"
)

// Formats lists every format.
func Formats() []Format { return []Format{HTML, JUnit} }

// Check says why the format does not exist.
func (f Format) Check() error {
	if !slices.Contains(Formats(), f) {
		return suggest.Unknown("format", f, Formats())
	}
	return nil
}

// Write writes a campaign's report. The store may be read-only, and the campaign still running.
func Write(w io.Writer, from *store.Store, c store.Campaign, format Format) error {
	if err := format.Check(); err != nil {
		return err
	}
	r, err := gather(from, c)
	if err != nil {
		return err
	}
	if format == JUnit {
		return writeJUnit(w, r)
	}
	plot, err := from.PlotSince(c.ID, 0)
	if err != nil {
		return err
	}
	return writeHTML(w, r, plot)
}

// record is what both formats are made of.
type record struct {
	store.Campaign
	Findings  []finding
	Coverage  explain.Coverage
	Study     findings.Study
	Tallies   store.Tallies
	Incidents []store.Incident
	// Unreadable tells of results of localisation that are left out.
	Unreadable error
}

type finding struct {
	explain.Finding
	// Witness is the trial of the finding's example. It is nil if the example was never run.
	Witness  *store.Trial
	Evidence trial.Evidence
	// Localization is nil unless edrbench localize has been run on the finding.
	Localization *localize.Result
}

func gather(from *store.Store, c store.Campaign) (record, error) {
	explained, findingsErr := findings.Of(from, c)
	tallies, talliesErr := from.Tallies(c.ID)
	incidents, incidentsErr := from.Incidents(c.ID)
	localized, localizedErr := findings.Localized(from, c.ID, explained)
	study, studyErr := findings.StudyOf(from, c)
	if err := errors.Join(findingsErr, talliesErr, incidentsErr, studyErr); err != nil {
		return record{}, err
	}
	r := record{Campaign: c, Coverage: explained.Coverage, Study: study, Tallies: tallies, Incidents: incidents, Unreadable: localizedErr}
	for i, found := range explained.Findings {
		f := finding{Finding: found}
		if result, found := localized[f.ID]; found {
			f.Localization = &result
		}
		if i < maxWitnesses {
			if err := f.findWitness(from, c.ID); err != nil {
				return record{}, err
			}
		}
		r.Findings = append(r.Findings, f)
	}
	return r, nil
}

func (f *finding) findWitness(from *store.Store, campaign int64) error {
	outcome, err := from.OutcomeAt(campaign, f.Example)
	if errors.Is(err, store.ErrNotFound) || err == nil && outcome.Trial == 0 {
		return nil
	} else if err != nil {
		return err
	}
	witness, err := from.Trial(outcome.Trial)
	if err != nil {
		return err
	}
	f.Witness = &witness
	f.Evidence, err = from.Evidence(witness.ID)
	return err
}

// Title names the campaign.
func (r record) Title() string {
	if r.Name == "" {
		return fmt.Sprintf("Campaign %d", r.ID)
	}
	return fmt.Sprintf("Campaign %d: %s", r.ID, r.Name)
}

// BenchText names what the campaign ran on.
func (r record) BenchText() string {
	if !r.Started() {
		return "unknown, as no control trial has passed"
	}
	return readout.Bench(r.Bench)
}

// Shortfall says why the campaign's results are not the whole that was planned, or is empty.
func (r record) Shortfall() string {
	// Finishing a campaign ends its open incidents at that very moment.
	cut := slices.IndexFunc(r.Incidents, func(i store.Incident) bool {
		return i.Kind != store.IncidentLeftOut && (i.Ended.IsZero() || i.Ended.Equal(r.Ended))
	})
	switch {
	case cut >= 0:
		return fmt.Sprintf("trouble with the rig cut the campaign short after %d tests (%s): %s",
			r.Tested, r.Incidents[cut].Kind, r.Incidents[cut].Detail)
	case r.Tested == 0:
		return "no test has a verdict, so the campaign shows nothing about the ECU"
	case !r.Finished():
		return fmt.Sprintf("the campaign is unfinished after %d tests", r.Tested)
	case r.End == store.EndStopped && r.Budget != (store.Budget{}):
		return fmt.Sprintf("the campaign was stopped after %d tests, before the end of its budget", r.Tested)
	case r.LeftOut > 0:
		return fmt.Sprintf("the rig could not reach a verdict on %d of the proposed tests", r.LeftOut)
	}
	return ""
}

// Support sums up what a finding rests on.
func (f finding) Support() string {
	text := fmt.Sprintf("Failures: %d. Passes inside: %d.", f.Failures, f.PassesInside)
	if again := f.Reproduction; again.Runs > 0 {
		text += fmt.Sprintf(" Failed again in %d of %d reruns.", again.Failures, again.Runs)
	} else {
		text += " Not rerun."
	}
	if f.Tentative {
		text += " Tentative: too few failures to tell the region's form."
	}
	return text
}
