package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/app/doctor"
	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/config"
	"edrbench/internal/input/userfile"
	"edrbench/internal/sim"
)

func newInitCommand() *cobra.Command {
	cmd := newCommand("init [FOLDER]", "Write a commented bench file, DBC and record layout to start from",
		runInit)
	cmd.Flags().String("profile", app.DefaultProfile, "the regulation's `name`")
	complete(cmd, "profile", config.Shipped(config.RoleProfile)...)
	return cmd
}

func runInit(cmd *cobra.Command, args []string) error {
	profile, _ := cmd.Flags().GetString("profile")
	paths, err := app.Scaffold(cmp.Or(cmp.Or(args...), "."), profile)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\nEdit them, and then run: edrbench check --config %s\n", strings.Join(paths, "\nwrote "), paths[0])
	return err
}

func newCheckCommand() *cobra.Command {
	cmd := newCommand("check [BENCH-FILE]", "Validate a bench file, and the files and programs that it names, without hardware",
		onBench(app.Compile, runCheck), addECUFlags)
	cmd.Long = cmd.Short + ".\n\nWith no file named, it checks bench.yaml in the current folder, or else the reference bench."
	cmd.PreRunE = pickBenchFile
	return cmd
}

func runCheck(s *session) error {
	err := errors.Join(s.CheckLoad(s.Config.Bus.Bitrate, s.Config.Bus.DataBitrate), s.Config.CheckPrograms())
	if err == nil {
		s.Describe(s.cmd.OutOrStdout())
	}
	return err
}

// pickBenchFile lets check, which sends nothing, find the file that init wrote.
func pickBenchFile(cmd *cobra.Command, args []string) error {
	named := cmd.Flags().Changed("config")
	switch _, err := os.Stat(config.BenchFileName); {
	case len(args) > 0 && named:
		return errors.New("name the bench file once")
	case len(args) > 0:
		return cmd.Flags().Set("config", args[0])
	case !named && err == nil && os.Getenv(config.EnvFile) == "":
		return cmd.Flags().Set("config", config.BenchFileName)
	}
	return nil
}

func newDoctorCommand() *cobra.Command {
	return newCommand("doctor", "Check the live bench, from the link to a control trial, and say how to mend each failure",
		onBench(app.Compile, runDoctor), addBenchFlags, addAddressingFlag)
}

func addAddressingFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("find-addressing", false, "also try the three addressings of GB 39732, and say which answers")
}

func runDoctor(s *session) error {
	if !doctor.Examine(s.cmd.Context(), s.Setup, s.log, s.cmd.OutOrStdout(), isOn(s.cmd, "find-addressing")) {
		return rigFault("the bench is not ready")
	}
	return nil
}

const dbcWarningsShown = 10

func newDBCCommand() *cobra.Command {
	cmd := newCommand("dbc FILE", "List the messages and signals of a DBC file",
		runDBC, addJSONFlag)
	cmd.Flags().String("encoding", "", "the WHATWG `name` of the file's encoding, such as utf-8 or gbk (default windows-1252)")
	cmd.Flags().Bool("all-warnings", false, fmt.Sprintf("print every warning, not just the first %d", dbcWarningsShown))
	return cmd
}

func runDBC(cmd *cobra.Command, args []string) error {
	encoding, _ := cmd.Flags().GetString("encoding")
	database, err := dbc.Load(args[0], userfile.Encoding(encoding))
	if err != nil {
		return err
	}
	for i, warning := range database.Warnings {
		if i == dbcWarningsShown && !isOn(cmd, "all-warnings") {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %d more; --all-warnings prints them\n", args[0], len(database.Warnings)-i)
			break
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s %s\n", args[0], warning)
	}
	if isOn(cmd, "json") {
		return database.WriteJSON(cmd.OutOrStdout())
	}
	return database.WriteText(cmd.OutOrStdout())
}

func newSimCommand() *cobra.Command {
	cmd := newCommand("sim", "Run the simulated ECU alone on an interface, until it is interrupted",
		runSim, addECUFlags)
	cmd.Flags().Bool("a2l", false, "print the A2L file of the simulated ECU's RAM, and do nothing else")
	return cmd
}

func runSim(cmd *cobra.Command, args []string) error {
	if isOn(cmd, "a2l") {
		_, err := cmd.OutOrStdout().Write(sim.A2L())
		return err
	}
	return onBench(app.CompileUnjudged, func(s *session) error {
		bus := s.Config.Bus
		if bus.Interface == "" {
			return errors.New("give the interface to run on, such as --interface vcan0")
		}
		host, err := s.NewHost(bus.Interface, cmp.Or(bus.DiagnosticsInterface, bus.Interface), s.log)
		if _, isFault := errors.AsType[*can.Fault](err); isFault {
			return rigFault("%w", err)
		} else if err != nil {
			return err
		}
		host.Start(cmd.Context())
		s.log.Info(fmt.Sprintf("a SIMULATED ECU is listening on %s", bus.Interface), zap.String("ecu", host.ECU.Identity()))
		<-cmd.Context().Done()
		return host.Close()
	})(cmd, args)
}
