// Package report makes one summary of a campaign, and writes it as text, JSON, HTML or JUnit XML.
package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/input/suggest"
	"edrbench/internal/localize"
	"edrbench/internal/store"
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

// record is a summary with the evidence that HTML and JUnit show for each finding.
type record struct {
	Summary
	Findings []shownFinding
	// Unreadable tells of results of localisation that are left out.
	Unreadable error
}

type shownFinding struct {
	finding.Finding
	// Witness is the trial of the finding's example. It is nil if the example was never run.
	Witness  *store.Trial
	Evidence trial.Evidence
	// Localization is nil unless edrbench localize has been run on the finding.
	Localization *localize.Result
}

func gather(from *store.Store, c store.Campaign) (record, error) {
	summary, err := Summarize(from, c)
	if err != nil {
		return record{}, err
	}
	localized, localizedErr := Localized(from, c, summary.Report)
	r := record{Summary: summary, Unreadable: localizedErr}
	for i, found := range summary.Findings {
		f := shownFinding{Finding: found}
		if result, found := localized[f.ID]; found {
			f.Localization = &result
		}
		if id := summary.ExampleTrials[i]; i < maxWitnesses && id != 0 {
			witness, trialErr := from.Trial(id)
			evidence, evidenceErr := from.Evidence(id)
			if err := errors.Join(trialErr, evidenceErr); err != nil {
				return record{}, err
			}
			f.Witness, f.Evidence = &witness, evidence
		}
		r.Findings = append(r.Findings, f)
	}
	return r, nil
}

// Title names the campaign.
func (r record) Title() string {
	if r.Name == "" {
		return fmt.Sprintf("Campaign %d", r.ID)
	}
	return fmt.Sprintf("Campaign %d: %s", r.ID, r.Name)
}

// Support sums up what a finding rests on.
func (f shownFinding) Support() string {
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
