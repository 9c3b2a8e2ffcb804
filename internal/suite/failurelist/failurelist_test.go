package failurelist

import (
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/store"
)

func TestParse(t *testing.T) {
	const two = "[(-4025, -300) (-40, -30)]"
	for text, want := range map[string]string{
		"-4025, -300\n-40, -30": two,
		"\ufeffKnown failures\r\nT_End (ms);T_Start (ms)\r\n-300;-4025\r\n;\r\n-30;-40\r\n": two,
		"t_start,t_end,Verdict\n-4025,-300,FAIL\n-9,-8,pass\n-7,-6,\n-40,-30,fail\n":        two,
		"t_start,t_end,verdict\n-9,-8,pass\n":                                               "no row has the verdict fail",
		"t_start,t_end,verdict\n-9,-8,NOK\n":                                                "line 2",
		"-9, -8\n-4.025, -0.3\n":                                                            "line 2",
		"t_start (s),t_end (s)\n-4,-3\n":                                                    "ms",
		strings.Repeat("-9, -8\n", MaxPoints+1):                                             "limit",
	} {
		list, err := Parse([]byte(text))
		if got := fmt.Sprint(list.Points, err); !strings.Contains(got, want) || (err == nil) != (want == two) {
			t.Errorf("%.70q: got %.200s, want %s", text, got, want)
		}
	}
}

func TestBlameNamesTheLine(t *testing.T) {
	list, err := Parse([]byte("t_start,t_end,verdict\n-9,-8,pass\n-7,-6,fail\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := list.Blame(&store.BadPointsError{Points: []store.BadPoint{{Problem: "bad"}}}); !strings.Contains(got.Error(), "line 3: bad") {
		t.Errorf("got %v", got)
	}
}
