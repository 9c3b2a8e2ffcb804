package app

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/rig"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// Describe says what the bench would send and judge, so that a setting that is valid but not meant stands out.
func (b *Setup) Describe(out io.Writer) {
	c, s, layout := b.Config, b.Stimulus, b.Judge.Layout
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, file := range b.Files {
		if file.Shipped {
			file.Name += " (shipped)"
		}
		fmt.Fprintf(w, "%s\t%s\n", file.Role, file.Name)
	}
	fmt.Fprintf(w, "regulation\t%s\n", b.Judge.Rules.Title)
	fmt.Fprintf(w, "search space\t%d to %d ms\n", c.Search.Low(), c.Search.High())
	for _, p := range c.Search.Parameters {
		fmt.Fprintf(w, "parameter\t%s, %s from %g to %g\n", p.Name, p.Type, p.Min, p.Max)
	}
	fmt.Fprintf(w, "trivial event\t%s of %.2f g, and up to %.1f g when short\n", cmp.Or(s.Waveform, edr.Rectangle), s.Level(math.MaxInt), s.Level(c.Search.MinDuration))
	fmt.Fprintf(w, "crash pulse\t%+.1f km/h in %d ms\n", s.Pulse.DeltaV(), len(s.Pulse))
	for _, message := range s.Wiring.Messages() {
		cycle := "once a trial"
		if s.Wiring.Request == nil || message != s.Wiring.Request.Message {
			cycle = "every " + message.Cycle.String()
		}
		fmt.Fprintf(w, "sends\t%v %s, %s\n", message.ID, message.Name, cycle)
	}
	if outside := s.Wiring.Outside; outside != nil {
		describeRig(w, outside)
	}
	fmt.Fprintf(w, "bus load\t%.0f %% at %d kbit/s\n", 100*s.Load(c.Bus.Bitrate, c.Bus.DataBitrate), c.Bus.Bitrate/1000)
	source := fmt.Sprintf("%d slots by %s", layout.SlotCount(), c.Readout.Method)
	if c.Readout.Method == rig.ByDID {
		source = fmt.Sprintf("%04X", layout.DIDs[:layout.SlotCount()])
	}
	fmt.Fprintf(w, "reads\t%d bytes from %s, on ids %v and %v\n", layout.Size, source, c.Diagnostics.RequestCANID(), c.Diagnostics.ResponseCANID())
	var judged []string
	for _, name := range []string{edr.FieldComplete, edr.FieldDeltaV, edr.FieldMaxDeltaV, edr.FieldTimeOfMax} {
		if layout.Find(name) != nil {
			judged = append(judged, name)
		} else {
			fmt.Fprintf(w, "warning\tthe layout has no field %s, so that is not judged\n", name)
		}
	}
	for _, drive := range s.Wiring.Elements() {
		judged = append(judged, drive.Element.Field.Name)
		if conversion := drive.Conversion(); conversion != "" {
			fmt.Fprintf(w, "converts\t%s\n", conversion)
		}
	}
	fmt.Fprintf(w, "judges\t%s\n", strings.Join(judged, ", "))
	if plan, err := s.Plan(trial.Request{Control: true}.Script(), 0, 0, time.Millisecond); err == nil {
		fmt.Fprintf(w, "one trial\tat least %.1f s\n", (plan.End - plan.Begin).Seconds())
	}
	for _, problem := range c.Search.Problems() {
		fmt.Fprintf(w, "warning\tsearch: %s\n", problem.Message)
	}
	b.describeFlaws(w)
	w.Flush()
	fmt.Fprintln(out, "The bench is valid.")
}

// describeRig leaves out the program's arguments, which can be secrets.
func describeRig(w io.Writer, outside *wiring.Outside) {
	how := "prints"
	if marker, sent := outside.Marker(); sent {
		how = fmt.Sprintf("sends %v at", marker)
	}
	fmt.Fprintf(w, "outside rig\t%s, which %s the moment of the %s, exact to %v; mirror: %s\n",
		outside.Command[0], how, outside.Marks, outside.Uncertainty, outside.Mirror)
	if outside.Mirror == wiring.NoMirror {
		fmt.Fprintln(w, "warning\tthe rig does not mirror what it plays, so the verdicts are only as good as that rig")
	}
}

// describeFlaws gives the DBC's flaws in the messages that are sent, and counts the others.
func (b *Setup) describeFlaws(w io.Writer) {
	sent, others := b.Stimulus.Wiring.Messages(), 0
	for _, flaw := range b.Database.Warnings {
		if i := slices.IndexFunc(sent, func(m *wiring.Message) bool { return flaw.Concerns(m.ID) }); i >= 0 {
			fmt.Fprintf(w, "warning\tthe bench sends %s, which has a flaw in the DBC's %v\n", sent[i].Name, flaw)
		} else {
			others++
		}
	}
	if others > 0 {
		fmt.Fprintf(w, "warning\tthe DBC has flaws (%d) that are not shown here; `edrbench dbc` lists them\n", others)
	}
}
