package worker

import (
	"context"
	"strings"
	"testing"

	"edrbench/internal/trial"
)

// scripted gives one result for each letter of its script. Its log has c for a control trial, p for
// the point, and R, P or E for a reset, a power cycle or an erase.
type scripted struct {
	script, log string
	requests    []trial.Request
}

func (s *scripted) Run(_ context.Context, request trial.Request) (trial.Result, error) {
	letter := s.script[len(s.requests)]
	s.requests = append(s.requests, request)
	s.log += map[bool]string{true: "c", false: "p"}[request.Control]
	return map[byte]trial.Result{
		'+': {Verdict: trial.Pass, Reason: trial.ReasonOK},
		'-': {Verdict: trial.Fail, Reason: trial.ReasonNoRecord},
		'?': {Verdict: trial.Inconclusive, Reason: trial.ReasonLateFrames},
		'h': {Verdict: trial.Error, Reason: trial.ReasonSilent, Stimulated: true},
		's': {Verdict: trial.Error, Reason: trial.ReasonSilent},
		'f': {Verdict: trial.Error, Reason: trial.ReasonStoreFull},
		'l': {Verdict: trial.Error, Reason: trial.ReasonLocked},
	}[letter], nil
}

func (s *scripted) Apply(_ context.Context, remedy trial.Remedy) error {
	s.log += map[trial.Remedy]string{trial.RemedyReset: "R", trial.RemedyPowerCycle: "P", trial.RemedyErase: "E"}[remedy]
	return nil
}

func (s *scripted) Identify(context.Context) (trial.Target, error) {
	return trial.Target{ECU: "one"}, nil
}
func (s *scripted) Health() trial.Health { return trial.Health{} }

func TestASingleRequestFollowsTheRulesOfACampaign(t *testing.T) {
	for name, test := range map[string]struct {
		script, log string
		want        trial.Reason
		control     trial.Verdict
	}{
		"a pass":                     {"++", "cp", trial.ReasonOK, ""},
		"a witnessed failure":        {"+-+", "cpc", trial.ReasonNoRecord, trial.Pass},
		"a failed witness":           {"+--", "cpc", trial.ReasonControlFailed, trial.Fail},
		"a wrong bench":              {"-", "c", trial.ReasonControlFailed, trial.Fail},
		"late frames":                {"?+?++", "ccpcp", trial.ReasonOK, ""},
		"a full store is not erased": {"f", "c", trial.ReasonStoreFull, trial.Error},
		"a lock":                     {"+l", "cp", trial.ReasonLocked, ""},
		"a hang":                     {"+hs+hss+h+", "cpcRcpcRcPcpc", trial.ReasonHang, trial.Pass},
		"one hang only":              {"+h++", "cpcp", trial.ReasonOK, ""},
		"an ECU that stays silent":   {"+hsss", "cpcRcPc", trial.ReasonSilent, trial.Error},
		"never decided":              {"+" + strings.Repeat("?+", 10), "c" + strings.Repeat("pc", 10), trial.ReasonLateFrames, ""},
		"control: a pass":            {"+", "c", trial.ReasonOK, ""},
		"control: a failure":         {"-", "c", trial.ReasonNoRecord, ""},
		"control: never on time":     {"????", "cccc", trial.ReasonLateFrames, ""},
	} {
		t.Run(name, func(t *testing.T) {
			bench, request := &scripted{script: test.script}, trial.Request{Control: strings.HasPrefix(name, "control"), Variation: 1}
			result, control, err := RunSingle(t.Context(), bench, request)
			if control == nil {
				control = &trial.Result{}
			}
			if err != nil || result.Reason != test.want || control.Verdict != test.control || bench.log != test.log {
				t.Fatalf("got %s with control %q after %s, %v", result.Reason, control.Verdict, bench.log, err)
			}
			for _, played := range bench.requests {
				if played.Control == request.Control {
					if played != request {
						t.Errorf("the request was first played as %+v", played)
					}
					break
				}
			}
		})
	}
}
