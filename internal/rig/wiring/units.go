package wiring

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"edrbench/internal/can/dbc"
	"edrbench/internal/input/unit"
)

// rounding is the share by which a factor that a user wrote down may be off, as 1.6 is for mph.
const rounding = 0.01

func agree(a, b float64) bool { return math.Abs(math.Abs(a/b)-1) <= rounding }

// perG is a signal's value for 1 g. The bench file's unit counts only where the DBC's is not known.
func perG(signal *dbc.Signal, given string) (float64, error) {
	const advice = "set unit to g or m/s2, or to another unit of acceleration, only where the DBC gives no known one"
	inDBC, dbcErr := unit.Factor("g", signal.Unit)
	inBench, benchErr := unit.Factor("g", given)
	switch {
	case given != "" && benchErr != nil:
		return 0, fmt.Errorf("%.40q is not a known unit of acceleration, such as g, mg or m/s2", given)
	case errors.Is(dbcErr, unit.ErrMismatch):
		return 0, fmt.Errorf("the DBC has %s in %s, which is no acceleration; %s", signal.Name, signal.Unit, advice)
	case dbcErr != nil && given == "":
		return 0, fmt.Errorf("%s is in %.40q, which is not known; set unit to g, mg or m/s2%s", signal.Name, signal.Unit, signal.EncodingHint(signal.Unit))
	case dbcErr == nil && given != "" && !agree(inDBC, inBench):
		return 0, fmt.Errorf("the DBC has %s in %s, not in %s; leave unit out, or correct the DBC", signal.Name, signal.Unit, given)
	}
	return cmp.Or(inDBC, inBench), nil
}

// fieldFactor turns the signal's values into those of its element.
func (d *Drive) fieldFactor(settings SignalSettings) (float64, error) {
	known, err := unit.Factor(d.Signal.Unit, d.unit)
	switch given := settings.Factor; {
	case err == nil && given != 0 && !agree(given, known):
		return 0, fmt.Errorf("factor: from the signal's %s to the field's %s it is %.6g, not %g; leave factor out, or correct the DBC or the layout",
			d.Signal.Unit, d.unit, known, given)
	case errors.Is(err, unit.ErrMismatch) && given == 0 && settings.Recorded == nil:
		return 0, fmt.Errorf("the signal is in %s and the field %s in %s; if the ECU works one out from the other, set factor",
			d.Signal.Unit, settings.Element, d.unit)
	}
	return cmp.Or(settings.Factor, known, 1), nil
}

// Conversion says how the signal's unit becomes that of its element. It is empty if they are plainly the same.
func (d *Drive) Conversion() string {
	from, to := d.Signal.Unit, d.unit
	_, err := unit.Factor(from, to)
	switch {
	case d.recorded != nil:
		return ""
	case math.Abs(d.factor-1) > 1e-9:
		return fmt.Sprintf("%s from %q to %q, times %.6g", d.Signal.Name, from, to, d.factor)
	case err != nil && to != "" && !strings.EqualFold(from, to):
		return fmt.Sprintf("%s from %q, taken to be %q", d.Signal.Name, from, to)
	}
	return ""
}
