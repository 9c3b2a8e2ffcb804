package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/sim"
)

func newSimCommand() *cobra.Command {
	var symbols bool
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Run the simulated ECU alone on an interface, until it is interrupted",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if symbols {
				_, err := cmd.OutOrStdout().Write(sim.A2L())
				return err
			}
			w, err := loadWorkbench(cmd)
			if err != nil {
				return err
			}
			bus := w.Config.Bus
			if bus.Interface == "" {
				return errors.New("give the interface to run on, such as --interface vcan0")
			}
			host, err := w.NewHost(bus.Interface, cmp.Or(bus.DiagnosticsInterface, bus.Interface), w.log)
			if _, isFault := errors.AsType[*can.Fault](err); isFault {
				return rigFault("%w", err)
			} else if err != nil {
				return err
			}
			host.Start(cmd.Context())
			w.log.Info(fmt.Sprintf("a SIMULATED ECU is listening on %s", bus.Interface), zap.String("ecu", host.ECU.Identity()))
			<-cmd.Context().Done()
			return host.Close()
		},
	}
	addECUFlags(cmd)
	cmd.Flags().BoolVar(&symbols, "a2l", false, "print the A2L file of the simulated ECU's RAM, and do nothing else")
	return cmd
}
