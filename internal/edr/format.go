package edr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edrbench/internal/input/suggest"
	"edrbench/internal/input/unit"
)

// SeriesKind says which span of time a field's samples must cover.
type SeriesKind string

// A crash series runs from time zero to crash.span, and a pre-crash series over pre_crash.window.
const (
	CrashSeries    SeriesKind = "crash"
	PreCrashSeries SeriesKind = "pre_crash"
)

// Format is what a regulation demands of some fields of a record, if the record has them.
type Format struct {
	Fields []string `json:"fields"`
	// Series is empty for a single value.
	Series SeriesKind `json:"series"`
	// Interval is the longest time between two samples. A pre-crash series may leave it to pre_crash.interval.
	Interval time.Duration `json:"interval"`
	// Range is the least range and Resolution the coarsest step, both in Unit. A state has neither.
	Range      []float64 `json:"range"`
	Resolution float64   `json:"resolution"`
	Unit       string    `json:"unit"`
}

// commonFormats holds the figures that 49 CFR 563, UN R160 and GB 39732 share. A profile's own come first.
func commonFormats() []Format {
	return []Format{
		{
			Fields: []string{FieldDeltaV, FieldDeltaVY}, Series: CrashSeries, Interval: 10 * time.Millisecond,
			Range: []float64{-100, 100}, Resolution: 1, Unit: "km/h",
		},
		{Fields: []string{FieldMaxDeltaV, FieldMaxDeltaVY}, Range: []float64{-100, 100}, Resolution: 1, Unit: "km/h"},
		{Fields: []string{FieldTimeOfMax, FieldTimeOfMaxY, FieldTimeOfResultant}, Range: []float64{0, 300}, Resolution: 2.5, Unit: "ms"},
		{Fields: []string{"speed"}, Series: PreCrashSeries, Range: []float64{0, 200}, Resolution: 1, Unit: "km/h"},
		{Fields: []string{"pedal", "throttle"}, Series: PreCrashSeries, Range: []float64{0, 100}, Resolution: 1, Unit: "%"},
		{Fields: []string{"engine_speed"}, Series: PreCrashSeries, Range: []float64{0, 10000}, Resolution: 100, Unit: "rpm"},
		{Fields: []string{"steering_angle"}, Series: PreCrashSeries, Range: []float64{-250, 250}, Resolution: 5, Unit: "deg"},
		{Fields: []string{"service_brake", "anti_lock", "stability_control"}, Series: PreCrashSeries},
		{Fields: []string{"power_cycle_at_event", "power_cycle_at_readout"}, Range: []float64{0, 60000}, Resolution: 1},
		{Fields: []string{"time_since_previous_event"}, Range: []float64{0, 5}, Resolution: 0.1, Unit: "s"},
		{Fields: deploymentFields(), Range: []float64{0, 250}, Resolution: 1, Unit: "ms"},
	}
}

func (f Format) validate() error {
	switch kinds := []SeriesKind{CrashSeries, PreCrashSeries}; {
	case len(f.Fields) == 0:
		return errors.New("fields must name at least one field of a record")
	case f.Series != "" && !slices.Contains(kinds, f.Series):
		return suggest.Unknown("series", f.Series, kinds)
	case f.Interval < 0 || f.Resolution < 0:
		return errors.New("interval and resolution must not be negative")
	case f.Series == CrashSeries && f.Interval == 0:
		return errors.New("a crash series needs an interval")
	case f.Range != nil && (len(f.Range) != 2 || f.Range[0] >= f.Range[1]):
		return errors.New("range is the least and the greatest value, such as [0, 200]")
	}
	return nil
}

// formatOf finds what the regulation demands of a field.
func (p *Profile) formatOf(name string) (Format, bool) {
	for _, format := range slices.Concat(p.Formats, commonFormats()) {
		if slices.ContainsFunc(format.Fields, func(field string) bool { return strings.EqualFold(field, name) }) {
			return format, true
		}
	}
	return Format{}, false
}

// Regulates reports whether the regulation sets figures for a field.
func (p *Profile) Regulates(field *Field) bool {
	_, known := p.formatOf(field.Name)
	return known
}

