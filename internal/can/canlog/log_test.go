package canlog_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/canlog"
)

var epoch = time.Date(2025, 3, 9, 14, 5, 6, 250_000_000, time.UTC)

// sample has every kind and length of frame, in both directions.
func sample() []can.Event {
	var events []can.Event
	for _, id := range []can.ID{{Value: 0x7}, {Value: 0x7FF}, {Value: 0x7, Extended: true}, {Value: 0x18DAF110, Extended: true}} {
		for length := range uint8(can.MaxFDLen + 1) {
			for _, frame := range []can.Frame{{}, {FD: true}, {FD: true, BitRateSwitch: true}} {
				frame.ID, frame.Len = id, length
				for i := range length {
					frame.Data[i] = 37*i + length
				}
				if n := len(events); frame.Validate() == nil {
					events = append(events, can.Event{Frame: frame, At: time.Duration(n) * 7919 * time.Microsecond, Echo: n%2 == 0})
				}
			}
		}
	}
	return events
}

func logOf(t testing.TB, events []can.Event) string {
	t.Helper()
	var log strings.Builder
	if err := canlog.WriteLog(&log, "can0", epoch, events); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func entriesOf(t testing.TB, log string) []canlog.Entry {
	t.Helper()
	entries, err := canlog.ReadLog(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func ascOf(t testing.TB, log string) string {
	t.Helper()
	var asc strings.Builder
	if err := canlog.ToASC(&asc, strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return asc.String()
}

func sampleEntries() []canlog.Entry {
	var entries []canlog.Entry
	for _, event := range sample() {
		entries = append(entries, canlog.Entry{Time: epoch.Add(event.At), Channel: "can0", Frame: event.Frame, Sent: event.Echo})
	}
	return entries
}

func TestWriteLog(t *testing.T) {
	got := logOf(t, []can.Event{
		{Frame: bustest.Frame(0x1A, 0xDE, 0x0D), At: -time.Second, Echo: true},
		{Frame: can.Frame{ID: can.ID{Value: 0x1A, Extended: true}, FD: true, BitRateSwitch: true, Len: 1}, At: 750_001 * time.Microsecond},
	})
	if want := "(1741529105.250000) can0 01A#DE0D T\n(1741529107.000001) can0 0000001A##100 R\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWriteLogRefusesWhatCannotBeReadBack(t *testing.T) {
	for want, err := range map[string]error{
		"one word":    canlog.WriteLog(io.Discard, "my bus", epoch, nil),
		"before 1970": canlog.WriteLog(io.Discard, "can0", time.Time{}, []can.Event{{}}),
		"8 bytes":     canlog.WriteLog(io.Discard, "can0", epoch, []can.Event{{Frame: can.Frame{Len: 9}}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadLogAsPeopleSaveIt(t *testing.T) {
	log := logOf(t, sample())
	for name, saved := range map[string]string{
		"clean":                   log,
		"BOM and CRLF":            "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n"),
		"lower case":              strings.ToLower(log),
		"blank lines and padding": strings.NewReplacer("\n", "\n\n", " ", " \t").Replace(log),
		"remote and error frames": "(1.0) can0 123#R\n(1.0) can0 20000040#0000000000000000\n" + strings.TrimSpace(log),
	} {
		if got := entriesOf(t, saved); !slices.Equal(got, sampleEntries()) {
			t.Errorf("%s: %s", name, cmp.Diff(sampleEntries(), got))
		}
	}
}

func TestReadLogNamesTheLineAndTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"can0 123 [1] 00 11":                           "candump -L",
		"(1,5) can0 123#00":                            "not a time",
		"(-1.5) can0 123#00":                           "not a time",
		"(1.5) can0 12#00":                             "3 or 8 hex digits",
		"(1.5) can0 800#00":                            "11 bits",
		"(1.5) can0 123#0":                             "pairs of hex digits",
		"(1.5) can0 123##":                             "flags",
		"(1.5) can0 123#00 X":                          "neither R nor T",
		"(1.5) can0 123#" + strings.Repeat("00", 9):    "8 bytes at most",
		"(1.5) can0 123##0" + strings.Repeat("00", 65): "up to 64",
		strings.Repeat("x", 2*canlog.MaxLineLen):       "longer than",
	} {
		_, err := canlog.ReadLog(strings.NewReader("(1.0) can0 001#\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gave %v, want %q", line, err, want)
		}
	}
	if _, err := canlog.ReadLog(strings.NewReader(strings.Repeat("\n", canlog.MaxLines+1))); err == nil {
		t.Error("a log past the limit was read")
	}
}

func TestToASC(t *testing.T) {
	got := ascOf(t, "(1741529106.250000) can1 01A#DE0D T\n(1741529107.000001) can0 0000001A#\n")
	want := `date Sun Mar 09 02:05:06.000 pm 2025
base hex  timestamps absolute
no internal events logged
Begin Triggerblock Sun Mar 09 02:05:06.000 pm 2025
   0.000000 Start of measurement
   0.250000 1  1A              Tx   d 2 DE 0D
   1.000001 2  1Ax             Rx   d 0 ` + "\nEnd TriggerBlock\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if empty := ascOf(t, ""); !strings.HasPrefix(empty, "date ") {
		t.Errorf("an empty log gave %q", empty)
	}
}

func FuzzReadLog(f *testing.F) {
	f.Add("(1.000001) can0 123#AABB T\n(2.5) can1 18DAF110##1001122334455667788990011\r\n(3.0) can0 123#R\n")
	f.Fuzz(func(t *testing.T, log string) {
		entries, err := canlog.ReadLog(strings.NewReader(log))
		if ascErr := canlog.ToASC(io.Discard, strings.NewReader(log)); (err == nil) != (ascErr == nil) {
			t.Fatalf("ReadLog gave %v, ToASC %v", err, ascErr)
		}
		for _, entry := range entries {
			var written bytes.Buffer
			if err := canlog.WriteLog(&written, "can0", entry.Time, []can.Event{{Frame: entry.Frame, Echo: entry.Sent}}); err != nil {
				t.Fatal(err)
			}
			entry.Channel, entry.Time = "can0", entry.Time.Truncate(time.Microsecond)
			if again := entriesOf(t, written.String()); !slices.Equal(again, []canlog.Entry{entry}) {
				t.Fatalf("%+v came back as %+v", entry, again)
			}
		}
	})
}

func BenchmarkWriteLog(b *testing.B) {
	events := slices.Repeat([]can.Event{{Frame: bustest.Frame(0x123, 1, 2, 3, 4, 5, 6, 7, 8)}}, 10_000)
	b.ReportAllocs()
	for b.Loop() {
		if err := canlog.WriteLog(io.Discard, "can0", epoch, events); err != nil {
			b.Fatal(err)
		}
	}
}
