package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/conform"
	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// Parameter is one thing that differs from test to test.
type Parameter struct {
	Name    string  `json:"name"`
	Meaning string  `json:"meaning"`
	Unit    string  `json:"unit"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Nominal bool    `json:"nominal"`
}

// binding is a stored entry of scenario.bindings.
type binding struct {
	Parameter string `json:"parameter"`
	To        string `json:"to"`
}

func bindingsOf(c store.Campaign) []binding { return listed[binding](c, "scenario.bindings") }

// targetsOf lists what a parameter sets. Without a binding, its name says so.
func targetsOf(name string, bindings []binding) (targets []string) {
	for _, b := range bindings {
		if b.Parameter == name {
			targets = append(targets, b.To)
		}
	}
	if len(targets) == 0 {
		return []string{name}
	}
	return targets
}

// target is something that a scenario can set. part says what it adds to a test.
type target struct{ meaning, unit, part string }

func targetNamed(name string) target {
	const dip = "a dip of the supply"
	switch event, _, _ := strings.Cut(strings.TrimPrefix(name, "event"), "_"); name {
	case "amplitude":
		return target{"the trivial event's strength, as a multiple of the level that wakes the recorder", "", ""}
	case "crash_delta_v":
		return target{"the crash's change of speed", "km/h", ""}
	case "dip_start":
		return target{"when the supply dips", "ms", dip}
	case "dip_duration":
		return target{"how long the supply dips", "ms", dip}
	case "dip_voltage":
		return target{"the supply during the dip", "V", dip}
	case "event" + event + "_start":
		return target{"when trivial event " + event + " starts", "ms", "further trivial events"}
	case "event" + event + "_duration":
		return target{"how long trivial event " + event + " lasts", "ms", "further trivial events"}
	}
	return target{"the value of the signal " + name, "", "a set value of " + name}
}

// scenarioParts lists what a scenario's tests play besides the crash.
func scenarioParts(c store.Campaign) []string {
	var targets []string
	bindings := bindingsOf(c)
	for _, name := range c.Search.Parameters.Names() {
		targets = append(targets, targetsOf(name, bindings)...)
	}
	for _, b := range bindings {
		targets = append(targets, b.To)
	}
	parts := []string{"a trivial event"}
	for _, name := range targets {
		if part := targetNamed(name).part; part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func parametersOf(c store.Campaign) []Parameter {
	if c.Search.Episode.Steps > 0 {
		return disturbancesOf(c.Search.Episode)
	}
	low, high, occurrences, bindings := float64(c.Search.Low()), float64(c.Search.High()), occurrencesOf(c), bindingsOf(c)
	times := trial.Parameters{{Name: "t_start", Min: low, Max: high}, {Name: "t_end", Min: low, Max: high}}
	var parameters []Parameter
	for i, p := range slices.Concat(times, c.Search.Parameters) {
		meanings, unit := occurrenceMeanings(p.Name, occurrences)
		switch isBound := slices.ContainsFunc(bindings, func(b binding) bool { return b.Parameter == p.Name }); {
		case i < len(times) && playsTrivialEvent(occurrences):
			meanings = append(meanings, "when the trivial event "+[]string{"starts", "ends"}[i])
		case i >= len(times) && (isBound || len(meanings) == 0):
			for _, name := range targetsOf(p.Name, bindings) {
				set := targetNamed(name)
				meanings, unit = append(meanings, set.meaning), cmp.Or(unit, set.unit)
			}
		}
		if i < len(times) {
			unit = "ms"
		}
		parameters = append(parameters, Parameter{p.Name, cmp.Or(strings.Join(meanings, "; "), "unused"), unit, p.Min, p.Max, p.Nominal})
	}
	return parameters
}

func occurrenceMeanings(parameter string, occurrences []edr.Occurrence) (meanings []string, unit string) {
	for _, o := range occurrences {
		switch {
		case o.At == parameter && o.After != "":
			meanings, unit = append(meanings, fmt.Sprintf("when %s occurs, counted from %s", o.Name, o.After)), "ms"
		case o.At == parameter:
			meanings, unit = append(meanings, "when "+o.Name+" occurs"), "ms"
		}
		if o.Reason == parameter {
			meanings = append(meanings, "the reason that is given for "+o.Name)
		}
	}
	return meanings, unit
}

// disturbancesOf lists each disturbance once, though every step of a drive draws it anew.
func disturbancesOf(drive episode.Model) (parameters []Parameter) {
	for _, d := range drive.Disturbances {
		p := Parameter{Name: d.Name, Max: d.Limit}
		switch d.Kind {
		case episode.Bump:
			p.Meaning, p.Unit, p.Min = fmt.Sprintf("a bump of %d ms", d.Duration), "g", -d.Limit
		case episode.Dip:
			p.Meaning, p.Unit = fmt.Sprintf("a fall of the supply for %d ms", d.Duration), "V"
		case episode.Loss:
			p.Meaning, p.Unit = "how long the message "+d.Message+" is not sent", "ms"
		}
		switch d.Distribution {
		case "normal":
			p.Meaning += fmt.Sprintf("; normal, with mean %g and sd %g", d.Mean, d.SD)
		case "exponential":
			p.Meaning += fmt.Sprintf("; exponential, with mean %g", d.Mean)
		default:
			p.Meaning += fmt.Sprintf("; %s, from %g to %g", d.Distribution, d.Min, d.Max)
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// Point says which test a trial played.
func Point(c store.Campaign, played store.Trial) string {
	switch p := played.Point; {
	case played.Kind == store.KindControl || p == trial.Point{}:
		return "the crash alone"
	case c.Conformance != nil:
		return conform.TestName(p)
	case c.Search.Episode.Steps > 0:
		return fmt.Sprintf("a drive from %d to %d ms", p.Start, p.End)
	}
	values := played.Point.Params.Map()
	values["t_start"], values["t_end"] = float64(played.Point.Start), float64(played.Point.End)
	var words []string
	for _, p := range parametersOf(c) {
		if value, given := values[p.Name]; given {
			words = append(words, strings.TrimSpace(p.Name+" "+strconv.FormatFloat(value, 'f', -1, 64)+" "+p.Unit))
		}
	}
	return strings.Join(words, ", ")
}
