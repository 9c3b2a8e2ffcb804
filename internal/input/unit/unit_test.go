package unit

import (
	"errors"
	"math"
	"testing"
)

func TestFactorConvertsTheUsualSpellings(t *testing.T) {
	for _, c := range []struct {
		from []string
		to   string
		want float64
	}{
		{[]string{"g", "G", "G's", "G’S", " [g] "}, "m/s2", 9.80665},
		{[]string{"mg", "mG"}, "g", 0.001},
		{[]string{"m/s2", "m/s^2", "m/s²", "m/sÂ²", "m/s/s", "m/(s*s)", "M/SEC**2", "m·s⁻²", "㎨", "Unit_MeterPerSeconSquar"}, "m/s2", 1},
		{[]string{"m/s", "m/sec", "meters per second"}, "km/h", 3.6},
		{[]string{"kph", "Km/h", "km/hr", "Unit_KiloMeterPerHour"}, "km/h", 1},
		{[]string{"MPH", "mi/h"}, "km/h", 1.609344},
		{[]string{"s", "Seconds"}, "ms", 1000},
		{[]string{"us", "µs", "μs"}, "ms", 0.001},
		{[]string{"rad"}, "°", 57.29577951308232},
		{[]string{"°/s", "degrees/sec", "Grad/s"}, "deg/s", 1},
		{[]string{"1/min", "r/min", "rev/min", "U/min"}, "rpm", 1},
		{[]string{"rad/s"}, "rpm", 9.549296585513721},
		{[]string{"percent"}, "%", 1},
		{[]string{"mV"}, "V", 0.001},
		{[]string{"bar"}, "kPa", 100},
	} {
		for _, from := range c.from {
			if got, err := Factor(from, c.to); err != nil || math.Abs(got/c.want-1) > 1e-12 {
				t.Errorf("Factor(%q, %q) = %v, %v; want %v", from, c.to, got, err, c.want)
			}
		}
	}
}

func TestFactorTellsAnUnknownUnitFromAMismatch(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{"", "g", ErrUnknown}, {"g", "", ErrUnknown}, {"counts", "g", ErrUnknown}, {"km/h or MPH", "km/h", ErrUnknown},
		{"m/s\uFFFD", "m/s", ErrUnknown}, {"m/", "m", ErrUnknown}, {"Nm/s", "m/s", ErrUnknown},
		{"m/s", "g", ErrMismatch}, {"ms", "m/s", ErrMismatch}, {"deg", "deg/s", ErrMismatch}, {"V", "%", ErrMismatch},
	} {
		if _, err := Factor(c.from, c.to); !errors.Is(err, c.want) {
			t.Errorf("Factor(%q, %q): %v, want %v", c.from, c.to, err, c.want)
		}
	}
}

func FuzzFactor(f *testing.F) {
	f.Add("m/(s*s)")
	f.Add("km/h")
	f.Fuzz(func(t *testing.T, name string) {
		if factor, err := Factor(name, name); Known(name) != (err == nil) || err == nil && factor != 1 {
			t.Errorf("%q to itself: %v, %v", name, factor, err)
		}
	})
}
