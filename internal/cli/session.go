package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/config"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// loadConfig merges the bench file, the environment and the command's flags. The flags named in
// own mean something else in this command.
func loadConfig(cmd *cobra.Command, own ...string) (*app.Config, error) {
	return app.Load(givenSettings(cmd, own...))
}

func givenSettings(cmd *cobra.Command, own ...string) (path string, flags []*pflag.Flag) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(own, flag.Name) {
			flags = append(flags, flag)
		}
	})
	path, _ = cmd.Flags().GetString("config")
	return path, flags
}

// readStore runs body on the command's data folder, which a daemon may be writing to.
func readStore(cmd *cobra.Command, body func(*store.Store) error) error {
	settings, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	st, err := store.OpenReadOnly(settings.Data)
	if err != nil {
		return err
	}
	return errors.Join(body(st), st.Close())
}

// readCampaign runs body on the campaign that --campaign names, or else on the one that latest picks.
func readCampaign(cmd *cobra.Command, latest func(*store.Store) (store.Campaign, error), body func(*store.Store, store.Campaign) error) error {
	return readStore(cmd, func(st *store.Store) error {
		if id, _ := cmd.Flags().GetInt64("campaign"); cmd.Flags().Changed("campaign") {
			latest = func(st *store.Store) (store.Campaign, error) { return st.Campaign(id) }
		}
		chosen, err := latest(st)
		if err != nil {
			return err
		}
		return body(st, chosen)
	})
}

// session is one command at work on a bench.
type session struct {
	*app.Setup
	cmd    *cobra.Command
	log    *zap.Logger
	stderr *progressLine
	// followed is the stored campaign whose model is used, if its ECU answers. It may be nil.
	followed *store.Campaign
}

// compiler is app.Compile, or one of its variants that check less.
type compiler = func(*app.Config) (*app.Setup, error)

func newSession(cmd *cobra.Command, settings *app.Config, compile compiler) (*session, error) {
	stderr := newProgressLine(cmd)
	setup, err := compile(settings)
	return &session{Setup: setup, cmd: cmd, log: settings.Log.Logger(stderr), stderr: stderr}, err
}

// onBench makes a command's body from one that needs the bench that is given.
func onBench(compile compiler, body func(*session) error) runner {
	return func(cmd *cobra.Command, _ []string) error {
		settings, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		s, err := newSession(cmd, settings, compile)
		if err != nil {
			return err
		}
		// Only check finds that file by itself. A command that sends on a bus must be told which bench to use.
		if _, err := os.Stat(config.BenchFileName); err == nil && settings.Source.Shipped {
			s.log.Warn(fmt.Sprintf("this is the reference bench; to use the %[1]s in this folder, add --config %[1]s", config.BenchFileName))
		}
		return body(s)
	}
}

// onStoredBench runs body on a campaign's bench, with the settings that are given in place of its own.
func onStoredBench(cmd *cobra.Command, stored store.Campaign, purpose app.Purpose, body func(*session) error) error {
	given, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	var s *session
	from := app.StoredIn(given.Data, stored, purpose)
	settings, err := from.Load(givenSettings(cmd))
	compile := app.Compile
	if stored.Conformance != nil && purpose != app.ForServe {
		compile = app.CompileUnjudged
	}
	if err == nil {
		s, err = newSession(cmd, settings, compile)
	}
	switch {
	case err != nil && purpose == app.ForReplay:
		return fmt.Errorf("with the settings of campaign %d: %w", stored.ID, err)
	case err != nil:
		return fmt.Errorf("campaign %d in %s is unfinished, and cannot be resumed: %w\n"+
			"Add --new to stop it and start another, or choose another folder with --data", stored.ID, given.Data, err)
	case settings.Source.Shipped && from.BenchPath != "":
		s.log.Warn("the campaign's bench file is gone, and with it any commands with arguments; name it with --config", zap.String("file", from.BenchPath))
	}
	// A resume refuses these differences.
	if purpose == app.ForReplay {
		differences := s.Campaign("").Differences(stored.Plan)
		for _, difference := range differences {
			s.log.Warn("the bench is not the campaign's, so the verdict may differ", zap.Stringer("difference", difference))
		}
		if len(differences) == 0 {
			s.followed = &stored
		}
	}
	return body(s)
}

// open picks the bus, and says which it took and why.
func (s *session) open(use app.Use) (*app.Opened, error) {
	use.Log = s.log
	opened, err := s.Open(use)
	if err != nil {
		return nil, err
	}
	message, level := "using "+opened.Choice, zap.InfoLevel
	if len(opened.Why) > 0 {
		message += ", because " + strings.Join(opened.Why, ", and ")
	}
	if opened.Rig.Bench.Simulated {
		message, level = message+"; results say nothing about a real ECU", zap.WarnLevel
	}
	if !opened.Rig.Bench.OwnSimulator() && s.cmd.Flags().Changed("fault") {
		s.log.Warn("--fault has no effect on an ECU that is not edrbench's own; give it to `edrbench sim`")
	}
	s.log.Log(level, message)
	return opened, nil
}

// onECU opens the rig, asks the ECU who it is, and runs body.
func (s *session) onECU(use app.Use, body func(*app.Opened, trial.Target) error) error {
	opened, err := s.open(use)
	if err != nil {
		return err
	}
	identified, err := opened.Identify(s.cmd.Context())
	if err != nil {
		return errors.Join(rigFault("%w", err), opened.Close())
	}
	if c := s.followed; c != nil && c.Started() && c.Bench.ECU == identified.ECU {
		if err := opened.Follow(*c); err != nil {
			return errors.Join(fmt.Errorf("the ECU's model in campaign %d: %w", c.ID, err), opened.Close())
		}
	}
	return errors.Join(body(opened, identified), opened.Close())
}
