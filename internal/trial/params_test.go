package trial

import (
	"encoding/json"
	"maps"
	"math"
	"testing"
)

func TestEqualValuesMakeEqualPoints(t *testing.T) {
	want := Point{Start: -9, End: -3, Params: NewParams(map[string]float64{"b": 0.1, "a": math.Copysign(0, -1)})}
	var got Point
	if err := json.Unmarshal([]byte(`{"parameters": {"b": 1e-1, "a": 0}, "t_start": -9, "t_end": -3}`), &got); err != nil || got != want {
		t.Errorf("got %v, %v", got, err)
	}
	if got.String() != "(-9, -3, a=0, b=0.1)" || !maps.Equal(got.Params.Map(), map[string]float64{"a": 0, "b": 0.1}) {
		t.Errorf("got %v", got)
	}
	if text, _ := json.Marshal(got); string(text) != `{"t_start":-9,"t_end":-3,"parameters":{"a":0,"b":0.1}}` {
		t.Errorf("got %s", text)
	}
	if plain, _ := json.Marshal(Point{Start: -9, End: -3}); string(plain) != `{"t_start":-9,"t_end":-3}` {
		t.Errorf("got %s", plain)
	}
	if json.Unmarshal([]byte(`{"parameters": {"a\"b": 1}}`), &got) == nil {
		t.Error("a name that is no identifier must be refused")
	}
}
