package stimulus

import (
	"slices"
	"testing"

	"edrbench/internal/trial"
)

func FuzzParseMirror(f *testing.F) {
	f.Add([]byte("time_ms,acceleration_g,lateral_g\n-1,0,0\n0,-2.5,1\n"), true)
	f.Add([]byte("Zeit [s];Sill X [m/s2]\r\n0,001;-9,81\r\n"), false)
	f.Fuzz(func(t *testing.T, text []byte, lateral bool) {
		if played, err := ParseMirror(text, lateral); err == nil && !slices.IsSorted(played[trial.X].Times) {
			t.Errorf("the times are out of order: %v", played[trial.X].Times)
		}
	})
}
