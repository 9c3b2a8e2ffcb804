package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/store"
)

func addDataFlag(cmd *cobra.Command) {
	cmd.Flags().String("data", app.DefaultData, "the data `folder` that holds the campaigns")
	cobra.CheckErr(cmd.MarkFlagDirname("data"))
	if cmd.Flags().Lookup("config") == nil {
		addConfigFlag(cmd)
	}
}

func dataDir(cmd *cobra.Command) (string, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return "", err
	}
	return settings.Data, nil
}

// readStore runs body on the command's data folder, which a daemon may be writing to.
func readStore(cmd *cobra.Command, body func(*store.Store) error) error {
	dir, err := dataDir(cmd)
	if err != nil {
		return err
	}
	st, err := store.OpenReadOnly(dir)
	if err != nil {
		return err
	}
	return errors.Join(body(st), st.Close())
}

func addCampaignFlag(cmd *cobra.Command) {
	cmd.Flags().Int64("campaign", 0, "the campaign's `id` (default: the latest)")
}

// chosenCampaign is the one that --campaign names, or else the latest.
func chosenCampaign(cmd *cobra.Command, st *store.Store) (store.Campaign, error) {
	if !cmd.Flags().Changed("campaign") {
		return st.Latest()
	}
	id, err := cmd.Flags().GetInt64("campaign")
	if err != nil {
		return store.Campaign{}, err
	}
	return st.Campaign(id)
}
