package cli

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func runSearchCommand(cmd *cobra.Command, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.Execute()
	return out.String(), errOut.String(), err
}

func TestProposeShowsADrawnSeedThatRepeatsTheRun(t *testing.T) {
	const ask = `{"op": "ask"}`
	drawn, note, err := runSearchCommand(newProposeCommand(), ask)
	seed := regexp.MustCompile(`--seed (\d+)`).FindStringSubmatch(note)
	if err != nil || seed == nil || !strings.HasPrefix(drawn, `{"tests":[{"t_start":`) {
		t.Fatalf("got %q, %q, %v", drawn, note, err)
	}
	if again, note, err := runSearchCommand(newProposeCommand(), ask, "--seed", seed[1]); again != drawn || note != "" || err != nil {
		t.Errorf("with that seed: got %q, %q, %v; want %q", again, note, err, drawn)
	}
	if other, _, err := runSearchCommand(newProposeCommand(), ask, "--seed", seed[1], "--strategy", "random"); other == drawn || err != nil {
		t.Errorf("with another strategy: got %q, %v", other, err)
	}
	if _, note, err := runSearchCommand(newProposeCommand(), ask, "--seed", "0"); note != "" || err != nil {
		t.Errorf("0 is a seed, but got %q, %v", note, err)
	}
}

func TestProposeRefusesAnUnknownStrategy(t *testing.T) {
	_, _, err := runSearchCommand(newProposeCommand(), "", "--strategy", "boundry")
	if exitStatus(err) != exitUsage || !strings.Contains(err.Error(), `did you mean "boundary"`) {
		t.Errorf("got %v", err)
	}
}

func TestProposeEndsOnASignalWhileItWaitsForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stdin, writer := io.Pipe()
	defer writer.CloseWithError(io.EOF)
	cmd := newProposeCommand()
	cmd.SetArgs([]string{"--seed", "1"})
	cmd.SetIn(stdin)
	if err := cmd.ExecuteContext(ctx); err != nil {
		t.Error(err)
	}
}
