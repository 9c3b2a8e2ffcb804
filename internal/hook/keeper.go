package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process that gets SIGKILL cannot clean up. So each command runs below a keeper, which is this same
// binary started again. The keeper adopts all that the command leaves behind, and kills it when its
// standard input closes. The kernel closes that pipe however edrbench ends.
const (
	keeperName = "hook-keeper"
	// On reportFD the keeper writes how the command ended: succeeded, or else the error.
	reportFD  = 3
	succeeded = "ok"

	// pipeGrace is how long a child that the command left running may hold its output open.
	pipeGrace = 200 * time.Millisecond
	// killPatience limits the wait for a process that cannot be killed, such as one run through sudo.
	killPatience = 5 * time.Second
)

// leftovers maps the keeper of each finished command, while it lives, to a function that ends it.
var leftovers sync.Map

// Doing this in init lets every binary that runs commands be their keeper, also that of a test.
func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		keep(os.Args[1:])
		syscall.Exit(0)
	}
}

// EndLeftovers kills what finished commands have left running, and waits until it is gone.
func EndLeftovers() {
	var ending sync.WaitGroup
	for _, end := range leftovers.Range {
		ending.Go(end.(func()))
	}
	ending.Wait()
}

// runKept runs a command below a keeper, and returns when the command itself has ended.
func runKept(ctx context.Context, command []string, stdout, stderr io.Writer) error {
	keeper := exec.Command("/proc/self/exe", command...)
	keeper.Args[0] = keeperName
	keeper.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "EDRBENCH_TOKEN=") })
	// A signal to edrbench's process group must not reach the keeper.
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	keeper.ExtraFiles = []*os.File{reportEnd}
	lifeline, inErr := keeper.StdinPipe()
	output, outErr := keeper.StdoutPipe()
	complaints, errErr := keeper.StderrPipe()
	if err = cmp.Or(inErr, outErr, errErr); err == nil {
		err = keeper.Start()
	}
	if reportEnd.Close(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		lifeline.Close()
		_ = report.SetReadDeadline(time.Now().Add(killPatience))
	})()

	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(stdout, output) })
	copying.Go(func() { _, _ = io.Copy(stderr, complaints) })
	ending, _ := io.ReadAll(report)
	grace := time.AfterFunc(pipeGrace, func() { _, _ = output.Close(), complaints.Close() })
	copying.Wait()
	grace.Stop()
	watch(keeper, lifeline)
	if string(ending) == succeeded {
		return nil
	}
	return errors.New(cmp.Or(string(ending), "it was killed"))
}

// watch lists a keeper among the leftovers until it ends.
func watch(keeper *exec.Cmd, lifeline io.Closer) {
	gone := make(chan struct{})
	leftovers.Store(keeper, func() {
		lifeline.Close()
		select {
		case <-gone:
		case <-time.After(killPatience):
		}
	})
	go func() {
		_ = keeper.Wait()
		leftovers.Delete(keeper)
		close(gone)
	}()
}

// keep is the keeper's whole life. It returns when no child is left.
func keep(command []string) {
	syscall.CloseOnExec(reportFD)
	report := os.NewFile(reportFD, "report")
	// The right to restart a CAN interface is for edrbench alone. This fails only where there is none to give up.
	_ = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_LOWER, unix.CAP_NET_ADMIN, 0, 0)
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmp.Or(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), cmd.Start()); err != nil {
		fmt.Fprint(report, err)
		return
	}
	os.Stdout.Close()
	os.Stderr.Close()
	abandoned := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(abandoned)
	}()
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case err != nil:
			return
		case pid == cmd.Process.Pid:
			fmt.Fprint(report, describe(status))
			report.Close()
		case pid == 0:
			select {
			case <-childEnded:
			case <-abandoned:
				// The children of those that die now are adopted, and die in the next round.
				killChildren()
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
}

func describe(status syscall.WaitStatus) string {
	switch {
	case status.Signaled():
		return fmt.Sprint("signal: ", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Sprint("exit status ", status.ExitStatus())
	}
	return succeeded
}

// killChildren cannot hit a stranger, because a child keeps its id until this process has waited for it.
func killChildren() {
	ours := fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if status, _ := os.ReadFile("/proc/" + entry.Name() + "/status"); bytes.Contains(status, ours) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
