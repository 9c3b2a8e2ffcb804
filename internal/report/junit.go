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
	Skipped *junitSkip    `xml:"skipped"`
}

type junitSkip struct {
	Message string `xml:"message,attr"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, r record) error {
	suite := junitSuite{
		Name: r.Title(), Time: fmt.Sprintf("%.3f", r.Running.Seconds()), Timestamp: r.Created.Format("2006-01-02T15:04:05"),
		Properties: r.properties(), Cases: r.cases(),
	}
	class := "edrbench"
	if r.Bench.Simulated {
		// CI servers show a case's class, and many hide the suite's name and properties.
		suite.Name, class = "[SIMULATED ECU] "+suite.Name, "edrbench.SIMULATED"
	}
	for i := range suite.Cases {
		c := &suite.Cases[i]
		c.Class = class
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

func (r record) properties() []junitProperty {
	properties := []junitProperty{
		{"campaign", strconv.FormatInt(r.ID, 10)}, {"name", r.Name},
		{"bus", string(r.Bench.Bus)}, {"ecu", r.Bench.ECU}, {"simulated", strconv.FormatBool(r.Bench.Simulated)},
		{"strategy", r.Search.Strategy}, {"seed", strconv.FormatUint(r.Seed(), 10)},
		{"tested", strconv.Itoa(r.Tested)}, {"failed", strconv.Itoa(r.Failures)},
		{"incidents", strconv.Itoa(len(r.Incidents))}, {"version", r.Provenance.Version},
	}
	for _, file := range r.Provenance.Files {
		properties = append(properties, junitProperty{"sha256." + file.Role, file.SHA256})
	}
	return properties
}

func (r record) cases() []junitCase {
	cases := []junitCase{{Name: "the campaign ran to its end"}}
	if !r.Complete {
		cases[0].Error = &junitProblem{Type: "incomplete", Message: r.Shortfall, Text: r.Shortfall}
	}
	if left := r.SuiteTestsLeft(); left > 0 {
		message := fmt.Sprintf("%d of %d tests got no verdict", left, len(r.Search.Suite.Tests))
		cases = append(cases, junitCase{Name: "the rest of the suite", Skipped: &junitSkip{Message: message}})
	}
	if len(r.Findings) == 0 && r.Complete {
		cases = append(cases, junitCase{Name: "every crash was recorded correctly"})
	}
	for _, f := range r.Findings {
		var text strings.Builder
		fmt.Fprintf(&text, "%s\n%s\nReproduce: %s\n", f.Rule, f.Support(), f.Replay)
		if f.Witness != nil {
			fmt.Fprintf(&text, "Trial %d at %v: %s: %s\n", f.Witness.ID, f.Witness.Point, f.Witness.Verdict, f.Witness.Detail)
			WriteChecks(&text, f.Evidence.Checks, false)
		}
		cases = append(cases, junitCase{
			Name:    fmt.Sprintf("finding %d: %s", f.ID, f.Reason),
			Failure: &junitProblem{Type: string(f.Reason), Message: f.Rule, Text: text.String()},
		})
	}
	return cases
}
