package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/config"
	"edrbench/internal/trial"
	"edrbench/internal/web"
)

// listen serves HTTP in the background until stop is called.
func (d *daemon) listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	guard := web.Guard{Exposed: !listener.Addr().(*net.TCPAddr).IP.IsLoopback(), Names: hostNames(address), Token: token()}
	handler := web.NewHandler(web.Options{
		Controller: d.controller, Store: d.store, Metrics: d.metrics.Handler(), Setup: d.setup,
		CheckSpace: d.checkSpace, Simulated: d.rig.Rig.Bench.Simulated, Guard: guard,
	})
	server := &http.Server{
		Handler: handler, ErrorLog: zap.NewStdLog(d.log), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("the HTTP server stopped", zap.Error(err))
		}
	}()
	d.log.Info("listening on http://" + listener.Addr().String())
	if guard.Access() == web.AccessReadOnly {
		d.log.Warn("the console and the API are read-only, because the address is not loopback and " + config.EnvToken + " is not set")
	}
	return func() {
		server.Close()
		<-done
		handler.Close()
	}, nil
}

func (d *daemon) checkSpace(space trial.Space) error {
	settings := *d.Config
	settings.Search.Space, settings.Search.KnownFailures = space, nil
	_, err := app.Compile(&settings)
	return err
}

func token() string { return strings.TrimSpace(os.Getenv(config.EnvToken)) }

// hostNames lists the names under which the console may be opened. One that cannot be learnt is empty.
func hostNames(address string) []string {
	given, _, _ := net.SplitHostPort(address)
	own, _ := os.Hostname()
	short, _, _ := strings.Cut(own, ".")
	return []string{given, own, short, short + ".local"}
}

// addDaemonFlags adds the flags of a command that calls a running daemon.
func addDaemonFlags(cmd *cobra.Command) {
	if cmd.Flags().Lookup("config") == nil {
		addConfigFlag(cmd)
	}
	cmd.Flags().String("listen", "", "the daemon's `address`; also --addr (default: the configured one, or "+defaultAddress+")")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "addr" {
			name = "listen"
		}
		return pflag.NormalizedName(name)
	})
}

func daemonClient(cmd *cobra.Command) (*web.Client, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	return web.NewClient(cmp.Or(settings.Listen, defaultAddress), token())
}
