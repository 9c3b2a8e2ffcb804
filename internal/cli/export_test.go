package cli

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const storedTrace = "(1700000000.000000) can0 123#AB\n"

// folderInUse has a writer and two campaigns: trial 1 passed in the first, and trial 2 failed in the second.
func folderInUse(t *testing.T) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Open(t.TempDir())
	check(err)
	t.Cleanup(func() { check(st.Close()) })
	for _, result := range []trial.Result{
		{Verdict: trial.Pass, Reason: trial.ReasonOK},
		{Verdict: trial.Fail, Reason: trial.ReasonNoRecord, Trace: func(w io.Writer) error {
			_, err := io.WriteString(w, storedTrace)
			return err
		}},
	} {
		c, err := st.Create(store.Plan{Search: search.DefaultSettings()}, false)
		check(err)
		check(st.Bind(c.ID, trial.Target{Bus: trial.BusSim}))
		entry, err := st.NewPacker().Pack(store.Trial{Campaign: c.ID, Kind: store.KindSearch, Point: trial.Point{Start: -9}}, result)
		check(err)
		entry.Concludes = true
		check(st.Commit(c.ID, 0, []*store.Entry{entry}))
		check(st.Finish(c.ID, store.EndTrials, time.Now()))
	}
	return st.Dir()
}

// expectOutput runs each command line, and looks for its text in the output or, after "error: ", in the error.
func expectOutput(t *testing.T, newCommand func() *cobra.Command, dir string, wants map[string]string) {
	t.Helper()
	for args, want := range wants {
		cmd, out := newCommand(), new(bytes.Buffer)
		cmd.SilenceUsage, cmd.SilenceErrors = true, true
		cmd.SetArgs(append(strings.Fields(args), "--data", dir))
		cmd.SetOut(out)
		err := cmd.Execute()
		got := out.String()
		want, fails := strings.CutPrefix(want, "error: ")
		if err != nil && got == "" {
			got = err.Error()
		}
		if fails != (err != nil) || !strings.Contains(got, want) {
			t.Errorf("%q gave %q (error: %v), want %q", args, got, err, want)
		}
	}
}

func TestExport(t *testing.T) {
	expectOutput(t, newExportCommand, folderInUse(t), map[string]string{
		"":               "\n-9,0,fail,0,hil,no_record,2,",
		"--campaign 1":   "\n-9,0,pass,0,hil,ok,1,",
		"--format json":  `{"t_start":-9,"t_end":0,"verdict":"fail"`,
		"--table cycles": "cycle,t_start,t_end,V1,V2,V3,f,sigma,seed,verdict",
		"--campaign 3":   "error: campaign 3",
		"--format jsn":   `error: did you mean "json"`,
		"--table trial":  `error: did you mean "trials"`,
	})
	expectOutput(t, newExportCommand, filepath.Join(t.TempDir(), "missing"), map[string]string{"": "error: no campaign in"})
}
