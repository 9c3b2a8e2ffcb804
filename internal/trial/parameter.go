package trial

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"edrbench/internal/input/suggest"
)

// MaxDimensions bounds a scenario's parameters, t_start and t_end included.
const MaxDimensions = 8

var identifier = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)

// ParameterType says which numbers a parameter takes.
type ParameterType string

// An Int parameter takes whole numbers, and a Float parameter any number.
const (
	Int   ParameterType = "int"
	Float ParameterType = "float"
)

// Parameter is one dimension of a scenario.
type Parameter struct {
	Name string        `json:"name"`
	Min  float64       `json:"min"`
	Max  float64       `json:"max"`
	Type ParameterType `json:"type"`
	// Nominal marks whole numbers that stand for categories, and so have no order.
	Nominal bool `json:"nominal"`
}

// Validate reports a parameter that cannot be searched.
func (p Parameter) Validate() error {
	const largest, mostCategories = 1e12, 64
	switch types := []ParameterType{Int, Float}; {
	case !identifier.MatchString(p.Name):
		return fmt.Errorf("the name %.64q must be letters, digits and _, and not start with a digit", p.Name)
	case !slices.Contains(types, p.Type):
		return fmt.Errorf("%s: %w", p.Name, suggest.Unknown("type", p.Type, types))
	case !(p.Min < p.Max && p.Min >= -largest && p.Max <= largest):
		return fmt.Errorf("%s: min must be below max, and both within ±%g", p.Name, largest)
	case p.Type == Int && (p.Min != math.Trunc(p.Min) || p.Max != math.Trunc(p.Max)):
		return fmt.Errorf("%s: min and max of an int must be whole", p.Name)
	case p.Nominal && (p.Type != Int || p.Max-p.Min >= mostCategories):
		return fmt.Errorf("%s: a nominal parameter is an int with at most %d values", p.Name, mostCategories)
	}
	return nil
}

// Step is the distance between neighbouring values that a search proposes.
func (p Parameter) Step() float64 { return 1 / p.stepsPerUnit() }

// stepsPerUnit keeps four digits of the range. That is finer than any rig, and keeps a replay command short.
func (p Parameter) stepsPerUnit() float64 {
	if p.Type == Int {
		return 1
	}
	return math.Pow10(3 - int(math.Floor(math.Log10(p.Max-p.Min))))
}

// snap rounds a value to a step and clamps it to the range.
func (p Parameter) snap(value float64) float64 {
	steps := p.stepsPerUnit()
	return min(max(math.Round(value*steps)/steps, p.Min), p.Max)
}

// Place maps a number from 0 to 1 onto the range. Each whole number of an int gets an equal share.
func (p Parameter) Place(unit float64) float64 {
	if p.Type == Int {
		return min(p.Min+math.Floor(unit*(p.Max-p.Min+1)), p.Max)
	}
	return p.snap(p.Min + float64(unit*(p.Max-p.Min)))
}

// Parameters are the dimensions of a scenario beyond t_start and t_end.
type Parameters []Parameter

// Names lists the parameters in their order.
func (ps Parameters) Names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// Validate reports a bad parameter, a name used twice, or too many.
func (ps Parameters) Validate() error {
	if len(ps) > MaxDimensions-2 {
		return fmt.Errorf("a scenario has at most %d parameters, t_start and t_end included", MaxDimensions)
	}
	names := append(ps.Names(), "t_start", "t_end")
	for i, p := range ps {
		if err := p.Validate(); err != nil {
			return err
		}
		if slices.Contains(names[i+1:], p.Name) {
			return fmt.Errorf("the name %s is used twice", p.Name)
		}
	}
	return nil
}

// Check says why the values are not exactly one for each parameter, within its range.
func (ps Parameters) Check(values Params) error {
	for name := range values.All {
		if _, known := ps.named(name); !known {
			return suggest.Unknown("parameter", name, ps.Names())
		}
	}
	for _, p := range ps {
		switch value, given := values.Get(p.Name); {
		case !given:
			return fmt.Errorf("the parameter %s has no value", p.Name)
		case value < p.Min || value > p.Max || p.Type == Int && value != math.Trunc(value):
			return fmt.Errorf("%s is %g, and its values are of type %s, from %g to %g", p.Name, value, p.Type, p.Min, p.Max)
		}
	}
	return nil
}

func (ps Parameters) named(name string) (Parameter, bool) {
	if i := slices.IndexFunc(ps, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return ps[i], true
	}
	return Parameter{}, false
}
