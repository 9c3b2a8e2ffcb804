package canlog

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/can"
)

func TestKeysAndNothingElseAreBlanked(t *testing.T) {
	request, reply, command := can.ID{Value: 0x7F1}, can.ID{Value: 0x7F9}, can.ID{Value: 0x550}
	// KK is a byte of a key.
	for name, test := range map[string]struct {
		addressed bool
		frames    string
	}{
		"single frame": {false, "7F1#03270155 7F9#0467011234 7F1#042702KKKK 7F1#0322FA13"},
		"CAN FD":       {false, "7F1#000A2782KKKKKKKKKKKKKKKK"},
		"several frames": {false, "7F1#100E2702KKKKKKKK 7F9#300000 7F1#21KKKKKKKKKKKKKK 7F9#2155 7F1#300800 7F1#22KK " +
			"7F1#10082E2702555555 7F1#215555"},
		"long length":  {false, "7F1#1000000010002702 7F1#21KKKK"},
		"address byte": {true, "7F1#401008270AKKKKKK 7F1#4021KKKKKK 7F1#4010"},
		"XCP":          {false, "550#F80001 550#F708KKKKKKKKKKKK 550#F702KKKK 7F9#F70255"},
	} {
		var events []can.Event
		for text := range strings.FieldsSeq(strings.ReplaceAll(test.frames, "KK", "A5")) {
			payload, err := hex.DecodeString(text[4:])
			if err != nil {
				t.Fatal(err)
			}
			frame := can.Frame{ID: map[string]can.ID{"7F1": request, "7F9": reply, "550": command}[text[:3]]}
			frame.SetPayload(payload)
			events = append(events, can.Event{Frame: frame})
		}
		BlankKeys(events, KeyIDs{UDS: []can.ID{request}, ExtendedAddressing: test.addressed, XCP: command})
		var got []string
		for _, event := range events {
			got = append(got, fmt.Sprintf("%03X#%X", event.Frame.ID.Value, event.Frame.Payload()))
		}
		if want := strings.ReplaceAll(test.frames, "KK", "00"); strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
