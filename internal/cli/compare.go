package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/report"
	"edrbench/internal/report/compare"
	"edrbench/internal/store"
)

func newCompareCommand() *cobra.Command {
	cmd := newCommand("compare BEFORE AFTER", "Say what was fixed, what is new and which edges moved between two campaigns", runCompare, addDataFlag, addJSONFlag)
	cmd.Args = cobra.ExactArgs(2)
	cmd.Long = cmd.Short + ".\n\nName each by its id in --data, by a data folder for its newest campaign, or as FOLDER:ID.\n" +
		"A finding counts as fixed only if the second campaign has tested its region."
	cmd.Example = "  edrbench compare 1 2\n  edrbench compare firmware-1.4 firmware-1.5:3 --json"
	cmd.Flags().String("retest", "", "write the failures that the second campaign did not retest to this CSV `file`, as a suite")
	return cmd
}

func runCompare(cmd *cobra.Command, args []string) error {
	settings, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	before, beforeErr := readRun(settings.Data, args[0])
	after, afterErr := readRun(settings.Data, args[1])
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	comparison, err := compare.Runs(before, after)
	if err != nil {
		return err
	}
	retest, _ := cmd.Flags().GetString("retest")
	return cmp.Or(show(cmd, comparison, comparison.WriteText), writeFile(retest, comparison.WriteRetests))
}

// readRun reads the campaign that an argument names: ID, FOLDER or FOLDER:ID.
func readRun(data, name string) (_ *compare.Run, err error) {
	choose, colon := newest, strings.LastIndex(name, ":")
	if id, err := strconv.ParseInt(name[colon+1:], 10, 64); err == nil {
		choose, name = func(st *store.Store) (store.Campaign, error) { return st.Campaign(id) }, name[:max(colon, 0)]
	}
	st, err := store.OpenReadOnly(cmp.Or(name, data))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	chosen, err := choose(st)
	if err != nil {
		return nil, err
	}
	summary, err := report.Summarize(st, chosen)
	if err != nil {
		return nil, err
	}
	return compare.Read(st, summary)
}
