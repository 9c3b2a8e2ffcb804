package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time       string          `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (p page) writeJUnit(w io.Writer, from *store.Store) error {
	tests, err := p.suiteCases(from)
	if err != nil {
		return err
	}
	// No name holds an id or a result, so that a CI server can follow each case from run to run.
	suite := junitSuite{
		Name: strings.TrimSuffix(p.Description.Title+": "+p.Name, ": "), Time: fmt.Sprintf("%.3f", p.Running.Seconds()), Timestamp: p.Created.Format("2006-01-02T15:04:05"),
		Properties: p.properties(), Cases: append(p.cases(), tests...),
	}
	class := "edrbench"
	if p.Bench.Simulated {
		// CI servers show a case's class, and many hide the suite's name and properties.
		suite.Name, class = "[SIMULATED ECU] "+suite.Name, "edrbench.SIMULATED"
	}
	for i := range suite.Cases {
		c := &suite.Cases[i]
		c.Class = class + c.Class
		suite.Tests++
		if c.Failure != nil {
			suite.Failures++
		}
		if c.Error != nil {
			suite.Errors++
		}
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	text, err := xml.MarshalIndent(junitFile{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (p page) properties() []junitProperty {
	properties := []junitProperty{
		{"campaign", strconv.FormatInt(p.ID, 10)}, {"name", p.Name},
		{"kind", string(p.Description.Kind)}, {"test", p.Description.Tested}, {"method", p.Description.Method}, {"regulation", p.Description.Regulation},
		{"bus", string(p.Bench.Bus)}, {"ecu", p.Bench.ECU}, {"simulated", strconv.FormatBool(p.Bench.Simulated)},
		{"strategy", p.Strategy()}, {"seed", strconv.FormatUint(p.Seed(), 10)},
		{"tested", strconv.Itoa(p.Tested)}, {"failed", strconv.Itoa(p.Failures)},
		{"outlined", strconv.Itoa(p.Outlined)}, {"incidents", strconv.Itoa(len(p.Incidents))}, {"version", p.Provenance.Version},
	}
	for _, rig := range p.Rigs {
		properties = append(properties, junitProperty{"rig", rig.Name + ": " + BenchText(rig.Bench)})
	}
	if suite := p.Description.Suite; suite != nil {
		properties = append(properties, junitProperty{"suite", suite.Path})
	}
	if regression := p.Study.Regression; regression != nil {
		properties = append(properties, junitProperty{"suite.result", regression.Totals()})
	}
	for _, file := range p.Provenance.Files {
		properties = append(properties, junitProperty{"sha256." + file.Role, file.SHA256})
	}
	return properties
}

func (p page) cases() []junitCase {
	cases := []junitCase{{Name: "the campaign ran to its end"}}
	if !p.Complete {
		cases[0].Error = &junitProblem{Type: "incomplete", Message: p.Shortfall, Text: p.Shortfall}
	}
	if matrix := p.Study.Matrix; matrix != nil {
		return append(cases, matrix.cases()...)
	}
	for _, check := range p.Checks {
		cases = append(cases, p.checkCase(check))
	}
	return cases
}

// checkCase fails with every finding of the check. A failure that never came back had its witness too, and so counts.
func (p page) checkCase(check CheckResult) junitCase {
	c := junitCase{Name: check.ID, Class: "." + string(p.Description.Kind), Output: check.Text + ": " + check.Detail}
	if check.Result == trial.Pass {
		return c
	} else if check.Result != trial.Fail {
		c.Skipped = &junitProblem{Message: check.Detail}
		return c
	}
	var (
		rules []string
		text  strings.Builder
	)
	reason := check.Reasons[0]
	for _, id := range check.Findings {
		f := p.Findings[id-1]
		if rules = append(rules, f.Rule); slices.Contains(check.Reasons, f.Reason) {
			reason = f.Reason
		}
		fmt.Fprintf(&text, "Finding %d, %s", f.ID, findingText(f.Finding))
		if f.Witness != nil {
			fmt.Fprintf(&text, "Trial %d, %s: %s: %s\n", f.Witness.ID, f.Witness.Name, f.Witness.Verdict, f.Witness.Detail)
			WriteChecks(&text, f.Evidence.Checks, false)
		}
		text.WriteString("\n")
	}
	c.Failure = &junitProblem{Type: string(reason), Message: cmp.Or(strings.Join(rules, "; "), check.Detail), Text: text.String()}
	return c
}

// suiteCases has a case for each test of a suite.
func (p page) suiteCases(from *store.Store) (cases []junitCase, _ error) {
	for _, test := range cmp.Or(p.Study.Regression, &Regression{}).Tests {
		c := junitCase{Name: test.Point.String(), Class: ".suite.tests", Output: fmt.Sprintf("%s; before: %s", test.Label(), test.Before())}
		switch test.Status {
		case SuiteNew, SuiteStillFailing:
			c.Failure = &junitProblem{Type: string(test.Reason), Message: fmt.Sprintf("%s: %s", test.Label(), test.Reason)}
		case SuiteNotRun:
			c.Skipped = &junitProblem{Message: "the test got no verdict"}
		default:
		}
		if c.Failure != nil && test.Trial != 0 {
			played, err := from.Trial(test.Trial)
			if err != nil {
				return nil, err
			}
			c.Failure.Text = played.Detail + "\n" + CommandsFor(p.Rigs.At(p.Campaign, played), played).Replay
		}
		cases = append(cases, c)
	}
	return cases, nil
}
