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
	// stdinFD becomes the command's standard input.
	stdinFD = 4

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

// keeper is a running keeper, with our ends of its pipes.
type keeper struct {
	process                *exec.Cmd
	lifeline               io.Closer
	report, stdout, stderr *os.File
}

// startKeeper starts a command below a keeper.
func startKeeper(command []string, stdin *os.File) (*keeper, error) {
	process := exec.Command("/proc/self/exe", command...)
	process.Args[0] = keeperName
	process.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "EDRBENCH_TOKEN=") || strings.HasPrefix(variable, "EDRBENCH_FLEET")
	})
	// A signal to edrbench's process group must not reach the keeper.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	report, reportEnd, reportErr := os.Pipe()
	defer reportEnd.Close()
	stdout, stdoutEnd, outErr := os.Pipe()
	defer stdoutEnd.Close()
	stderr, stderrEnd, errErr := os.Pipe()
	defer stderrEnd.Close()
	process.Stdout, process.Stderr, process.ExtraFiles = stdoutEnd, stderrEnd, []*os.File{reportEnd, stdin}
	lifeline, err := process.StdinPipe()
	k := &keeper{process: process, lifeline: lifeline, report: report, stdout: stdout, stderr: stderr}
	if err = cmp.Or(reportErr, outErr, errErr, err); err == nil {
		err = process.Start()
	}
	if err != nil {
		k.closePipes()
		return nil, err
	}
	return k, nil
}

func (k *keeper) closePipes() { _, _, _ = k.report.Close(), k.stdout.Close(), k.stderr.Close() }

// runKept runs a command below a keeper, and returns when the command itself has ended.
func runKept(ctx context.Context, command []string, stdout, stderr io.Writer) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	k, err := startKeeper(command, nothing)
	if err != nil {
		return err
	}
	defer k.closePipes()
	defer context.AfterFunc(ctx, func() {
		k.lifeline.Close()
		_ = k.report.SetReadDeadline(time.Now().Add(killPatience))
	})()

	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(stdout, k.stdout) })
	copying.Go(func() { _, _ = io.Copy(stderr, k.stderr) })
	report, _ := io.ReadAll(k.report)
	grace := time.AfterFunc(pipeGrace, k.closePipes)
	copying.Wait()
	grace.Stop()
	k.watch()
	return failure(report)
}

// failure is the error in a keeper's report, if any.
func failure(report []byte) error {
	if string(report) == succeeded {
		return nil
	}
	return errors.New(cmp.Or(string(report), "it was killed"))
}

// watch lists the keeper among the leftovers until it ends. It returns a function that ends it.
func (k *keeper) watch() (end func()) {
	gone := make(chan struct{})
	end = func() {
		k.lifeline.Close()
		select {
		case <-gone:
		case <-time.After(killPatience):
		}
	}
	leftovers.Store(k, end)
	go func() {
		_ = k.process.Wait()
		leftovers.Delete(k)
		close(gone)
	}()
	return end
}

// keep is the keeper's whole life. It returns when no child is left.
func keep(command []string) {
	syscall.CloseOnExec(reportFD)
	syscall.CloseOnExec(stdinFD)
	report, stdin := os.NewFile(reportFD, "report"), os.NewFile(stdinFD, "stdin")
	// The right to restart a CAN interface is for edrbench alone. This fails only where there is none to give up.
	_ = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_LOWER, unix.CAP_NET_ADMIN, 0, 0)
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmp.Or(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), cmd.Start()); err != nil {
		fmt.Fprint(report, err)
		return
	}
	stdin.Close()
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
