package dbc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"edrbench/internal/can"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/unit"
)

// Signal is one value in a message: physical = raw × Scale + Offset.
type Signal struct {
	Name, Unit    string
	Scale, Offset float64
	// Min and Max are the declared range, or both zero if there is none.
	Min, Max float64
	// Start is the number of the lowest bit, or of the highest if BigEndian.
	Start, Length            int
	BigEndian, Signed, Float bool
	// StartValue is raw.
	StartValue uint64
	Names      []ValueName
	// IsMultiplexer marks a signal that selects others.
	IsMultiplexer bool
	// Multiplexer, unless nil, must hold one of MultiplexValues for the signal to be present.
	Multiplexer     *Signal
	MultiplexValues []Span

	origin
	pieces []piece
	// placed says that the bits and the multiplexer are sound, even if the factor or the range is not.
	placed bool
	// lowest and highest bound the unscaled value, by the bits and the declared range.
	lowest, highest float64
}

// ValueName is the name of one raw value.
type ValueName struct {
	Name   string
	number whole
}

// Number is the raw value in decimal, as the file gives it.
func (v ValueName) Number() string {
	if v.number.negative {
		return fmt.Sprintf("-%d", v.number.magnitude)
	}
	return fmt.Sprint(v.number.magnitude)
}

func (s *Signal) identity() (string, *origin) { return s.Name, &s.origin }

// In returns the signal as one whose physical values are in another unit. A signal whose own unit is
// not known is taken to be in that unit.
func (s *Signal) In(name string) (*Signal, error) {
	factor, err := unit.Factor(s.Unit, name)
	switch {
	case errors.Is(err, unit.ErrMismatch):
		return nil, fmt.Errorf("signal %s (%s) is in %s, which cannot be converted to %s", s.Name, s.where(), s.Unit, name)
	case err != nil || factor == 1:
		return s, nil
	}
	converted := *s
	converted.Unit, converted.Scale, converted.Offset = name, s.Scale*factor, s.Offset*factor
	converted.Min, converted.Max = s.Min*factor, s.Max*factor
	return &converted, nil
}

// limit works out the bounds and reports whether any value lies within them.
func (s *Signal) limit() bool {
	// Past 53 bits, the highest raw value is no float64; the one below it is the bound.
	below := func(power int) float64 { return math.Floor(math.Nextafter(math.Ldexp(1, power), 0)) }
	switch {
	case s.Float && s.Length == 32:
		s.lowest, s.highest = -math.MaxFloat32, math.MaxFloat32
	case s.Float:
		s.lowest, s.highest = -math.MaxFloat64, math.MaxFloat64
	case s.Signed:
		s.lowest, s.highest = -math.Ldexp(1, s.Length-1), below(s.Length-1)
	default:
		s.lowest, s.highest = 0, below(s.Length)
	}
	if s.Min != 0 || s.Max != 0 {
		a, b := s.unscaled(s.Min), s.unscaled(s.Max)
		s.lowest, s.highest = max(s.lowest, min(a, b)), min(s.highest, max(a, b))
	}
	return s.lowest <= s.highest
}

// unscaled is the nearest number that the signal's type can hold, were it wide enough.
func (s *Signal) unscaled(value float64) float64 {
	exact := (value - s.Offset) / s.Scale
	switch {
	case !s.Float:
		return math.Round(exact)
	case s.Length == 32 && math.Abs(exact) <= math.MaxFloat32:
		return float64(float32(exact))
	}
	return exact
}

// scaled rounds the product before it adds, so that processors with a fused instruction agree with the rest.
func (s *Signal) scaled(number float64) float64 { return float64(number*s.Scale) + s.Offset }

func (s *Signal) floatBits(number float64) uint64 {
	if s.Length == 32 {
		return uint64(math.Float32bits(float32(number)))
	}
	return math.Float64bits(number)
}

// Range returns the lowest and highest physical value that can be encoded.
func (s *Signal) Range() (low, high float64) {
	a, b := s.scaled(s.lowest), s.scaled(s.highest)
	return max(min(a, b), -math.MaxFloat64), min(max(a, b), math.MaxFloat64)
}

// Raw rounds a physical value to the nearest step, and refuses it if that step is out of range.
func (s *Signal) Raw(value float64) (uint64, error) {
	switch number := s.unscaled(value); {
	case !(number >= s.lowest && number <= s.highest) || s.defect != "":
		return 0, s.refuse(value)
	case s.Float:
		return s.floatBits(number), nil
	case s.Signed:
		return uint64(int64(number)) & lowBits(s.Length), nil
	default:
		return uint64(number), nil
	}
}

