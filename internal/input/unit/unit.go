// Package unit converts between units of measurement, as DBC files and measuring tools spell them.
package unit

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Factor fails with one of these two errors.
var (
	// ErrUnknown means that a unit is empty or not known here, so that nothing can be said about it.
	ErrUnknown = errors.New("unknown unit")
	// ErrMismatch means that both units are known, and that they measure different things.
	ErrMismatch = errors.New("the units measure different things")
)

// Factor is the number that turns a value in the unit from into a value in the unit to.
func Factor(from, to string) (float64, error) {
	a, knowsFrom := parse(from)
	b, knowsTo := parse(to)
	switch {
	case !knowsFrom:
		return 0, fmt.Errorf("%w %.40q", ErrUnknown, from)
	case !knowsTo:
		return 0, fmt.Errorf("%w %.40q", ErrUnknown, to)
	case a.kind != b.kind || a.perTime != b.perTime:
		return 0, fmt.Errorf("%w: %s and %s", ErrMismatch, from, to)
	}
	return a.size / b.size, nil
}

// Known reports whether Factor knows the unit.
func Known(name string) bool {
	_, known := parse(name)
	return known
}

type kind int

const (
	length kind = iota
	duration
	angle
	share
	voltage
	pressure
)

// measure is a kind divided perTime times by time: a speed is a length with perTime 1.
type measure struct {
	kind    kind
	perTime int
	// size is in metres, seconds, degrees, per cent, volts and pascals.
	size float64
}

const gravity = 9.80665

// spellings are in the form that simplify gives. Those that start with unit_ are Volkswagen's.
var spellings = index(map[string]measure{
	"m meter meters metre metres unit_meter": {length, 0, 1},
	"mm millimeter unit_millimeter":          {length, 0, 1e-3},
	"cm":                                     {length, 0, 1e-2},
	"km kilometer kilometers kilometre unit_kilometer": {length, 0, 1e3},
	"inch":                        {length, 0, 0.0254},
	"ft feet":                     {length, 0, 0.3048},
	"mi mile miles":               {length, 0, 1609.344},
	"mps ms-1 unit_meterpersecon": {length, 1, 1},
	"kph kmh kmph kmh-1 unit_kilometerperhour": {length, 1, 1 / 3.6},
	"mph": {length, 1, 0.44704},
	"mps2 mpss ms2 ms-2 unit_meterperseconsquar":             {length, 2, 1},
	"g gs gn unit_forceofgravi":                              {length, 2, gravity},
	"mg millig":                                              {length, 2, gravity / 1e3},
	"%g unit_percentofforceofgravi":                          {length, 2, gravity / 100},
	"s sec secs second seconds unit_secon":                   {duration, 0, 1},
	"ms msec msecs millisecond milliseconds unit_millisecon": {duration, 0, 1e-3},
	"us μs usec μsec microsecond microseconds":               {duration, 0, 1e-6},
	"min minute minutes unit_minut":                          {duration, 0, 60},
	"h hr hour hours unit_hours":                             {duration, 0, 3600},
	"° deg degs degree degrees grad unit_degreofarc":         {angle, 0, 1},
	"rad radian radians":                                     {angle, 0, 180 / math.Pi},
	"mrad":                                                   {angle, 0, 0.18 / math.Pi},
	"r rev revs":                                             {angle, 0, 360},
	"dps unit_degreofarcpersecon":                            {angle, 1, 1},
	"rpm 1/min /min min-1 u/min tr/min upm unit_minutinver":  {angle, 1, 6},
	"% percent pct unit_percent":                             {share, 0, 1},
	"‰":                                                      {share, 0, 0.1},
	"v volt volts unit_volt":                                 {voltage, 0, 1},
	"mv millivolt millivolts unit_millivolt":                 {voltage, 0, 1e-3},
	"pa":                                                     {pressure, 0, 1},
	"hpa mbar unit_millibar":                                 {pressure, 0, 100},
	"kpa kilopascal":                                         {pressure, 0, 1e3},
	"bar unit_bar":                                           {pressure, 0, 1e5},
	"mpa":                                                    {pressure, 0, 1e6},
	"psi":                                                    {pressure, 0, 6894.757293168},
})

func index(groups map[string]measure) map[string]measure {
	all := map[string]measure{}
	for names, m := range groups {
		for name := range strings.FieldsSeq(names) {
			all[name] = m
		}
	}
	return all
}

// decoration is what spellings of one unit differ in. "â" is what is left in front of ², ° and µ
// in the many DBC files that have passed through both UTF-8 and Windows-1252.
var decoration = strings.NewReplacer(" per ", "/", " ", "", "(", "", ")", "", "[", "", "]", "", "^", "", "*", "",
	"·", "", "'", "", "’", "", "−", "-", "∕", "/", "â", "")

func simplify(name string) string {
	return decoration.Replace(strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))))
}

// parse reads a spelling, or one that is divided by a time or its square, as in km/h and m/s2.
func parse(name string) (measure, bool) {
	const longest = 64
	if len(name) > longest {
		return measure{}, false
	}
	name = simplify(name)
	if m, known := spellings[name]; known {
		return m, true
	}
	parts := strings.Split(name, "/")
	m, known := spellings[parts[0]]
	for _, part := range parts[1:] {
		if part == "ss" {
			part = "s2"
		}
		part, squared := strings.CutSuffix(part, "2")
		by := spellings[part]
		if by.kind != duration {
			return measure{}, false
		}
		m.perTime, m.size = m.perTime+1, m.size/by.size
		if squared {
			m.perTime, m.size = m.perTime+1, m.size/by.size
		}
	}
	return m, known
}
