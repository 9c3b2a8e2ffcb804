package suggest

import "testing"

func TestUnknownNamesTheNearest(t *testing.T) {
	for _, test := range []struct {
		name  string
		valid []string
		want  string
	}{
		{"SPEDE", []string{"pedal", "speed"}, `unknown signal "SPEDE"; did you mean "speed"? (valid: pedal, speed)`},
		{"x", []string{"y"}, `unknown signal "x"; did you mean "y"?`},
		{"x", nil, `unknown signal "x"; there are none`},
	} {
		if got := Unknown("signal", test.name, test.valid).Error(); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
