package strictyaml

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type Inner struct {
	ID uint16 `json:"id"`
}

type sample struct {
	Inner
	Name  string        `json:"name"`
	Scale float64       `json:"scale"`
	Wait  time.Duration `json:"wait"`
	On    bool          `json:"on"`
	Start *int          `json:"T_Start"`
	List  []Inner       `json:"list"`
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	const clean = "id: 0x7E0\nname: 0012\nscale: 2.5\nwait: 1.5s\non: true\nT_Start: -10\nlist: [{id: 1}, {id: 1}]\n"
	want := sample{Inner{0x7E0}, "0012", 2.5, 1500 * time.Millisecond, true, new(-10), []Inner{{1}, {1}}}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{
		clean, utf16, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.ToUpper(clean), "# Pr\xfcfstand\n---\n" + clean + "---\n",
		strings.NewReplacer(" ", "\u00a0", "\n", "\u202f\n", "1.5s", "1.5\u00a0s\u00a0#\u00a0note").Replace(clean),
		strings.Replace(clean, " [{id: 1}, {id: 1}]", "\n\u00a0\u00a0-\u00a0id: 1\n \u00a0- id:\u30001", 1),
		strings.NewReplacer("2.5", "2,5", "1.5s", "1,5 s", "true", "Yes", "-10", "−010", "[{id: 1}, {id: 1}]", "[&a {id: 1}, *a]").Replace(clean),
	} {
		var got sample
		if err := Decode("f", []byte(text), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"id: 7E0":               `f:1: id: "7E0" is not a whole number from 0 to 65535 (hex starts with 0x)`,
		"id: 65536":             "from 0 to 65535",
		"T_Start: -4.025":       "not a whole number",
		"scale: 1,250":          "ambiguous",
		"scale: .nan":           "not a number",
		"wait: 500":             "with its unit",
		"on: maybe":             "neither true nor false",
		"\nlist:\n  - idd: 1":   `f:3: list[0]: unknown key "idd"; did you mean "id"?`,
		"{scale: 2,5}":          "decimal comma",
		"name: a\nName: b":      "f:2: name: the key is given twice",
		"list: 1":               "expected a list",
		"name: [a]":             "expected a single value",
		"My bench\nname: a":     "start a title or note with #",
		"list:\n\t- id: 1":      "not tabs",
		"name: a\n---\nname: b": "goes on after its first YAML document",
		"list: [" + strings.Repeat("{},", maxNodes) + "]": "more than the limit",
	} {
		if err := Decode("f", []byte(text), &sample{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestFlattenListsEveryKey(t *testing.T) {
	got := Flatten(struct {
		Sample sample `json:"s"`
	}{sample{Wait: time.Second, List: []Inner{{3}}}})
	want := []Entry{{"s.id", "0"}, {"s.name", ""}, {"s.scale", "0"}, {"s.wait", "1s"}, {"s.on", "false"}, {"s.T_Start", ""}, {"s.list", `[{"id":3}]`}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("id: 0x1\nlist: &a [{id: 1}]\nwait: 1s\nT_Start: 3\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := Parse[sample]("f", data); err == nil {
			if err := assign(tree, &sample{}); err != nil {
				t.Errorf("a checked document did not decode: %v", err)
			}
		}
	})
}
