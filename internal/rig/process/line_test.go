package process

import (
	"testing"
	"time"

	"edrbench/internal/can/canlog"
)

func TestTimesAreWrittenInMicroseconds(t *testing.T) {
	for at, want := range map[time.Duration]string{0: "(0.000000) ", 6001 * time.Millisecond: "(6.001000) ", time.Hour - 1: "(3599.999999) "} {
		if got := string(appendTime(nil, at)); got != want {
			t.Errorf("%v is %q, want %q", at, got, want)
		}
	}
}

func FuzzParseAnswer(f *testing.F) {
	for _, line := range []string{"(7.3) next\r\n", "(6.300000) 7F9#027E00\n", "(0.000001) 18DAF115##1AABB", "(1.0) 123#R", "booting", ""} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		a, err := parseAnswer(line)
		if err != nil {
			return
		}
		if a.at < 0 || a.frame.Validate() != nil {
			t.Fatalf("%q gives %+v", line, a)
		}
		a.at = a.at.Truncate(resolution)
		written := append(appendTime(nil, a.at), "next"...)
		if !a.isNext {
			written = canlog.AppendFrame(appendTime(nil, a.at), &a.frame)
		}
		if again, err := parseAnswer(string(written)); err != nil || again != a {
			t.Fatalf("%q is written as %q, which gives %+v, %v", line, written, again, err)
		}
	})
}
