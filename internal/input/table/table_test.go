package table

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var (
	tuples = []Column{{Name: "t_start", Aliases: []string{"start"}, Unit: "ms", Whole: true}, {Name: "t_end", Aliases: []string{"end"}, Unit: "ms", Whole: true}}
	pulse  = []Column{{Name: "time_ms", Unit: "ms"}, {Name: "acceleration_g", Unit: "g"}}
)

func values(t *testing.T, text string, columns []Column) [][]float64 {
	t.Helper()
	rows, err := Read([]byte(text), columns...)
	if err != nil {
		t.Fatal(err)
	}
	var all [][]float64
	for _, row := range rows {
		all = append(all, row.Values)
	}
	return all
}

func TestTuplesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("t_start\tt_end\r\n-4025\t-300\r\n-90\t-21\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                "t_start,t_end\n-4025,-300\n-90,-21\n",
		"BOM and CRLF":         "\uFEFFt_start,t_end\r\n-4025,-300\r\n-90,-21",
		"lone CR":              "t_start,t_end\r-4025,-300\r-90,-21\r",
		"UTF-16 with tabs":     utf16,
		"Ctrl-Z":               "t_start,t_end\r\n-4025,-300\r\n-90,-21\r\n\x1a",
		"separator hint":       "sep=;\nt_start;t_end\n-4025;-300\n-90;-21\n",
		"hint without header":  "\"SEP=|\"\n-4025|-300\n-90|-21\n",
		"quoted":               "\"t_start\",\"t_end\"\n\"-4025\", \"-300\"\n\"-90\",\"-21\"\n",
		"empty rows":           "\n;;\nt_start;t_end\n \n-4025;-300\n;\n-90;-21\n;;\n",
		"trailing separators":  "t_start,t_end\n-4025,-300,\n-90,-21,,\n",
		"titles":               "Known failures, 2025\nRig 7\" screen\nRate;1000\n2025\nt_start;t_end\n-4025;-300\n-90;-21\n",
		"title naming one":     "Start,Monday\nt_start,t_end\n-4025,-300\n-90,-21\n",
		"order, case, extras":  "No,T End,Note,T-START\n1,-300,\"a, b\nc\",-4025\n2,-21,,-90\n",
		"name before alias":    "start,t_start,t_end\n9:00,-4025,-300\n9:05,-90,-21\n",
		"aliases with units":   "Start [ms],End (msec)\n-4025,-300\n-90,-21\n",
		"unit as suffix":       "t_start_ms,t_end/ms\n-4025,-300\n-90,-21\n",
		"right unit preferred": "t_start (s),t_start (ms),t_end\n-4.025,-4025,-300\n-0.09,-90,-21\n",
		"row of units":         "t_start,t_end\n[ms],[ms]\n-4025,-300\n-90,-21\n",
		"units in cells":       "-4025 ms,-300ms\n-90,-21\n",
		"header twice":         "t_start,t_end\n-4025,-300\n\uFEFFt_start,t_end\n-90,-21\n",
		"empty first column":   ",t_start,t_end\n,-4025,-300\n,-90,-21\n",
		"unnamed notes":        "t_start,t_end,\n-4025,-300,seen twice\n-90,-21,\n",
		"Windows-1252 note":    "t_start,t_end,note\n-4025,-300,gr\xfcn\n-90,-21,\n",
		"comments":             "# t_start,t_end\n-4025,-300\n# -1,0\n-90,-21\n",
		"pasted":               " -4025, -300\n-90,\t-21",
		"pasted with title":    "Known failures\n-4025;-300\n-90;-21",
		"typographic minus":    "\u22124025,\u2013300\n-90,-21\n",
		"full-width digits":    "－４０２５,-300\n-90,-21\n",
		"Markdown fence":       "```csv\n-4025,-300\n-90,-21\n```\n",
		"zero decimals":        "-4025,0;-300,00\n-9E+01;-21\n",
		"unmistakable groups":  "-4\u202F025;-300\n'-90;-21\n",
		"groups and decimals":  "\"-4,025.00\",-300.00\n-90,-21\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff([][]float64{{-4025, -300}, {-90, -21}}, values(t, text, tuples)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDecimalMarks(t *testing.T) {
	for name, text := range map[string]string{
		"points":                "time_ms,acceleration_g\n0.5,-1.125\n",
		"commas":                "Time (ms);Acceleration [G]\n0,5;-1,125\n",
		"commas with tabs":      "0,5\t-1,125\n",
		"quoted commas":         "\"0,5\",\"-1,125\"\n",
		"points and semicolons": "0.5;-1.125\n",
		"exponents":             "5,0E-01;-1125e-3\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff([][]float64{{0.5, -1.125}}, values(t, text, pulse)); diff != "" {
				t.Error(diff)
			}
		})
	}
	for _, text := range []string{"1,1.125", "1;1,125"} {
		if got := values(t, text, pulse)[0][1]; got != 1.125 {
			t.Errorf("%s: the separator implies the mark, but got %v", text, got)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		columns    []Column
		text, want string
	}{
		{tuples, "-4.025,-300", `line 1: t_start "-4.025" has a thousands separator`},
		{tuples, "-4,000;-300", "thousands separator"},
		{tuples, "-4,025,-300", "splits a number in two"},
		{tuples, "t_start,t_end\n-4,025,-300", "line 2: 3 cells, but the header names 2; a decimal comma or thousands"},
		{tuples, "t_start,t_end,\n-4,025,-300,", "splits a number in two"},
		{tuples, "t_start,t_end,note\n-90,-21,\n-4,025,-300,", "line 3: 4 cells"},
		{tuples, "t_start,t_end,note\n-4,025,-300,", "line 2: 4 cells"},
		{tuples, "-90.5,-21", "not a whole number"},
		{tuples, "1e300,0", "too large"},
		{tuples, "t_start (s),t_end (s)\n-4,-1", `t_start is given in "s" but must be in ms`},
		{tuples, "t_start,t_end\nms,s\n-4,-1", `line 2: t_end is given in "s"`},
		{tuples, "t_start,t_end\ns,s\n-4,-1", "line 2"},
		{tuples, "t_start,t_stop\n-4,-1", `no column t_end (in ms), only "t_start", "t_stop"`},
		{tuples, "to,from\n-1,-4", "a header must name the columns t_start and t_end"},
		{tuples, "t_start,t_end,T_END\n-4,-1,-2", "columns 2 and 3 could both be t_end"},
		{tuples, "-4O25,-300\n-90,-21", `line 1: t_start "-4O25" is not a number`},
		{tuples, "-4O25,-3OO\n-90,-21", "line 1"},
		{tuples, "-4025 -300\n-90,-21", "line 1: expected t_start and t_end"},
		{tuples, "-4O25,-300\nt_start,t_end\n-90,-21", "line 1: numbers stand above the header"},
		{tuples, "t_start,t_end\n-90\n", "line 2: t_end is missing"},
		{tuples, "t_start,t_end\n#N/A,#N/A\n-90,-21", "line 2"},
		{tuples, "t_start,t_end\n-90,-21\nTotal", "line 3"},
		{tuples, "t_start,t_end,note\n-90,-21,\"open\n-80,-20,\n", "line 2: a quote is not closed"},
		{tuples, "PK\x03\x04\x00\x00", "not a text file"},
		{pulse, "time (m),acceleration (g)\n0,1", `time_ms is given in "m"`},
		{pulse, "time_ms,acceleration [m/s]\n0,1", "must be in g"},
		{pulse, "time_ticks,acceleration_g\n0,1", "no column time_ms (in ms)"},
		{pulse, "0,5;1\n1.250;2", `line 2: "1.250" could have a thousands separator`},
		{pulse, "1\t1,250", "could have a thousands separator"},
		{pulse, "1,\"1,250\"", "could have a thousands separator"},
		{pulse, "0,1_0", "not a number"},
		{pulse, "0,NaN", "not a number"},
		{pulse, "0,-Inf", "not a number"},
		{pulse, "0,0x1p4", "not a number"},
		{pulse, "0;1.250.5", "not a number"},
		{pulse, "0,1e999", "too large"},
	} {
		rows, err := Read([]byte(c.text), c.columns...)
		if rows != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, %v; want an error with %q", c.text, rows, err, c.want)
		}
	}
}

