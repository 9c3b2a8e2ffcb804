package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"edrbench/internal/app/supervise"
)

// defaultAddress is where serve listens, and where the commands that steer it look.
const defaultAddress = "127.0.0.1:9732"

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run as a daemon: resume or start the campaign, outwait rig faults, and stay up",
		Args:  cobra.NoArgs,
		RunE:  serveCampaigns,
	}
	addRunFlags(cmd)
	cmd.Flags().String("listen", defaultAddress, "the `address` of /metrics and the console")
	cmd.Flags().Bool("paused", false, "hold the campaign until it is stepped or resumed")
	return cmd
}

func serveCampaigns(cmd *cobra.Command, _ []string) (err error) {
	d, err := openDaemon(cmd)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	d.setup.Paused, _ = cmd.Flags().GetBool("paused")
	stop, err := d.listen(cmp.Or(d.Config.Listen, defaultAddress))
	if err != nil {
		return err
	}
	defer stop()

	ctx, cancel := context.WithCancel(cmd.Context())
	var notifier sync.WaitGroup
	notifier.Go(func() { supervise.Notify(ctx, d.controller, d.log) })
	err = d.controller.Serve(ctx, d.setup)
	cancel()
	notifier.Wait()
	d.stderr.finish()
	return cmp.Or(campaignError(err), findingsError(cmd, d.controller.Status()))
}
