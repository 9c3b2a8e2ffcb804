package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func judgeAgain(cmd *cobra.Command) error {
	var stored store.Campaign
	if err := readCampaign(cmd, nil, func(_ *store.Store, c store.Campaign) error { stored = c; return nil }); err != nil {
		return err
	}
	return onJudgedBench(cmd, stored, judging(func(s *session, j *app.Judging) error {
		without, err := j.Again(stored)
		if without > 0 {
			s.log.Warn(fmt.Sprintf("%d trials have kept no Recording, and are left out", without))
		}
		return err
	}))
}

// judgeTrial only reads the data folder, so it works beside a daemon.
func judgeTrial(cmd *cobra.Command) error {
	var (
		stored   store.Trial
		campaign store.Campaign
		evidence trial.Evidence
	)
	id, _ := cmd.Flags().GetInt64("trial")
	err := readStore(cmd, func(st *store.Store) (err error) {
		if stored, err = st.Trial(id); err != nil {
			return err
		}
		if campaign, err = st.Campaign(stored.Campaign); err != nil {
			return err
		}
		if campaign, err = st.OnRigOf(campaign, stored); err != nil {
			return err
		}
		evidence, err = st.Evidence(id)
		return err
	})
	if err != nil {
		return err
	} else if evidence.Recording == nil {
		return fmt.Errorf("trial %d has kept no Recording", id)
	}
	return onJudgedBench(cmd, campaign, func(s *session) (err error) {
		shown := report.Replay{Point: evidence.Recording.Point, Bench: trial.Target{Bus: trial.BusLog, Interface: fmt.Sprint("trial ", id)}, Stored: &stored}
		shown.Bench.ECU, shown.Bench.Simulated = campaign.Bench.ECU, campaign.Bench.Simulated
		if shown.Result, err = s.JudgeTrial(campaign, stored, evidence.Recording); err != nil {
			return err
		}
		err = show(cmd, shown, func(out io.Writer) error { shown.WriteText(out, false); return nil })
		if !isOn(cmd, "fail-on-finding") {
			return err
		}
		return cmp.Or(err, verdictStatus(cmd, shown.Result))
	})
}

func onJudgedBench(cmd *cobra.Command, stored store.Campaign, body func(*session) error) error {
	if stored.Conformance != nil {
		return fmt.Errorf("campaign %d is a conformance check, whose clauses span several trials; run `edrbench conform` again", stored.ID)
	}
	return onStoredBench(cmd, stored, app.ForReplay, body)
}
