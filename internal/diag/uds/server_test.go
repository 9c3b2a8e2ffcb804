package uds

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
)

// ask sends one frame and lists the frames that come back within the wait, with their times.
func ask(t *testing.T, port *virtual.Port, id uint32, data string, wait time.Duration) string {
	t.Helper()
	frame := can.Frame{ID: can.ID{Value: id}}
	frame.SetPayload(checkedHex(data))
	if err := port.Send(&frame); err != nil {
		t.Fatal(err)
	}
	var (
		event can.Event
		got   []string
	)
	for start := port.Now(); port.Receive(start+wait, &event) == nil; {
		if !event.Echo {
			got = append(got, fmt.Sprintf("%v %X", event.At-start, event.Frame.Data[:4]))
		}
	}
	return strings.Join(got, ", ")
}

func TestServerReplies(t *testing.T) {
	for name, test := range map[string]struct {
		id             uint32
		request, reply string
		delay          time.Duration
		want           string
	}{
		"physical":                 {0x7F1, "02 3E 00", "7E 00", 0, "0s 027E0000"},
		"functional":               {0x7DF, "02 3E 00", "7E 00", 0, "0s 027E0000"},
		"another id":               {0x7E0, "02 3E 00", "7E 00", 0, ""},
		"silent":                   {0x7F1, "02 3E 00", "", 0, ""},
		"suppressed":               {0x7F1, "02 3E 80", "7E 00", 0, ""},
		"suppressed but refused":   {0x7F1, "02 10 85", "7F 10 12", 0, "0s 037F1012"},
		"no suppress bit in a DID": {0x7F1, "03 22 FA 13", "62 FA 13", 0, "0s 0362FA13"},
		"functional NRC 31":        {0x7DF, "03 22 FA 13", "7F 22 31", 0, ""},
		"functional NRC 22":        {0x7DF, "03 22 FA 13", "7F 22 22", 0, "0s 037F2222"},
		"functional first frame":   {0x7DF, "10 09 22 FA 13 00 00 00", "62", 0, ""},
		"within P2":                {0x7F1, "02 11 01", "51 01", 50 * ms, "50ms 02510100"},
		"beyond P2*":               {0x7F1, "02 11 01", "51 01", 6 * time.Second, "0s 037F1178, 2.5s 037F1178, 5s 037F1178, 6s 02510100"},
		"last word after 0x78":     {0x7DF, "02 11 81", "51 01", time.Second, "0s 037F1178, 1s 02510100"},
	} {
		server := newServer(t, DefaultSettings(), func(time.Duration, []byte) Reply {
			return Reply{Data: checkedHex(test.reply), Delay: test.delay}
		})
		if got := ask(t, virtual.New(server).Open(), test.id, test.request, time.Minute); got != test.want || server.Due() != can.Never {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestServerWhileAReplyIsDelayed(t *testing.T) {
	server := newServer(t, DefaultSettings(), func(_ time.Duration, request []byte) Reply {
		return Reply{Data: positive(request).Data, Delay: time.Second}
	})
	port := virtual.New(server).Open()
	got := []string{
		ask(t, port, 0x7F1, "03 22 FA 13", 100*ms),
		ask(t, port, 0x7F1, "03 22 FA 14", 100*ms),
		ask(t, port, 0x7DF, "02 3E 80", time.Minute),
		ask(t, port, 0x7F1, "03 22 FA 14", 100*ms),
	}
	server.Abort()
	got = append(got, ask(t, port, 0x100, "00", time.Minute))
	if got, want := strings.Join(got, "|"), "0s 037F2278|0s 037F2221|800ms 0362FA13|0s 037F2278|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServerSpacesItsFrames(t *testing.T) {
	port := virtual.New(newServer(t, DefaultSettings(), recorder)).Open()
	got := ask(t, port, 0x7F1, "03 22 FA 13", 10*ms) + "|" + ask(t, port, 0x7F1, "30 02 00", time.Minute)
	if want := "0s 130762FA|500µs 21030405, 1ms 220A0B0C"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
