package fleet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
)

// roomToRestart is the free disk space that shows that a full disk has been cleared.
const roomToRestart = 1 << 20

// embeddedServer is the NATS server within the daemon.
type embeddedServer struct {
	options *server.Options
	log     *zap.Logger
	running atomic.Pointer[server.Server]
}

// serverOptions describes an embedded server that keeps its queues in dir.
func (a Access) serverOptions(dir string) (*server.Options, error) {
	host, portText, _ := net.SplitHostPort(a.Address)
	port, err := strconv.ParseUint(portText, 10, 16)
	switch {
	case err != nil || strings.Contains(host, "@"):
		return nil, errAddress
	case a.Token == "":
		return nil, fmt.Errorf("the embedded server never runs open: set %s to a secret, here and for each worker", EnvToken)
	case a.Credentials != "":
		return nil, errors.New("--fleet-creds is for a server of your own; the embedded one takes a token")
	case a.Certificate == "" && !isLoopback(host):
		return nil, fmt.Errorf("%s is not a loopback address, so the embedded server needs TLS: give --fleet-cert and --fleet-key", a.Address)
	}
	options := &server.Options{Host: host, Port: int(port), Authorization: a.Token, JetStream: true, StoreDir: dir, NoSigs: true}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	// A busy machine must not make a right token look like a wrong one.
	options.AuthTimeout, options.TLSTimeout = callTimeout.Seconds(), callTimeout.Seconds()
	if a.Certificate != "" || a.Key != "" {
		pair, err := tls.LoadX509KeyPair(a.Certificate, a.Key)
		if err != nil {
			return nil, fmt.Errorf("--fleet-cert and --fleet-key: %w", err)
		}
		options.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	return options, nil
}

// startServer runs the embedded server, and returns once it listens.
func (a Access) startServer(dir string, log *zap.Logger) (_ *embeddedServer, err error) {
	e := &embeddedServer{log: log}
	if e.options, err = a.serverOptions(dir); err == nil {
		err = e.start()
	}
	if err != nil {
		return nil, &RefusedError{err.Error()}
	}
	return e, nil
}

func (e *embeddedServer) start() error {
	started, err := server.NewServer(e.options.Clone())
	if err != nil {
		return err
	}
	logger := serverLog{e.log.Named("nats").Sugar(), make(chan error, 1)}
	started.SetLogger(logger, false, false)
	started.Start()
	for !started.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err := <-logger.fatal:
			started.Shutdown()
			return fmt.Errorf("the embedded server: %w", err)
		default:
		}
	}
	// A restart keeps a port that was chosen by chance.
	e.options.Port = started.Addr().(*net.TCPAddr).Port
	e.running.Store(started)
	return nil
}

func (e *embeddedServer) stop() {
	e.running.Load().Shutdown()
	e.running.Load().WaitForShutdown()
}

// InProcessConn connects the hub without a socket.
func (e *embeddedServer) InProcessConn() (net.Conn, error) { return e.running.Load().InProcessConn() }

// keepWell restarts the server once a full disk has room again. JetStream stores nothing more after a failed write.
func (e *embeddedServer) keepWell(ctx context.Context, interval time.Duration) {
	for sleep(ctx, interval) {
		running := e.running.Load()
		health := running.Healthz(nil)
		if running.JetStreamEnabled() && health.Error == "" {
			continue
		}
		probe := filepath.Join(e.options.StoreDir, "room")
		if errors.Join(os.WriteFile(probe, make([]byte, roomToRestart), 0o600), os.Remove(probe)) != nil {
			continue
		}
		e.log.Warn("restarting the embedded server", zap.String("because", health.Error))
		e.stop()
		if err := e.start(); err != nil {
			e.log.Error("the restart failed, and will be tried again", zap.Error(err))
		}
	}
}

// serverLog is the embedded server's logger. It drops the traces, which would show the token.
type serverLog struct {
	*zap.SugaredLogger
	fatal chan error
}

func (l serverLog) Noticef(format string, arguments ...any) { l.Debugf(format, arguments...) }
func (l serverLog) Errorf(format string, arguments ...any)  { l.Warnf(format, arguments...) }
func (l serverLog) Tracef(string, ...any)                   {}

func (l serverLog) Fatalf(format string, arguments ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, arguments...):
	default:
	}
}
