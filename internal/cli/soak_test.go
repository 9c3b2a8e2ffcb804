package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
)

// BenchmarkDaemonSoak runs the real binary on the in-process bus, kills it and resumes the campaign.
func BenchmarkDaemonSoak(b *testing.B) {
	// The test binary would bring the tests' libraries into the memory figure.
	binary := filepath.Join(b.TempDir(), "edrbench")
	if output, err := exec.Command("go", "build", "-o", binary, "edrbench/cmd/edrbench").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for _, strategy := range []string{"ea", "boundary"} {
		for _, trials := range []float64{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%.0f", strategy, trials), func(b *testing.B) {
				for b.Loop() {
					soakDaemon(b, binary, strategy, trials)
				}
			})
		}
	}
}

func soakDaemon(b *testing.B, binary, strategy string, trials float64) {
	data := b.TempDir()
	serve := func() *background {
		return startBackground(b, exec.Command(binary, "serve", "--bus", "sim", "--data", data, "--listen", "127.0.0.1:0",
			"--strategy", strategy, "--seed", "1", "--trials", "0"))
	}

	began, first := time.Now(), serve()
	first.untilTested(100)
	before := first.series()
	after := before
	for after["edrbench_campaign_trials"] < trials {
		time.Sleep(500 * time.Millisecond)
		first.untilTested(after["edrbench_campaign_trials"] + 1)
		after = first.series()
	}
	b.ReportMetric(time.Since(began).Seconds(), "wall-s")
	b.ReportMetric(after["process_cpu_seconds_total"], "cpu-s")
	b.ReportMetric(peakResidentMB(b, first), "peak-MB")
	for unit, name := range map[string]string{"goroutines": "go_goroutines", "descriptors": "process_open_fds"} {
		b.ReportMetric(before[name], unit+"-before")
		b.ReportMetric(after[name], unit+"-after")
	}
	first.stop(syscall.SIGKILL)
	b.ReportMetric(folderMB(b, data), "disk-MB")

	began, second := time.Now(), serve()
	second.until("a new result", func() bool {
		time.Sleep(50 * time.Millisecond)
		after = second.series()
		return after["edrbench_last_result_timestamp_seconds"]*1000 > float64(began.UnixMilli())
	})
	b.ReportMetric(time.Since(began).Seconds(), "resume-wall-s")
	b.ReportMetric(after["process_cpu_seconds_total"], "resume-cpu-s")
	b.ReportMetric(peakResidentMB(b, second), "resume-peak-MB")
	second.stop(syscall.SIGTERM)

	b.ReportMetric(slowestProposal(b, data).Seconds()*1000, "slowest-proposal-cpu-ms")
}

// peakResidentMB does not use the exit's rusage, in which Linux includes the parent's memory at the fork.
func peakResidentMB(b *testing.B, p *background) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}

func folderMB(b *testing.B, folder string) float64 {
	var size int64
	err := filepath.Walk(folder, func(_ string, info os.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return float64(size) / 1e6
}

// slowestProposal takes the campaign's search through its stored cycles again, and times each step.
func slowestProposal(b *testing.B, data string) (slowest time.Duration) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	st, err := store.OpenReadOnly(data)
	check(err)
	defer st.Close()
	stored, err := st.Latest()
	check(err)
	strategy, err := strategies.New(stored.Search, stored.Seed(), stored.ResolutionMs)
	check(err)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	threadTime := func() time.Duration {
		var now unix.Timespec
		check(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
		return time.Duration(now.Nano())
	}
	for cycle, err := range st.Cycles(stored.ID, 0, stored.Cycle-1) {
		check(err)
		began := threadTime()
		strategy.Tell(cycle.Told())
		strategy.Ask(0, nil)
		slowest = max(slowest, threadTime()-began)
	}
	return slowest
}
