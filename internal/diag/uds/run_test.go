package uds

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestStepsSendWhatTheySay(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	b := serve(t, DefaultSettings(), recorder)
	err := b.Run(t.Context(), []Step{
		{Session: 3},
		{Write: &Write{DID: 0x4100, Data: "01 02"}},
		{Routine: &Routine{ID: 0xE210, Arguments: "0101"}},
		{Wait: 4500 * ms},
		{ClearDTCs: true},
		{Request: "0x85, 0x02", Expect: "c5"},
		{Command: []string{"touch", marker}},
		{Reset: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	b.wantRequests("1003 2E41000102 3101E2100101 3E00 3E00 14FFFFFF 8502 1101 3E00")
	if _, err := os.Stat(marker); err != nil {
		t.Error(err)
	}
}

func TestStepsRunInTheConfiguredSessionUnlessTheyChooseOne(t *testing.T) {
	erase := Step{Write: &Write{DID: 0x4100, Data: "01"}}
	b := serve(t, guardedSettings(rightKey), new(guarded).handle)
	for _, test := range []struct {
		steps []Step
		want  string
	}{
		{[]Step{erase}, opening + "2E410001"},
		{[]Step{{Session: 3}, {Unlock: 0x11}, erase, {Session: 1}, {Request: "3E 00"}}, opening + "2E410001 1001 3E00"},
		{[]Step{{Unlock: 0x11}, erase}, opening + "2E410001"},
	} {
		if err := b.Run(t.Context(), test.steps); err != nil {
			t.Fatal(err)
		}
		b.wantRequests(test.want)
	}
}

func TestRoutineIsPolled(t *testing.T) {
	for final, want := range map[byte]string{
		0x80: "", 0x82: "step 1 (routine): routine 0xE210 failed with status [82]",
		0x01: "step 1 (routine): routine 0xE210 still had status [01] after 2s",
	} {
		b := serve(t, DefaultSettings(), func(now time.Duration, request []byte) Reply {
			if now < time.Second {
				return positive(request, 0x01)
			}
			return positive(request, final)
		})
		err := b.Run(t.Context(), []Step{{Routine: &Routine{ID: 0xE210, Until: "80", Failed: []string{"81", "82"}, Timeout: 2 * time.Second}}})
		if errorText(err) != want || b.count("04 31 01") != 1 || b.count("04 31 03") < 10 {
			t.Errorf("status %02X: %d polls, %v", final, b.count("04 31 03"), err)
		}
	}
}

func TestRawRequestChecksItsReply(t *testing.T) {
	for _, test := range []struct{ reply, expect, want string }{
		{"C5 02", "", ""},
		{"7F 85 22", "7F 85", ""},
		{"C5 02", "C5 01", "step 1 (request): the reply was [C5 02], and [C5 01] was expected"},
		{"7F 85 22", "", "step 1 (request): the ECU refused service 0x85 with NRC 0x22 (conditions not correct)"},
	} {
		b := serve(t, DefaultSettings(), func(time.Duration, []byte) Reply { return Reply{Data: checkedHex(test.reply)} })
		err := b.Run(t.Context(), []Step{{Request: "85 02", Expect: test.expect}, {Wait: time.Second}})
		if errorText(err) != test.want || (b.port.Now() >= time.Second) != (err == nil) {
			t.Errorf("%+v: %v at %v", test, err, b.port.Now())
		}
	}
}

func TestBadStepIsRefusedBeforeAnyRuns(t *testing.T) {
	for want, step := range map[string]Step{
		"a step needs one of session, unlock":  {},
		"one action, not reset and wait":       {Reset: true, Wait: ms},
		"session must be from 0 to 127":        {Session: 0x83},
		"unlock must be the odd number":        {Unlock: 2},
		"unlock needs security.key_command":    {Unlock: 1},
		"routine.id must be given":             {Routine: &Routine{}},
		"need routine.until":                   {Routine: &Routine{ID: 1, Timeout: ms}},
		"routine.failed must be pairs":         {Routine: &Routine{ID: 1, Until: "80", Failed: []string{"8"}}},
		"write.did must be given":              {Write: &Write{DID: 0x10000, Data: "01"}},
		"write.data is missing":                {Write: &Write{DID: 1}},
		"request must be pairs of hex digits":  {Request: "2E 4 1"},
		`in quotes, such as "2E 41 00", not "`: {Request: " "},
		"expect goes with request":             {Reset: true, Expect: "51"},
		"wait must be from":                    {Wait: -ms},
		"command must start with a program":    {Command: []string{""}},
		"timeout goes with command":            {Reset: true, Timeout: ms},
	} {
		b := serve(t, DefaultSettings(), recorder)
		text := errorText(b.Run(t.Context(), []Step{{ClearDTCs: true}, step}))
		if !strings.HasPrefix(text, "step 2: ") || !strings.Contains(text, want) || len(b.sent) != 0 {
			t.Errorf("sent %d frames and got %q; want %q", len(b.sent), text, want)
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestAnErrorRepeatsNoArgumentOfAStep(t *testing.T) {
	for want, step := range map[string]Step{
		"2E 41 00 ...": {Write: &Write{DID: 0x4100, Data: "5E C2"}},
		"27 02 ...":    {Request: "27 02 5E C2"},
		"bad (hidden)": {Command: []string{"sh", "-c", `echo "bad $0" >&2; exit 1`, `"5E C2"`}},
	} {
		b, _ := newScript(t, DefaultSettings(), func(*script, []byte) {})
		if err := b.Run(t.Context(), []Step{step}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "5E C2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
