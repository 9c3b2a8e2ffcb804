package fleet_test

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"edrbench/internal/fleet"
	"edrbench/internal/fleet/fleettest"
	"edrbench/internal/trial"
)

func expectRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if _, refused := errors.AsType[*fleet.RefusedError](err); !refused || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want a refusal with %q", err, phrase)
	}
}

func TestWorkersThatDifferAreRefusedAndPlayNothing(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.DebugLevel)
	options := fleettest.Options(t, "127.0.0.1:0")
	options.Log, options.Token = zap.New(core), "right-secret"
	hub := openHub(t, options)
	hub.Offer(jobs(1))
	newer := firmware
	newer.ECU, newer.Firmware = "1.1, unit 2", "1.1"
	for name, c := range map[string]struct {
		change func(*fleet.Options, *bench)
		phrase string
		// shown is set if the daemon learns why.
		shown bool
	}{
		"token":    {func(o *fleet.Options, _ *bench) { o.Token = "wrong-secret" }, "refuses the token", false},
		"no-token": {func(o *fleet.Options, _ *bench) { o.Token = "" }, "refuses the token", false},
		"password": {func(o *fleet.Options, _ *bench) { o.Address, o.Token = "nats://me:wrong-secret@"+address(hub), "" }, "refuses the token", false},
		"address":  {func(o *fleet.Options, _ *bench) { o.Address = "nats://me:wrong-secret@[" }, "must look like", false},
		"no-tls":   {func(o *fleet.Options, _ *bench) { o.Address = "tls://" + address(hub) }, "offers no TLS", false},
		"creds":    {func(o *fleet.Options, _ *bench) { o.Credentials = o.Dir + "/missing.creds" }, "missing.creds", false},
		"version":  {func(o *fleet.Options, _ *bench) { o.Version = "2.0.0" }, "the worker is edrbench 2.0.0 and the daemon 1.0.0", true},
		"setting":  {func(o *fleet.Options, _ *bench) { o.Facts["stimulus.margin"] = "0.3" }, "stimulus.margin: 0.3 here, 0.15 in the campaign", true},
		"file":     {func(o *fleet.Options, _ *bench) { o.Facts["pulse"] = "ab" }, "pulse: ab here, not set in the campaign", true},
		"firmware": {func(_ *fleet.Options, b *bench) { b.ecu = newer }, "firmware: 1.1 here, 1.0 in the campaign", true},
	} {
		t.Run(name, func(t *testing.T) {
			own := fleettest.Options(t, hub.URL())
			own.Log, own.Token = options.Log, options.Token
			idle := bench{play: func(context.Context, trial.Request) trial.Result { t.Error("a trial was played"); return passed }}
			c.change(&own, &idle)
			err := runToEnd(t, fleettest.NewWorker(own, name, idle))
			expectRefusal(t, err, c.phrase)
			own.Log.Info(fmt.Sprint(err))
			if c.shown && !strings.Contains(untilRig(t, hub, name, trial.RigRefused).Detail, c.phrase) {
				t.Errorf("the daemon has %+v", hub.Rigs())
			}
		})
	}
	for _, line := range logs.All() {
		if text := fmt.Sprint(line.Message, line.ContextMap()); strings.Contains(text, "-secret") {
			t.Errorf("a secret was logged: %s", text)
		}
	}
}

func TestOfTwoFirmwaresAtTheStartTheOneThatIsNotBoundIsRefused(t *testing.T) {
	f := start(t)
	f.Announce(trial.Notice{Campaign: running.Campaign})
	ended := make(chan error)
	go func() {
		ended <- runToEnd(t, fleettest.NewWorker(fleettest.Options(t, f.URL()), "a", bench{ecu: trial.Target{Bus: trial.BusSocketCAN, ECU: "1.1"}}))
	}()
	untilRig(t, f.Hub, "a", trial.RigReady)
	f.Announce(running)
	f.Offer(jobs(1))
	expectRefusal(t, <-ended, "firmware: 1.1 here, 1.0 in the campaign")
	f.Join("b", bench{ecu: trial.Target{Bus: trial.BusSocketCAN, Interface: "can1", ECU: "1.0, unit 2", Firmware: "1.0"}})
	if rigs := finish(t, f.Hub, jobs(1)); rigs[0] != "b" {
		t.Errorf("the job went to %v", rigs)
	}
}

func TestANameIsOneWorkers(t *testing.T) {
	f := start(t)
	first := fleettest.Options(t, f.URL())
	fleettest.Run(t, fleettest.NewWorker(first, "a", bench{}))
	untilRig(t, f.Hub, "a", trial.RigReady)
	expectRefusal(t, runToEnd(t, fleettest.NewWorker(first, "a", bench{})), "already uses")
	expectRefusal(t, runToEnd(t, fleettest.NewWorker(first, "../a", bench{})), "no name for a rig")
	expectRefusal(t, runToEnd(t, fleettest.NewWorker(fleettest.Options(t, f.URL()), "a", bench{})), "another worker has the name a")
	finish(t, f.Hub, jobs(1))
}

func TestASecondDaemonIsRefused(t *testing.T) {
	f := start(t)
	_, err := fleet.Open(t.Context(), fleettest.Options(t, f.URL()), fleettest.Lease)
	expectRefusal(t, err, "another daemon")
	f.Join("a", bench{})
	finish(t, f.Hub, jobs(1))
}

func TestTheEmbeddedServerNeverRunsOpen(t *testing.T) {
	f := start(t)
	for phrase, access := range map[string]fleet.Access{
		"never runs open":        {Address: "127.0.0.1:0"},
		"0.0.0.0:0 is not a":     {Address: "0.0.0.0:0", Token: "t"},
		"server needs TLS":       {Address: ":0", Token: "t"},
		"must look like":         {Address: "127.0.0.1", Token: "t"},
		"--fleet-cert and":       {Address: "127.0.0.1:0", Token: "t", Certificate: "missing.pem"},
		"address already in use": {Address: address(f.Hub), Token: "t"},
	} {
		options := fleettest.Options(t, "")
		options.Access = access
		_, err := fleet.Open(t.Context(), options, fleettest.Lease)
		expectRefusal(t, err, phrase)
	}
}

// selfSigned writes a certificate for 127.0.0.1, and its key.
func selfSigned(t *testing.T) (certificate, key string) {
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, signErr := x509.CreateCertificate(nil, template, template, public, private)
	encoded, encodeErr := x509.MarshalPKCS8PrivateKey(private)
	certificate, key = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if err := errors.Join(keyErr, signErr, encodeErr,
		os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
		os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return certificate, key
}

func TestAWorkerJoinsOverTLSIfItTrustsTheServer(t *testing.T) {
	t.Parallel()
	options := fleettest.Options(t, "127.0.0.1:0")
	options.Certificate, options.Key = selfSigned(t)
	hub := openHub(t, options)
	own := fleettest.Options(t, hub.URL())
	expectRefusal(t, runToEnd(t, fleettest.NewWorker(own, "a", bench{})), "--fleet-ca")
	own.CA = options.Certificate
	fleettest.Run(t, fleettest.NewWorker(own, "a", bench{}))
	finish(t, hub, jobs(1))
}
