package uds

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
)

// fuzzedFrame is the input for one frame: its delay, its length and eight bytes.
const fuzzedFrame = 10

func (s *script) sendFuzzed(id uint32, input []byte) {
	var at time.Duration
	for chunk := range slices.Chunk(input[:min(len(input), 50*fuzzedFrame)], fuzzedFrame) {
		if len(chunk) == fuzzedFrame {
			at += time.Duration(chunk[0]) * 10 * ms
			s.sendOn(id, at, chunk[2:2+chunk[1]%9])
		}
	}
}

func FuzzClientFrames(f *testing.F) {
	f.Add(checkedHex("0108 037F227800000000 2008 100962FA13010203 0108 2104050600000000"))
	f.Add(checkedHex("0108 037F222100000000 1608 1000000100016200 FF03 027E000000000000"))
	f.Fuzz(func(t *testing.T, input []byte) {
		b, ecu := newScript(t, DefaultSettings(), func(*script, []byte) {})
		ecu.sendFuzzed(0x7F9, input)
		for range 3 {
			if reply, err := b.Request(t.Context(), checkedHex("22 FA 13")); err == nil && !starts(reply, "62 FA 13") {
				t.Fatalf("took % X for the reply", reply)
			}
		}
	})
}

// FuzzClientReplies answers the requests of a whole session with the parts of its input.
func FuzzClientReplies(f *testing.F) {
	f.Add(checkedHex("5003003201F4 AA 67010000 AA 7101E210 AA 7103E21080 AA 62FA1301 AA 5101 AA 7E00"))
	f.Add(checkedHex("5003FFFFFFFF AA 7F2737 AA 6701 AA 7F"))
	f.Fuzz(func(t *testing.T, input []byte) {
		s := DefaultSettings()
		s.Session, s.Security.Level, s.Security.KeyCommand = SessionExtended, 1, []string{"/"}
		s.Security.AllowBadEcho = len(input)%2 == 0
		replies, last := bytes.Split(input, []byte{0xAA}), []byte(nil)
		b := serve(t, s, func(time.Duration, []byte) Reply {
			if last = nil; len(replies) > 0 {
				last, replies = replies[0], replies[1:]
			}
			return Reply{Data: last}
		})
		_ = b.Run(t.Context(), []Step{{Routine: &Routine{ID: 0xE210, Until: "80"}}})
		if data, err := b.Read(t.Context(), newestDID); err == nil && !bytes.Equal(append(checkedHex("62 FA 13"), data...), last) {
			t.Fatalf("read % X from % X", data, last)
		}
		_ = b.Reset(t.Context())
	})
}

func FuzzServer(f *testing.F) {
	f.Add(checkedHex("0008 0322FA1300000000 0103 3002F10000000000 0008 10092E4100010203 0108 2104050600000000"))
	f.Fuzz(func(t *testing.T, input []byte) {
		tester := &script{react: func([]byte) {}}
		tester.sendFuzzed(0x7F1, input)
		server := newServer(t, DefaultSettings(), func(now time.Duration, request []byte) Reply {
			return Reply{Data: recorder(now, request).Data, Delay: time.Duration(request[len(request)-1]) * ms}
		})
		port := virtual.New(server, tester).Open()
		for event := new(can.Event); port.Receive(time.Hour, event) == nil; {
			if event.Frame.ID.Value == 0x7F9 && event.Frame.Len != 8 {
				t.Fatalf("sent % X", event.Frame.Payload())
			}
		}
		if server.Due() != can.Never {
			t.Fatal("the server did not come to rest")
		}
	})
}
