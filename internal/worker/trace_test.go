package worker_test

import (
	"strings"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/trial"
)

func TestATraceHoldsNoKey(t *testing.T) {
	r, w := wired(t, "")
	r.Expect(passing, trial.ReasonOK)
	w.after(4*time.Second, func() {
		w.extra = &can.Frame{ID: r.Rig.Diagnostics.FunctionalCANID()}
		w.extra.SetPayload([]byte{6, 0x27, 0x02, 0xA5, 0xA5, 0xA5, 0xA5})
	})
	var log strings.Builder
	if err := r.Expect(failing, trial.ReasonNoRecord).Trace(&log); err != nil || !strings.Contains(log.String(), "7DF#06270200000000") {
		t.Errorf("the trace lacks the send-key request with zeros for its key: %v", err)
	}
}