func (s *Signal) refuse(value float64) error {
	if s.defect != "" {
		return fmt.Errorf("signal %s (%s) cannot be used: %s", s.Name, s.where(), s.defect)
	}
	low, high := s.Range()
	limits := strings.TrimSpace(fmt.Sprintf("%.12g to %.12g %s", low, high, s.Unit))
	return fmt.Errorf("%.12g is out of range for signal %s, which holds %s (%s)", value, s.Name, limits, s.where())
}

// Physical is the value that raw bits stand for, whether or not it is in the declared range.
func (s *Signal) Physical(raw uint64) float64 {
	switch {
	case s.Float && s.Length == 32:
		return s.scaled(float64(math.Float32frombits(uint32(raw))))
	case s.Float:
		return s.scaled(math.Float64frombits(raw))
	case s.Signed:
		unused := uint(64 - s.Length)
		return s.scaled(float64(int64(raw<<unused) >> unused))
	default:
		return s.scaled(float64(raw))
	}
}

// Encode writes a physical value into the frame, or leaves the frame alone and says why not.
func (s *Signal) Encode(frame *can.Frame, value float64) error {
	raw, err := s.Raw(value)
	if err == nil {
		s.Put(frame, raw)
	}
	return err
}

// Decode reads the physical value from a frame that carries the signal.
func (s *Signal) Decode(frame *can.Frame) float64 { return s.Physical(s.Get(frame)) }

// ParseRaw encodes a physical value, or a value name in any letter case. A number in double quotes is
// a name if the signal has that name, as gears do. Whole numbers keep all 64 bits, and a name may lie
// outside the declared range, as "not available" usually does.
func (s *Signal) ParseRaw(text string) (uint64, error) {
	if inner := strings.Trim(text, `"`); inner != text {
		if _, isNumber := parseValue(inner); isNumber {
			if slices.ContainsFunc(s.Names, func(v ValueName) bool { return spaced(v.Name) == spaced(inner) }) {
				return s.named(inner)
			}
			text = inner
		}
	}
	value, ok := parseValue(text)
	if !ok {
		return s.named(text)
	}
	number, isWhole := parseWhole(strings.TrimSpace(text))
	if !isWhole || number.magnitude < 1<<53 || s.Float || s.Scale != 1 || s.Offset != 0 {
		return s.Raw(value)
	}
	raw, fits := number.bits(s.Length)
	readsAsNegative := s.Signed && raw > lowBits(s.Length)/2
	declared := s.Min == 0 && s.Max == 0 || value >= min(s.Min, s.Max) && value <= max(s.Min, s.Max)
	if !fits || readsAsNegative != number.negative || !declared || s.defect != "" {
		return 0, s.refuse(value)
	}
	return raw, nil
}

func parseValue(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if number, ok := parseWhole(text); ok {
		return number.float(), true
	}
	return parseNumber(text)
}

// spaced has one plain space between words, and none around them.
func spaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// named finds a value name. One in the same letter case wins over the others.
func (s *Signal) named(text string) (uint64, error) {
	text = strings.TrimSpace(text)
	var (
		same, alike []ValueName
		all         []string
	)
	for _, v := range s.Names {
		name := strings.TrimSpace(v.Name)
		if name == text {
			same = append(same, v)
		} else if strings.EqualFold(spaced(name), spaced(text)) {
			alike = append(alike, v)
		}
		all = append(all, name)
	}
	if len(same) == 0 {
		same = alike
	}
	switch {
	case len(same) == 0 && strings.ContainsRune(text, utf8.RuneError):
		return 0, fmt.Errorf("the value %.40q is garbled; save the bench file as UTF-8, since its key `encoding` is for the other files", text)
	case len(all) == 0:
		return 0, fmt.Errorf("%.40q is not a number, and signal %s has no value names%s", text, s.Name, s.EncodingHint(text))
	case len(same) == 0:
		return 0, fmt.Errorf("signal %s: %w%s", s.Name, suggest.Unknown("value", text, all), s.EncodingHint(append(all, text)...))
	}
	for _, v := range same {
		if v.number != same[0].number {
			return 0, fmt.Errorf("signal %s: %q names both raw value %s and %s; give a number", s.Name, text, same[0].Number(), v.Number())
		}
	}
	if s.Float {
		return s.floatBits(same[0].number.float()), nil
	}
	raw, fits := same[0].number.bits(s.Length)
	if !fits {
		return 0, fmt.Errorf("signal %s: %q is raw value %s, which does not fit in %d bits", s.Name, text, same[0].Number(), s.Length)
	}
	return raw, nil
}
