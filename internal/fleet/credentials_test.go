package fleet_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"edrbench/internal/fleet"
	"edrbench/internal/fleet/fleettest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// credentialsOf writes the file of a new user of an account.
func credentialsOf(t *testing.T, account nkeys.KeyPair) string {
	user, path := must(nkeys.CreateUser()), filepath.Join(t.TempDir(), "user.creds")
	claims := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	if err := os.WriteFile(path, must(jwt.FormatUserConfig(claims, must(user.Seed()))), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCredentialsLetAFleetOntoALabsServer(t *testing.T) {
	t.Parallel()
	operator, accounts := must(nkeys.CreateOperator()), &server.MemAccResolver{}
	newAccount := func(jetStream bool) nkeys.KeyPair {
		account := must(nkeys.CreateAccount())
		claims := jwt.NewAccountClaims(must(account.PublicKey()))
		if jetStream {
			claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
		}
		if err := accounts.Store(claims.Subject, must(claims.Encode(operator))); err != nil {
			t.Fatal(err)
		}
		return account
	}
	lab, plain := newAccount(true), newAccount(false)
	url := "nats://" + fleettest.Server(t, func(options *server.Options) {
		options.Authorization, options.AccountResolver, options.SystemAccount = "", accounts, must(newAccount(false).PublicKey())
		options.TrustedKeys = []string{must(operator.PublicKey())}
	})
	as := func(account nkeys.KeyPair) fleet.Options {
		options := fleettest.Options(t, url)
		options.Token, options.Credentials = "", credentialsOf(t, account)
		return options
	}
	_, err := fleet.Open(t.Context(), as(plain), fleettest.Lease)
	expectRefusal(t, err, "no JetStream")
	hub := openHub(t, as(lab))
	expectRefusal(t, runToEnd(t, fleettest.NewWorker(as(must(nkeys.CreateAccount())), "a", bench{})), "refuses the token or the credentials")
	fleettest.Run(t, fleettest.NewWorker(as(lab), "a", bench{}))
	finish(t, hub, jobs(1))
}

func TestAPasswordInTheURLLetsAFleetIn(t *testing.T) {
	t.Parallel()
	url := "nats://lab:secret@" + fleettest.Server(t, func(options *server.Options) {
		options.Authorization, options.Username, options.Password = "", "lab", "secret"
	})
	hub := openHub(t, fleettest.Options(t, url))
	fleettest.Run(t, fleettest.NewWorker(fleettest.Options(t, url), "a", bench{}))
	finish(t, hub, jobs(1))
}
