package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Replay is one trial that was run by hand.
type Replay struct {
	// Point is nil for the crash alone.
	*trial.Point
	// Test names the point of a conformance test.
	Test  string       `json:"test,omitempty"`
	Bench trial.Target `json:"bench"`
	trial.Result
	// Control is the control trial that followed a failure, and Stored the trial that was played again.
	Control *trial.Result `json:"control,omitempty"`
	Stored  *store.Trial  `json:"stored,omitempty"`
}

// WriteText shows the checks, the result of each clause and the verdict. With all, it shows every sample.
func (r Replay) WriteText(out io.Writer, all bool) {
	switch {
	case r.Point == nil && r.Bench.Bus == trial.BusLog:
		fmt.Fprintln(out, "Trial: the crash alone")
	case r.Point == nil:
		fmt.Fprintln(out, "Control trial: the crash alone")
	case r.Test != "":
		fmt.Fprintf(out, "Conformance test: %s\n", r.Test)
	default:
		fmt.Fprintf(out, "Trial: t_start %d ms, t_end %d ms, the crash at 0\n", r.Start, r.End)
		if more := r.Params.Assignments(); len(more) > 0 {
			fmt.Fprintf(out, "Parameters: %s\n", strings.Join(more, ", "))
		}
	}
	fmt.Fprintf(out, "Bench: %s\n", BenchText(r.Bench))
	if r.Bench.Bus == trial.BusSocketCAN {
		fmt.Fprintf(out, "Send-time error: %s\n", SpreadText(r.SendError))
	}
	WriteChecks(out, r.Evidence.AllChecks(), all)
	writeClauses(out, r.Evidence.Clauses)
	fmt.Fprintf(out, "\nVerdict: %s (%s): %s\n", r.Verdict, r.Reason, r.Detail)
	if r.Stored != nil {
		fmt.Fprintf(out, "Stored trial %d had: %s (%s)\n", r.Stored.ID, r.Stored.Verdict, r.Stored.Reason)
	}
	switch {
	case r.Control == nil || r.Control.Verdict != trial.Pass:
	case r.Point == nil && r.Verdict == trial.Fail:
		fmt.Fprintln(out, "The record follows the pulse and passes the other checks, so this is a finding about the ECU.")
	case r.Point != nil:
		fmt.Fprintln(out, "The crash alone was then recorded correctly, so the bench is sound.")
	}
}

// BenchText names a bus and an ECU in one line.
func BenchText(bench trial.Target) string {
	text := map[trial.BusKind]string{
		trial.BusSocketCAN: "SocketCAN on " + bench.Interface, trial.BusSim: "in-process bus", trial.BusProcess: "process bus",
		trial.BusManual: "verdicts entered by hand", trial.BusLog: "read from " + bench.Interface,
	}[bench.Bus]
	if bench.EarlyEcho {
		text += " (its echoes are not wire times, so late frames can go unseen)"
	}
	switch {
	case bench.Simulated:
		return fmt.Sprintf("%s, SIMULATED: %s", text, bench.ECU)
	case bench.ECU != "":
		return fmt.Sprintf("%s, ECU %s", text, bench.ECU)
	}
	return text
}

// SpreadText words a send-time error.
func SpreadText(s trial.Spread) string {
	const step = time.Microsecond
	return fmt.Sprintf("median %v, p99 %v, worst %v", s.Median.Round(step), s.P99.Round(step), s.Max.Round(step))
}

// WriteChecks shows expected against recorded. Of a pre-crash series that passed it shows only the
// last sample, unless all is set.
func WriteChecks(out io.Writer, checks []trial.Check, all bool) {
	if len(checks) == 0 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\ncheck\tt (ms)\texpected\tallowed\trecorded\tresult")
	for _, check := range checks {
		name, samples := check.Name, check.Samples
		if check.Unit != "" {
			name += " (" + check.Unit + ")"
		}
		if len(samples) == 0 {
			fmt.Fprintf(w, "%s\t\t\t\t\t%s\n", name, strings.TrimSuffix(mark(check.Passed)+": "+check.Detail, ": "))
		}
		rest := ""
		if check.Passed && !all && check.Name != edr.FieldDeltaV && len(samples) > 1 {
			samples, rest = samples[len(samples)-1:], fmt.Sprintf(", as are the other %d", len(samples)-1)
		}
		for _, sample := range samples {
			fmt.Fprintf(w, "%s\t%g\t%s\t%s to %s\t%s\t%s%s\n", name, sample.Time, tenths(&sample.Expected),
				tenths(&sample.Low), tenths(&sample.High), tenths(sample.Recorded), mark(sample.Passed), rest)
			name = ""
		}
	}
	w.Flush()
}

func writeClauses(out io.Writer, clauses []trial.ClauseResult) {
	if len(clauses) == 0 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nclause\tresult")
	for _, clause := range clauses {
		fmt.Fprintf(w, "%s\t%s\n", clause.ID, strings.TrimSuffix(resultText(clause.Result)+": "+clause.Detail, ": "))
	}
	w.Flush()
}

func mark(passed bool) string {
	if passed {
		return "ok"
	}
	return "WRONG"
}

func tenths(value *float64) string {
	if value == nil {
		return "-"
	}
	text := strings.TrimSuffix(fmt.Sprintf("%.1f", *value), ".0")
	if text == "-0" {
		return "0"
	}
	return text
}
