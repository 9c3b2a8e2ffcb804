package judge

import (
	"fmt"
	"maps"
	"math"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// environment is what an expression can name, in the form that expr takes.
type environment = map[string]any

// Conditions are the user's expressions, which every record must meet.
type Conditions struct {
	layout *edr.Layout
	list   []condition
}

type condition struct {
	source  string
	program *vm.Program
	// usesPoint marks a condition that a control trial, having no point, cannot meet.
	usesPoint bool
}

// NewConditions compiles the expressions. They can name the fields of the layout and the parameters.
func NewConditions(sources []string, layout *edr.Layout, parameters trial.Parameters) (*Conditions, error) {
	c := &Conditions{layout: layout}
	values := map[string]float64{}
	for _, p := range parameters {
		if values[p.Name] = p.Min; layout.Find(p.Name) != nil {
			return nil, fmt.Errorf("conditions: %s is both a parameter and a field of the record; rename the parameter", p.Name)
		}
	}
	record := c.fields(make([]byte, layout.Size))
	whole := withPoint(record, trial.Point{Params: trial.NewParams(values)})
	for i, source := range sources {
		program, err := compileBounded(source, whole)
		if err == nil {
			_, err = runBounded(program, whole)
		}
		if err != nil {
			return nil, fmt.Errorf("conditions[%d]: %w", i, err)
		}
		_, needsMore := expr.Compile(source, expr.Env(record))
		c.list = append(c.list, condition{source: source, program: program, usesPoint: needsMore != nil})
	}
	return c, nil
}

// fields gives a text field as a string, a series as a list and a fill value as NaN, which fails every comparison.
func (c *Conditions) fields(record []byte) environment {
	env := environment{}
	for i := range c.layout.Fields {
		field := &c.layout.Fields[i]
		if field.Type == edr.Text {
			env[field.Name] = field.Text(record)
			continue
		}
		samples := make([]float64, field.Count)
		for k := range samples {
			if samples[k] = math.NaN(); field.Value(record, k) != nil {
				samples[k] = *field.Value(record, k)
			}
		}
		if env[field.Name] = samples; field.Count == 1 {
			env[field.Name] = samples[0]
		}
	}
	return env
}

func withPoint(record environment, point trial.Point) environment {
	env := maps.Clone(record)
	env["t_start"], env["t_end"] = point.Start, point.End
	for name, value := range point.Params.Map() {
		env[name] = value
	}
	return env
}

func (c *crashCase) checkConditions() finding {
	f := finding{clause: "condition", of: c, needs: "scenario.conditions, and a right record"}
	if c.Conditions == nil || c.reason() != trial.ReasonOK {
		return f
	}
	env, point := c.Conditions.fields(c.record), c.recording.Point
	if point != nil {
		env = withPoint(env, *point)
	}
	for _, condition := range c.Conditions.list {
		if condition.usesPoint && point == nil {
			continue
		}
		met, err := runBounded(condition.program, env)
		if err != nil {
			f.doubt = &trial.Fault{
				Reason: trial.ReasonDiagnostics, Detail: fmt.Sprintf("the condition %s cannot be worked out: %v", condition.source, err),
			}
			break
		}
		check := trial.Check{Name: "condition", Reason: trial.ReasonCondition, Passed: met, Detail: condition.source}
		if !check.Passed {
			check.Detail = "the record does not meet " + condition.source
		}
		f.checks = append(f.checks, check)
	}
	return f
}
