package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/can/virtual"
)

var shortID, longID = can.ID{Value: 0x7F1}, can.ID{Value: 0x18DA15F1, Extended: true}

type bus struct {
	*virtual.Port
	node   *Node
	stderr bytes.Buffer
}

func start(t testing.TB, timeout time.Duration, command ...string) *bus {
	t.Helper()
	b := &bus{}
	b.node = &Node{Options: Options{
		Command: command, Requests: []can.ID{shortID, longID}, Timeout: timeout, Stderr: &b.stderr,
		OnFault: func(fault *can.Fault) { b.Inject(fault) },
	}}
	b.Port = virtual.New(b.node).Open()
	if err := b.node.Start(0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.node.Close() })
	return b
}

// heard lists the program's frames up to a time, and the fault that ended them.
func (b *bus) heard(until time.Duration) (frames []string, err error) {
	for {
		var event can.Event
		if err := b.Receive(until, &event); errors.Is(err, can.ErrTimeout) {
			return frames, nil
		} else if err != nil {
			return frames, err
		}
		if !event.Echo {
			frames = append(frames, fmt.Sprintf("%v %s", event.At, canlog.AppendFrame(nil, &event.Frame)))
		}
	}
}

func compileExample(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	const example = "../../../configs/process"
	program := filepath.Join(t.TempDir(), "firmware")
	cc := exec.CommandContext(t.Context(), "cc", "-O2", "-Wall", "-Wextra", "-Werror", "-I", example, "-o", program, example+"/adapter.c", "testdata/firmware.c")
	if output, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func TestTheExampleAdapterRunsFirmware(t *testing.T) {
	b := start(t, time.Minute, compileExample(t))
	var got []string
	wait := func(until time.Duration) {
		frames, err := b.heard(until)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, frames...)
	}
	wait(300500 * time.Microsecond)
	for _, frame := range []can.Frame{
		{ID: shortID, Len: 2, Data: [64]byte{0x01, 0xAB}},
		{ID: longID, FD: true, BitRateSwitch: true, Len: 12, Data: [64]byte{11: 0xCD}},
	} {
		if err := b.Send(&frame); err != nil {
			t.Fatal(err)
		}
	}
	b.node.Power(b.Now(), false)
	wait(900 * time.Millisecond)
	b.node.Power(b.Now(), true)
	wait(time.Second)
	want := []string{"250ms 300#01", "300.5ms 7F9#01AB", "300.5ms 18DA15F9##10000000000000000000000CD", "1s 300#02"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAProgramThatFailsIsAFaultOfTheRig(t *testing.T) {
	for script, want := range map[string]string{
		`read x; echo "stack overflow" >&2; exit 3`:     `ended (exit status 3); it last said "stack overflow"`,
		`read x; kill -SEGV $$`:                         "ended (signal: segmentation fault)",
		`exit 0`:                                        "ended (exit status 0)",
		`exec sleep 600`:                                "stalled for 1s",
		`printf "(1.0) next"; exec sleep 600`:           "stalled for 1s",
		`echo "(9999.0) next"; exec sleep 600`:          "stalled for 1s",
		`echo "hello from the bootloader"; exec cat`:    `wrote "hello from the bootloader": want a line such as`,
		`echo "(0.0) next"; exec cat`:                   "the next poll must be later",
		`echo "(5.0) 123#00"; exec cat`:                 "must bear the time of the poll",
		`echo "(0.0) 123#001122334455667788"; exec cat`: "a classic frame holds 8 bytes",
		`exec yes "(0.0) 123#00"`:                       "more than 2048 frames",
		`exec cat /dev/zero`:                            "want a line such as",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b := start(t, time.Second, "sh", "-c", script)
			b.Play(&stream{})
			_, err := b.heard(time.Minute)
			if fault, ok := errors.AsType[*can.Fault](err); !ok || fault.Kind != can.FaultLinkDown || !strings.Contains(fault.Detail, want) {
				t.Errorf("%s: got %v", script, err)
			}
		})
	}
}

func TestTheProgramEndsWithTheBusAndGetsNoToken(t *testing.T) {
	t.Setenv("EDRBENCH_TOKEN", "secret")
	b := start(t, time.Minute, "sh", "-c", `sleep 600 & echo "$! [$EDRBENCH_TOKEN]" >&2; echo "(9.0) next"; cat >/dev/null; echo bye >&2`)
	if _, err := b.heard(time.Second); err != nil {
		t.Fatal(err)
	}
	b.node.Close()
	child, rest, _ := strings.Cut(b.stderr.String(), " ")
	if _, err := os.Stat("/proc/" + child); err == nil || rest != "[]\nbye\n" {
		t.Errorf("its child: %v; its standard error: %q", err, b.stderr.String())
	}
}

// stream is a frame every millisecond, like the acceleration.
type stream struct{ at time.Duration }

func (s *stream) Next(frame *can.Frame) time.Duration {
	*frame = can.Frame{ID: can.ID{Value: 0x55}, Len: 8}
	s.at += time.Millisecond
	return s.at
}

// BenchmarkProcessBus sends 1,000 frames and 10 requests in each second of virtual time.
func BenchmarkProcessBus(b *testing.B) {
	bus := start(b, time.Minute, compileExample(b))
	bus.Play(&stream{})
	for b.Loop() {
		err := bus.Send(&can.Frame{ID: shortID, Len: 8})
		if _, fault := bus.heard(bus.Now() + 100*time.Millisecond); err != nil || fault != nil {
			b.Fatal(err, fault)
		}
	}
	b.ReportMetric(bus.Now().Seconds()/b.Elapsed().Seconds(), "x-real-time")
}
