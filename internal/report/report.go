// Package report makes one summary of a campaign, and writes it as text, JSON, HTML or JUnit XML.
// It also words single trials and records.
package report

import (
	"errors"
	"fmt"
	"io"

	"edrbench/internal/finding"
	"edrbench/internal/input"
	"edrbench/internal/localize"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// maxWitnesses is the most findings that are shown with a trial's checks.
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
func (f Format) Check() error { return input.OneOf("format", f, Formats()...) }

// Write writes a campaign's report. The store may be read-only, and the campaign still running.
func Write(w io.Writer, from *store.Store, c store.Campaign, format Format) error {
	if err := format.Check(); err != nil {
		return err
	}
	summary, err := Summarize(from, c)
	if err != nil {
		return err
	}
	localized, unreadable := summary.Localized(from)
	p := page{Summary: summary, Unreadable: unreadable}
	for i, found := range summary.Findings {
		f := shownFinding{Finding: found, Localization: localized[found.ID]}
		if id := summary.ExampleTrials[i]; i < maxWitnesses && id != 0 {
			witness, trialErr := from.Trial(id)
			evidence, evidenceErr := from.Evidence(id)
			if err := errors.Join(trialErr, evidenceErr); err != nil {
				return err
			}
			if found.Shape == finding.ShapeCrashAlone {
				evidence.Checks = evidence.AllChecks()
			}
			f.Witness, f.Evidence = new(summary.show(witness, evidence)), evidence
		}
		p.Findings = append(p.Findings, f)
	}
	if format == JUnit {
		return p.writeJUnit(w, from)
	}
	if summary.Study.Matrix != nil {
		p.Tests, err = summary.conformanceTests(from)
	} else if summary.Description.Mark != "" {
		var plot store.Plot
		plot, err = from.PlotSince(c.ID, 0)
		p.Map = mapChart(p, plot)
	}
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "report.html", p)
}

// page is a summary with the evidence that HTML and JUnit show for each finding.
type page struct {
	Summary
	Findings []shownFinding
	Map      *chart
	// Tests are those of a conformance check.
	Tests []shownTest
	// Unreadable says why some results of localisation are left out.
	Unreadable error
}

// shownTrial is a trial with what it sent, and the commands that lead back to it.
type shownTrial struct {
	store.Trial
	Commands
	// Name says which test it played.
	Name string
	Sent describe.Stimulus
}

func (o Overview) show(played store.Trial, evidence trial.Evidence) shownTrial {
	c := o.Rigs.At(o.Campaign, played)
	return shownTrial{played, CommandsFor(c, played), describe.Point(c, played), describe.Sent(c, played, evidence)}
}

type shownFinding struct {
	finding.Finding
	// Witness is the trial of the finding's example. It is nil if the example was never run.
	Witness  *shownTrial
	Evidence trial.Evidence
	// Localization is nil unless edrbench localize has been run on the finding.
	Localization *localize.Result
}

// Title names the campaign.
func (p page) Title() string {
	if p.Name == "" {
		return fmt.Sprintf("Campaign %d", p.ID)
	}
	return fmt.Sprintf("Campaign %d: %s", p.ID, p.Name)
}
