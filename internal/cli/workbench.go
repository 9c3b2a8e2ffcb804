package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/config"
	"edrbench/internal/store"
)

// workbench is a compiled bench with the log of the command that uses it.
type workbench struct {
	*app.Setup
	log    *zap.Logger
	stderr *progressLine
}

// loadWorkbench compiles the bench that is given. For run and serve, the unfinished campaign supplies the rest.
func loadWorkbench(cmd *cobra.Command) (*workbench, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	purpose, resumes := map[string]app.Purpose{"run": app.ForRun, "serve": app.ForServe}[cmd.Name()]
	if fresh, _ := cmd.Flags().GetBool("new"); resumes && !fresh {
		unfinished, found, err := app.Resumable(settings.Data)
		if err != nil {
			return nil, err
		} else if found {
			return storedWorkbench(cmd, unfinished, purpose)
		}
	}
	w, err := newWorkbench(cmd, settings)
	// Only check finds that file by itself: what sends on a bus must be told to.
	if _, missing := os.Stat(config.BenchFileName); err == nil && missing == nil && settings.Source.Shipped {
		w.log.Warn(fmt.Sprintf("this is the reference bench; to use the %[1]s in this folder, add --config %[1]s", config.BenchFileName))
	}
	return w, err
}

// storedWorkbench compiles a campaign's bench, with the settings that are given in place of its own.
func storedWorkbench(cmd *cobra.Command, stored store.Campaign, purpose app.Purpose) (w *workbench, err error) {
	data, err := dataDir(cmd)
	if err != nil {
		return nil, err
	}
	from := app.StoredIn(data, stored, purpose)
	settings, err := loadConfigOver(cmd, from)
	if err == nil {
		w, err = newWorkbench(cmd, settings)
	}
	switch {
	case err != nil && purpose == app.ForReplay:
		return nil, fmt.Errorf("with the settings of campaign %d: %w", stored.ID, err)
	case err != nil:
		return nil, fmt.Errorf("campaign %d in %s is unfinished, and cannot be resumed: %w\n"+
			"Add --new to stop it and start another, or choose another folder with --data", stored.ID, data, err)
	case settings.Source.Shipped && from.BenchPath != "":
		w.log.Warn("the campaign's bench file is gone, and with it any commands with arguments; name it with --config", zap.String("file", from.BenchPath))
	}
	// A resume refuses these differences.
	if purpose == app.ForReplay {
		for _, difference := range w.Campaign("").Differences(stored.Plan) {
			w.log.Warn("the bench is not the campaign's, so the verdict may differ", zap.Stringer("difference", difference))
		}
	}
	return w, nil
}

func newWorkbench(cmd *cobra.Command, settings *app.Config) (*workbench, error) {
	compile := app.Compile
	switch cmd.Name() {
	case "read":
		compile = app.CompileForReading
	case "sim":
		compile = app.CompileUnjudged
	}
	compiled, err := compile(settings)
	if err != nil {
		return nil, err
	}
	stderr := newProgressLine(cmd.ErrOrStderr())
	return &workbench{Setup: compiled, log: settings.Log.Logger(stderr), stderr: stderr}, nil
}

// open picks the bus, and says which it took and why.
func (w *workbench) open(cmd *cobra.Command, use app.Use) (*app.Opened, error) {
	use.Log = w.log
	opened, err := w.Open(use)
	if err != nil {
		return nil, err
	}
	message, level := "using "+opened.Choice, zap.InfoLevel
	if len(opened.Why) > 0 {
		message += ", because " + strings.Join(opened.Why, ", and ")
	}
	if opened.Rig.Bench.Simulated {
		message, level = message+"; results say nothing about a real ECU", zap.WarnLevel
	} else if cmd.Flags().Changed("fault") {
		w.log.Warn("--fault has no effect on the ECU of an interface; give it to `edrbench sim`")
	}
	w.log.Log(level, message)
	return opened, nil
}

func rigFault(format string, arguments ...any) error {
	return &exitError{status: exitRigFault, err: fmt.Errorf(format, arguments...)}
}
