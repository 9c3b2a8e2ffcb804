//go:build peers

package web

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/campaign"
	"edrbench/internal/fleet/fleettest"
	"edrbench/internal/store"
)

func TestConsoleShowsEachRig(t *testing.T) {
	setup := apptest.MustCompile(t, "search: {strategy: random, seed: 1}\ncampaign: {trials: 40, outline_trials: 0}").Campaign("test")
	setup.Paused = true
	st, err := store.Open(t.TempDir())
	check(t, err)
	fleet := fleettest.Start(t)
	controller := campaign.NewFleetController(st, fleet, zap.NewNop())
	handler := NewHandler(Options{Controller: controller, Store: st, Setup: setup, Checker: app.Checker{}, Metrics: http.NotFoundHandler()})
	d := &testDaemon{t, httptest.NewServer(handler), controller, st}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- controller.Serve(ctx, setup) }()
	t.Cleanup(func() {
		d.Close()
		handler.Close()
		cancel()
		check(t, errors.Join(<-served, st.Close()))
	})
	b := openBrowser(t)
	run(b, chromedp.Navigate(d.URL))
	b.see("#problem", "no worker is connected")
	fleet.Join("faulty", apptest.Open(t, "sim: {faults: ['window:-5000..0:-2000..0']}").Opened)
	d.await(campaign.StatePaused)
	fleet.Join("sound", apptest.Open(t, "sim: {faults: [none]}").Opened)
	eventually(t, "both rigs", func() bool { return len(controller.Status().Rigs) == 2 })
	b.until("!$('#problem')")
	check(t, controller.Resume(campaign.Current))
	d.await(campaign.StateFinished)

	b.see("#about", "Rigs: faulty, sound")
	b.see(".finding", "only on rig faulty")
	b.see(".finding", "on sound, 0 of")
	b.shoot("fleet-map", 1280, 800)
	b.click(".finding a.example")
	b.see("#trial", "faulty: In-process bus")
	b.visit("trials", "sound")
	b.visit("rig", "Rigs")
	b.see("#rigs", "faulty")
	b.see("#rigs", "faults: none")
	b.shoot("fleet-rigs", 1280, 800)
	b.fitsAPhone("fleet-rigs")
	b.click("#rigs a")
	b.until("$('#trials')?.innerText.includes('faulty') && !$('#trials').innerText.includes('sound')")
	b.visit("ecu", "The ECU on sound")
	d.expect("POST /campaigns", `{"paused":true}`, http.StatusOK, "")
	b.visit("rig?run=1", "Rigs of run 1")
	b.see("#earlier-rigs", "faults: none")
}
