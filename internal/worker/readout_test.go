package worker_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// front puts other diagnostics before the simulated ECU, which still does the recording.
type front struct {
	*uds.Server
	ecu    *sim.ECU
	handle func(now time.Duration, request []byte) uds.Reply
	// onTime is called with the time of each frame.
	onTime   func(time.Duration)
	off      bool
	bootedAt time.Duration
}

func (f *front) Handle(now time.Duration, request []byte) uds.Reply {
	if f.off || now < f.bootedAt {
		return uds.Reply{}
	}
	return f.handle(now, request)
}

func (f *front) Receive(at time.Duration, frame *can.Frame) {
	if f.onTime != nil {
		f.onTime(at)
	}
	if frame.ID == uds.DefaultSettings().RequestCANID() {
		f.Server.Receive(at, frame)
	} else {
		f.ecu.Receive(at, frame)
	}
}

func (f *front) Power(at time.Duration, on bool) { f.off, f.bootedAt = !on, at+700*time.Millisecond }

// record is what the simulated ECU holds in a slot, counted from 1, or nil.
func (f *front) record(now time.Duration, number byte) []byte {
	if reply := f.ecu.Handle(now, []byte{uds.ServiceReadData, 0xFA, 0x12 + number}).Data; reply[0] != uds.NegativeResponse {
		return reply[3:]
	}
	return nil
}

func fronted(t *testing.T, benchFile string) (*apptest.Rig, *front) {
	t.Helper()
	ecu, err := apptest.MustCompile(t, "").NewECU()
	if err != nil {
		t.Fatal(err)
	}
	f := &front{ecu: ecu, handle: ecu.Handle}
	if f.Server, err = uds.NewServer(uds.DefaultSettings(), f); err != nil {
		t.Fatal(err)
	}
	r := apptest.Open(t, benchFile)
	r.Rig.Transport = app.InProcess(f)
	return r, f
}

func readsRecord(request []byte) bool { return request[0] == uds.ServiceReadData && request[1] == 0xFA }

func refuse(request []byte, code byte) uds.Reply {
	return uds.Reply{Data: uds.Negative(request[0], code)}
}

func answer(parts ...[]byte) uds.Reply { return uds.Reply{Data: slices.Concat(parts...)} }

// expectRightVerdicts goes past a full store.
func expectRightVerdicts(r *apptest.Rig) {
	for range 2 {
		r.Expect(passing, trial.ReasonOK)
		r.Expect(failing, trial.ReasonNoRecord)
		r.Expect(passing, trial.ReasonOK)
	}
}

func TestRecordsThatShowOnlyAfterAReset(t *testing.T) {
	r, f := fronted(t, "readout: {before: [{reset: true}]}")
	var shown [3][]byte
	resets := 0
	f.handle = func(now time.Duration, request []byte) uds.Reply {
		switch {
		case request[0] == uds.ServiceECUReset:
			resets++
			for i := range shown {
				shown[i] = f.record(now, byte(i+1))
			}
		case readsRecord(request):
			return answer([]byte{0x62}, request[1:], shown[request[2]-0x13])
		}
		return f.ecu.Handle(now, request)
	}
	if expectRightVerdicts(r); resets != 6 {
		t.Errorf("%d resets in 6 trials", resets)
	}
	// The record of a crash that was not read must not count for the next.
	unread := trial.Procedure{Actions: []trial.Action{trial.Play(trial.Request{Control: true}.Script())}, Variation: 99}
	if _, err := r.Rig.Run(t.Context(), unread, nil); err != nil {
		t.Fatal(err)
	}
	r.Expect(failing, trial.ReasonNoRecord)
}

func TestRecordsThatAreUploaded(t *testing.T) {
	r, f := fronted(t, `
readout: {method: upload, slots: 3, each: [{routine: {id: 0xE210, arguments: "01 {slot}"}}]}
ecu: {empty_slot_nrcs: [0x70]}
diagnostics: {session: 3}`)
	var picked []byte
	f.handle = func(now time.Duration, request []byte) uds.Reply {
		switch request[0] {
		case uds.ServiceSessionControl:
			picked = nil
		case uds.ServiceRoutineControl:
			picked = f.record(now, request[5])
			return answer([]byte{0x71}, request[1:4])
		case uds.ServiceRequestUpload:
			if picked == nil {
				return refuse(request, uds.NRCTransferNotAccepted)
			}
			return answer([]byte{0x75, 0x20, 0x01, 0x02})
		case uds.ServiceTransferData:
			block := picked[:min(len(picked), 256)]
			picked = picked[len(block):]
			return answer([]byte{0x76, request[1]}, block)
		case uds.ServiceTransferExit:
			return answer([]byte{0x77})
		}
		if readsRecord(request) {
			return refuse(request, uds.NRCRequestOutOfRange)
		}
		return f.ecu.Handle(now, request)
	}
	r.Expect(passing, trial.ReasonOK)
	if slots, err := r.Slots(t.Context()); err != nil || len(slots) != 3 || slots[1].Name() != "slot 2" || slots[1].Empty != "NRC 0x70" {
		t.Errorf("%v, %v", slots, err)
	}
	expectRightVerdicts(r)
}