func TestBadLinesAreNamedUpToALimit(t *testing.T) {
	_, err := Read([]byte("-90,-21\n"+strings.Repeat("x,1\n", MaxProblems+3)), tuples...)
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != MaxProblems+1 || !strings.HasPrefix(lines[1], "line 3:") || lines[MaxProblems] != "and 3 more" {
		t.Error(err)
	}
}

func TestNoRows(t *testing.T) {
	for _, text := range []string{"", " \n\n", "t_start,t_end\n"} {
		if _, err := Read([]byte(text), tuples...); !errors.Is(err, ErrNoRows) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestRowsKeepTheirLineAndOtherCells(t *testing.T) {
	rows, err := Read([]byte("Export\n\nt_start,t_end,Verdict\n-90,-21, fail\n\n-80,-20\n"), tuples...)
	if err != nil {
		t.Fatal(err)
	}
	first, _ := rows[0].Text("verdict")
	second, found := rows[1].Text("verdict")
	if rows[0].Line != 4 || rows[1].Line != 6 || first != "fail" || second != "" || !found {
		t.Errorf("got %+v", rows)
	}
	if _, found := rows[0].Text("reason"); found {
		t.Error("found a column that is not there")
	}
}

func TestLimits(t *testing.T) {
	for _, data := range []string{strings.Repeat("\n", MaxFileSize+1), strings.Repeat(",", MaxLineSize+1), strings.Repeat("1,2\n", MaxRows+1)} {
		if _, err := Read([]byte(data), tuples...); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%d bytes: %v", len(data), err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("Title\nt_start [ms];t_end;verdict\n-4025;-300,0;\"fail\"\n"))
	f.Add([]byte("sep=\t\n\u22121.5e3\t2 000\r"))
	f.Add([]byte("time_ms,acceleration_g\nms,g\n0.5,\"1,250.5\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, columns := range [][]Column{tuples, pulse} {
			rows, err := Read(data, columns...)
			if (err == nil) == (len(rows) == 0) {
				t.Fatalf("%d rows and error %v", len(rows), err)
			}
			for _, row := range rows {
				for i, c := range columns {
					if v := row.Values[i]; math.IsNaN(v) || math.IsInf(v, 0) || c.Whole && v != math.Trunc(v) {
						t.Fatalf("line %d: %s is %v", row.Line, c.Name, v)
					}
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	data := []byte("time_ms,acceleration_g\n" + strings.Repeat("123.4,-35.125\n", 10_000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := Read(data, pulse...); err != nil {
			b.Fatal(err)
		}
	}
}
