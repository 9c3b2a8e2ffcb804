package app

import (
	"errors"

	"edrbench/internal/store"
)

// Resumable returns the campaign of a data folder that a resume takes its settings from. One whose
// first control trial never passed has none worth keeping.
func Resumable(data string) (campaign store.Campaign, found bool, err error) {
	st, err := store.OpenReadOnly(data)
	if errors.Is(err, store.ErrNoCampaign) {
		return campaign, false, nil
	} else if err != nil {
		// Only the writer can upgrade an older format or roll back an interrupted write.
		if st, err = store.Open(data); err != nil {
			return campaign, false, err
		}
	}
	campaign, found, err = st.Unfinished()
	return campaign, found && campaign.Started() && campaign.Mode == store.ModeRig, errors.Join(err, st.Close())
}