func TestAnyRefusalOrSilenceWhileWritingMeansNotYet(t *testing.T) {
	for _, code := range []byte{uds.NRCConditionsNotCorrect, uds.NRCRequestSequenceError, uds.NRCGeneralReject, 0} {
		r, f := fronted(t, "ecu: {write_timeout: 3s}")
		var (
			newest    []byte
			busyUntil time.Duration
		)
		f.handle = func(now time.Duration, request []byte) uds.Reply {
			if record := f.record(now, 1); !bytes.Equal(record, newest) {
				newest, busyUntil = record, now+500*time.Millisecond
			}
			switch {
			case request[0] == uds.ServiceTesterPresent, now < busyUntil && code == 0:
				return uds.Reply{}
			case now < busyUntil:
				return refuse(request, code)
			}
			return f.ecu.Handle(now, request)
		}
		if _, err := r.Identify(t.Context()); err != nil {
			t.Fatal(err)
		}
		expectRightVerdicts(r)
	}
}

func TestAReadingThatIsSlowNowAndThenSpoilsNoTrial(t *testing.T) {
	r, f := fronted(t, "")
	slowOnce := false
	f.handle = func(now time.Duration, request []byte) uds.Reply {
		reply := f.ecu.Handle(now, request)
		if slowOnce && readsRecord(request) {
			slowOnce, reply.Delay = false, 8*time.Second
		}
		return reply
	}
	for point, reason := range map[*trial.Point]trial.Reason{&passing: trial.ReasonOK, &failing: trial.ReasonNoRecord} {
		// The rig must have come to expect a quick reading.
		for range 60 {
			r.Expect(passing, trial.ReasonOK)
		}
		slowOnce = true
		r.Expect(*point, reason)
	}
}

func TestAnECUThatAnswersOnlyForItsRecords(t *testing.T) {
	r, f := fronted(t, "")
	f.handle = func(now time.Duration, request []byte) uds.Reply {
		if !readsRecord(request) && request[0] != uds.ServiceECUReset {
			return uds.Reply{}
		}
		return f.ecu.Handle(now, request)
	}
	if target, err := r.Identify(t.Context()); err != nil || target.ECU != "unidentified" {
		t.Errorf("%+v, %v", target, err)
	}
	if err := r.Apply(t.Context(), trial.RemedyReset); err != nil {
		t.Error(err)
	}
	expectRightVerdicts(r)
	f.off = true
	if _, err := r.Identify(t.Context()); err == nil {
		t.Error("a dead ECU was identified")
	}
	r.Expect(passing, trial.ReasonSilent)
}

func TestOneLostReplyDoesNotChangeTheIdentity(t *testing.T) {
	r, f := fronted(t, "ecu: {identification: [0xF187]}")
	lost := false
	f.handle = func(now time.Duration, request []byte) uds.Reply {
		if request[0] == uds.ServiceReadData && !lost {
			lost = true
			return uds.Reply{}
		}
		return f.ecu.Handle(now, request)
	}
	if target, err := r.Identify(t.Context()); err != nil || target.ECU != f.ecu.Identity() {
		t.Errorf("%+v, %v", target, err)
	}
}

func TestRecordsThatAToolPrints(t *testing.T) {
	for _, format := range []string{"% X\r\n", "%s"} {
		folder := t.TempDir()
		r, f := fronted(t, fmt.Sprintf(`readout: {method: command, slots: 1, command: [cat, "%s/{slot}"]}`, folder))
		f.off = true
		f.onTime = func(now time.Duration) {
			if now%(100*time.Millisecond) == 0 {
				if err := os.WriteFile(filepath.Join(folder, "01"), fmt.Appendf(nil, format, f.record(now, 1)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		if _, err := r.Identify(t.Context()); err != nil {
			t.Errorf("an ECU that only the tool can talk to: %v", err)
		}
		r.Expect(passing, trial.ReasonOK)
		r.Expect(failing, trial.ReasonNoRecord)
	}
}

func TestTheFailureOfAToolIsItsOwn(t *testing.T) {
	for readout, want := range map[string]string{
		`{method: command, slots: 1, command: [sh, -c, "echo no licence >&2; exit 2"]}`: `record slot 1: command "sh": exit status 2; it said "no licence"`,
		`{method: command, slots: 1, command: [echo, "Welcome!"]}`:                      `start with "Welcome!\n"`,
		`{each: [{command: ["false"]}]}`:                                                "record FA13",
	} {
		r, _ := fronted(t, "readout: "+readout)
		result, _, err := worker.RunSingle(t.Context(), r, trial.Request{Control: true})
		if err != nil || result.Reason != trial.ReasonReadoutCommand || !strings.Contains(result.Detail, want) {
			t.Errorf("%s: %s (%s), %v", readout, result.Reason, result.Detail, err)
		}
	}
}

func TestAReadoutThatCannotWorkIsRefused(t *testing.T) {
	for readout, want := range map[string]string{
		`{method: uplaod}`:                              "upload",
		`{method: command}`:                             "needs a command",
		`{upload: {size: 772}}`:                         "needs `method: upload`",
		`{method: upload}`:                              "all 3 slots would be read in the same way",
		`{method: upload, slots: 1, upload: {size: 9}}`: "the layout has 772 bytes",
		`{slots: 4}`:                                    "only 3 dids",
		`{before: [{request: "31 01 {slot}"}]}`:         "before: step 1",
	} {
		if _, err := apptest.Compile(t, "readout: "+readout); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", readout, err)
		}
	}
}