// RangeOf is the range that a field must cover, in its own unit. It reports false if the regulation sets none.
func (p *Profile) RangeOf(field *Field) (Range, bool) {
	format, _ := p.formatOf(field.Name)
	if format.Range == nil {
		return Range{}, false
	}
	factor, _ := unit.Factor(format.Unit, field.Unit)
	return Range{format.Range[0] * cmp.Or(factor, 1), format.Range[1] * cmp.Or(factor, 1)}, true
}

// UnitOf is the unit in which the regulation gives a field's figures, or is empty.
func (p *Profile) UnitOf(name string) string {
	format, _ := p.formatOf(name)
	return format.Unit
}

// CheckFormat refuses a layout that cannot meet the regulation, since its trials would pass with too little data.
func (p *Profile) CheckFormat(layout *Layout) error {
	faults := p.FormatFaults(layout)
	if len(faults) == 0 {
		return nil
	}
	const shown = 6
	if len(faults) > shown {
		faults = append(faults[:shown], fmt.Sprintf("and %d more", len(faults)-shown))
	}
	return fmt.Errorf("layout: the record does not meet the profile (%s):\n  %s\n"+
		"Correct the layout, or choose the profile that applies to this ECU. If both are right, the ECU does not conform",
		p.Title, strings.Join(faults, "\n  "))
}

// FormatFaults lists the ways in which a layout's fields fall short of the regulation's intervals,
// rates, ranges and resolutions.
func (p *Profile) FormatFaults(layout *Layout) []string {
	var faults []string
	var unknownSeries []*Field
	hasKnownSeries := false
	for i := range layout.Fields {
		field := &layout.Fields[i]
		format, known := p.formatOf(field.Name)
		switch {
		case known:
			faults = append(faults, p.fieldFaults(field, format)...)
			hasKnownSeries = hasKnownSeries || format.Series == PreCrashSeries
		case field.Count > 1 && field.firstTime() < 0 && field.lastTime() <= 0:
			unknownSeries = append(unknownSeries, field)
		}
	}
	// A layout may use names of its own. One of its pre-crash series must then be the regulation's.
	faultsOf := func(field *Field) []string { return p.fieldFaults(field, Format{Series: PreCrashSeries}) }
	if !hasKnownSeries && len(unknownSeries) > 0 && !slices.ContainsFunc(unknownSeries, func(f *Field) bool { return faultsOf(f) == nil }) {
		faults = append(faults, faultsOf(unknownSeries[0])...)
	}
	return faults
}

func (p *Profile) fieldFaults(field *Field, format Format) []string {
	if field.Type == Text {
		return []string{field.Name + " is text, and must be a number"}
	}
	var faults []string
	fault := func(text string, arguments ...any) {
		faults = append(faults, field.Name+" "+fmt.Sprintf(text, arguments...))
	}
	if format.Series != "" {
		interval := cmp.Or(format.Interval, p.PreCrash.Interval)
		from, to := -Millis(p.PreCrash.Window), 0
		latestStart := from
		if format.Series == CrashSeries {
			// Delta-V is zero at time zero by definition, so a record may leave that sample out.
			from, to, latestStart = 0, Millis(p.Crash.Span), Millis(interval)
		}
		if field.firstTime() > latestStart || field.lastTime() < to {
			fault("covers %d to %d ms, and must cover %d to %d ms", field.firstTime(), field.lastTime(), from, to)
		}
		if field.Interval.Abs() > interval {
			fault("has a sample every %v, and must have one every %v", field.Interval.Abs(), interval)
		}
	}
	factor, err := unit.Factor(field.Unit, format.Unit)
	if errors.Is(err, unit.ErrMismatch) {
		fault("is in %s, which cannot be turned into %s", field.Unit, format.Unit)
		return faults
	} else if err != nil {
		factor = 1
	}
	const rounding = 1e-6
	if step := factor * field.Resolution(); format.Resolution > 0 && step > format.Resolution+rounding {
		fault("has steps of %s, and they must be %s or finer", WithUnit(step, format.Unit), WithUnit(format.Resolution, format.Unit))
	}
	low, high := field.Range()
	low, high = factor*low, factor*high
	if format.Range != nil && (low > format.Range[0]+rounding || high < format.Range[1]-rounding) {
		fault("holds %.4g to %s, and must hold %g to %s", low, WithUnit(high, format.Unit), format.Range[0], WithUnit(format.Range[1], format.Unit))
	}
	return faults
}
