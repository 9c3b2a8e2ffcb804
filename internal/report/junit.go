package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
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
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (p page) writeJUnit(w io.Writer) error {
	suite := junitSuite{
		Name: p.Title(), Time: fmt.Sprintf("%.3f", p.Running.Seconds()), Timestamp: p.Created.Format("2006-01-02T15:04:05"),
		Properties: p.properties(), Cases: p.cases(),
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
		{"bus", string(p.Bench.Bus)}, {"ecu", p.Bench.ECU}, {"simulated", strconv.FormatBool(p.Bench.Simulated)},
		{"strategy", p.Strategy()}, {"seed", strconv.FormatUint(p.Seed(), 10)},
		{"tested", strconv.Itoa(p.Tested)}, {"failed", strconv.Itoa(p.Failures)},
		{"outlined", strconv.Itoa(p.Outlined)}, {"incidents", strconv.Itoa(len(p.Incidents))}, {"version", p.Provenance.Version},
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
	if left := p.SuiteTestsLeft(); left > 0 {
		message := fmt.Sprintf("%d of %d tests got no verdict", left, len(p.Search.Suite.Tests))
		cases = append(cases, junitCase{Name: "the rest of the suite", Skipped: &junitProblem{Message: message}})
	}
	if len(p.Findings) == 0 && p.Complete {
		cases = append(cases, junitCase{Name: "every crash was recorded correctly"})
	}
	for _, f := range p.Findings {
		var text strings.Builder
		text.WriteString(findingText(f.Finding))
		if f.Witness != nil {
			fmt.Fprintf(&text, "Trial %d at %v: %s: %s\n", f.Witness.ID, f.Witness.Point, f.Witness.Verdict, f.Witness.Detail)
			WriteChecks(&text, f.Evidence.Checks, false)
		}
		// A failure that never came back had its witness too, so it must not leave the run green.
		name := fmt.Sprintf("finding %d: %s", f.ID, f.Reason)
		if f.Unreproduced {
			name += " (never came back)"
		}
		cases = append(cases, junitCase{
			Name:    name,
			Failure: &junitProblem{Type: string(f.Reason), Message: f.Rule, Text: text.String()},
		})
	}
	return cases
}
