//go:build cankernel

package socketcan

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/canlog"
)

const timedFrames = 3000

func BenchmarkKernelPlay(b *testing.B) {
	conn := open(b, "vcan0")
	conn.Play(every(time.Millisecond, 1<<30))
	bustest.Next(b, conn)
	var event can.Event
	b.ReportAllocs()
	for b.Loop() {
		if err := conn.Receive(can.Never, &event); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkKernelPunctuality holds the 99th percentile of each delay against its bound.
func BenchmarkKernelPunctuality(b *testing.B) {
	lateness := func(conn *Conn) time.Duration {
		event := bustest.Next(b, conn)
		return event.At - event.Due
	}
	// repeat measures on a player that waits for a frame which is far off.
	repeat := func(measure func(*Conn) time.Duration) (delays []time.Duration) {
		for range 200 {
			conn := open(b, "vcan0")
			conn.Play(&bustest.Cycle{Frames: []can.Frame{{}}, Start: now() + time.Hour, Count: 1})
			time.Sleep(3 * time.Millisecond)
			delays = append(delays, measure(conn))
			conn.Close()
		}
		return delays
	}
	hold := func(name string, bound time.Duration, delays []time.Duration) {
		slices.Sort(delays)
		p99 := delays[(len(delays)-1)*99/100]
		if b.ReportMetric(float64(p99)/1e3, name+"-p99-µs"); p99 > bound {
			b.Errorf("%s: the p99 is %v, and the bound %v", name, p99, bound)
		}
	}
	for b.Loop() {
		conn, played := open(b, "vcan0"), make([]time.Duration, timedFrames)
		conn.Play(every(time.Millisecond, timedFrames))
		for i := range played {
			played[i] = lateness(conn)
		}
		conn.Close()
		hold("frame", 500*time.Microsecond, played)
		hold("reply", 300*time.Microsecond, slices.Concat(hostDelays(b), hostDelays(b), hostDelays(b), hostDelays(b)))
		hold("new-source", 500*time.Microsecond, repeat(func(conn *Conn) time.Duration {
			conn.Play(&bustest.Cycle{Frames: []can.Frame{{}}, Start: now(), Count: 1})
			return lateness(conn)
		}))
		hold("stop", 5*time.Millisecond, repeat(func(conn *Conn) time.Duration {
			before := now()
			conn.player.stop()
			conn.player = nil
			return now() - before
		}))
	}
}

// timing is what a listener saw of a sender, and the share of a core that the sender used.
type timing struct {
	p50, p99, worst time.Duration
	cpu             float64
}

func (t timing) report(b *testing.B, sender string) {
	t.reportErrors(b, sender)
	b.ReportMetric(100*t.cpu, sender+"-cpu-%")
}

func (t timing) reportErrors(b *testing.B, sender string) {
	b.ReportMetric(float64(t.p50)/1e3, sender+"-p50-µs")
	b.ReportMetric(float64(t.p99)/1e3, sender+"-p99-µs")
	b.ReportMetric(float64(t.worst)/1e3, sender+"-max-µs")
}

// measure holds a sender's kernel receive timestamps against the 1 ms grid that fits them best, as
// canplayer chooses its own start. The listener reads only afterwards, so it disturbs nothing.
func measure(b *testing.B, who int, send func()) timing {
	listener := open(b, "vcan0")
	defer listener.Close()
	start, used := now(), cpuTime(b, who)
	send()
	cpu := float64(cpuTime(b, who)-used) / float64(now()-start)
	events, faults := bustest.Collect(b, listener, 0)
	if len(events) != timedFrames || len(faults) > 0 {
		b.Fatalf("got %d frames and the faults %q", len(events), faults)
	}
	errs := make([]time.Duration, len(events))
	for i, event := range events {
		errs[i] = event.At - time.Duration(i)*time.Millisecond
	}
	slices.Sort(errs)
	median := errs[len(errs)/2]
	for i := range errs {
		errs[i] = (errs[i] - median).Abs()
	}
	slices.Sort(errs)
	return timing{p50: errs[len(errs)/2], p99: errs[len(errs)*99/100], worst: errs[len(errs)-1], cpu: cpu}
}

func cpuTime(b *testing.B, who int) time.Duration {
	var usage unix.Rusage
	if err := unix.Getrusage(who, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func measurePlay(b *testing.B) timing {
	conn := open(b, "vcan0")
	defer conn.Close()
	return measure(b, unix.RUSAGE_SELF, func() {
		conn.Play(every(time.Millisecond, timedFrames))
		time.Sleep((timedFrames + 50) * time.Millisecond)
	})
}

func measureCanplayer(b *testing.B) timing {
	events, source := make([]can.Event, timedFrames), every(time.Millisecond, timedFrames)
	for i := range events {
		events[i].At = source.Next(&events[i].Frame) - source.Start
	}
	var log bytes.Buffer
	if err := canlog.WriteLog(&log, "vcan0", time.Unix(1, 0), events); err != nil {
		b.Fatal(err)
	}
	// The log goes through a file in memory, so that no pipe has to be fed meanwhile.
	fd, err := unix.MemfdCreate("log", 0)
	if err != nil {
		b.Fatal(err)
	}
	file := os.NewFile(uintptr(fd), "log")
	defer file.Close()
	if _, err := file.WriteAt(log.Bytes(), 0); err != nil {
		b.Fatal(err)
	}
	return measure(b, unix.RUSAGE_CHILDREN, func() {
		canplayer := exec.Command("canplayer", "-g", "0")
		canplayer.Stdin = file
		if output, err := canplayer.CombinedOutput(); err != nil {
			b.Fatalf("canplayer: %v\n%s", err, output)
		}
	})
}

func BenchmarkKernelSendTime(b *testing.B) {
	for b.Loop() {
		ours, theirs := measurePlay(b), measureCanplayer(b)
		ours.report(b, "play")
		theirs.report(b, "canplayer")
		b.ReportMetric(float64(ours.p99)/float64(theirs.p99), "p99-ratio")
	}
}

// BenchmarkKernelSendTimeUnderLoad starts from GOMAXPROCS=1, beside two goroutines that never rest.
func BenchmarkKernelSendTimeUnderLoad(b *testing.B) {
	var garbage atomic.Pointer[[]byte]
	for name, work := range map[string]func(){
		"computing": func() {},
		"allocating": func() {
			block := make([]byte, 256)
			garbage.Store(&block)
		},
	} {
		b.Run(name, func(b *testing.B) {
			runtime.GOMAXPROCS(1)
			var (
				stop    atomic.Bool
				workers sync.WaitGroup
			)
			for range 2 {
				workers.Go(func() {
					for !stop.Load() {
						work()
					}
				})
			}
			defer workers.Wait()
			defer stop.Store(true)
			for b.Loop() {
				measurePlay(b).reportErrors(b, "play")
			}
		})
	}
}
