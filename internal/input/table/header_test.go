package table

import (
	"slices"
	"testing"
)

func TestTheHeaderIsNeitherATitleNorUnits(t *testing.T) {
	for _, text := range []string{
		"speed,gain,verdict\n1,2,pass\n",
		"Results, bench A, December\nspeed,gain,verdict\n1,2,pass\n",
		"speed,gain,verdict\n-,-,\n1,2,pass\n",
		"speed;gain;verdict\r\n[km/h];%;-\r\n1,5;2;pass\r\n",
	} {
		if header, err := Header([]byte(text)); err != nil || !slices.Equal(header, []string{"speed", "gain", "verdict"}) {
			t.Errorf("%q: got %q, %v", text, header, err)
		}
	}
}
