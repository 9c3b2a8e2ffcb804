package fleet

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// EnvToken is the variable that holds the fleet's token. A flag would show it to every user of the machine.
const EnvToken = "EDRBENCH_FLEET_TOKEN"

// Access says where a fleet's server is, and how to get in.
type Access struct {
	// Address is a URL such as nats://host:4222, or several with commas. A Hub that is given host:port runs the server itself.
	Address string
	Token   string
	// These name files. Certificate and Key are those of the embedded server, or else of this client.
	Credentials, CA, Certificate, Key string
}

func (a Access) embedded() bool { return !strings.Contains(a.Address, "://") }

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// errAddress does not repeat the address, which may hold a password.
var errAddress = errors.New("the fleet's address must look like nats://host:4222, or like 127.0.0.1:4222 for the embedded server")

// clientOptions also returns the servers' names, without any password.
func (a Access) clientOptions() (options []nats.Option, hosts string, err error) {
	var names []string
	secure := false
	for address := range strings.SplitSeq(a.Address, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() == "" || parsed.Scheme != "nats" && parsed.Scheme != "tls" || strings.Trim(parsed.Path, "/") != "" {
			return nil, "", errAddress
		}
		names, secure = append(names, parsed.Host), secure || !isLoopback(parsed.Hostname())
	}
	if secure {
		options = append(options, nats.Secure())
	} else {
		// A server may tell of others beyond loopback, which must not get the token in the clear.
		options = append(options, nats.IgnoreDiscoveredServers())
	}
	if a.Token != "" {
		options = append(options, nats.Token(a.Token))
	}
	if a.Credentials != "" {
		options = append(options, nats.UserCredentials(a.Credentials))
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Certificate != "" || a.Key != "" {
		options = append(options, nats.ClientCert(a.Certificate, a.Key))
	}
	// Applying them now finds a file that cannot be read, which no waiting for the server would mend.
	probe := nats.GetDefaultOptions()
	for _, option := range options {
		if err := option(&probe); err != nil {
			return nil, "", err
		}
	}
	return options, strings.Join(names, ", "), nil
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
func (a Access) startServer(dir string, log *zap.Logger) (*server.Server, error) {
	options, err := a.serverOptions(dir)
	if err != nil {
		return nil, err
	}
	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := serverLog{log.Named("nats").Sugar(), make(chan error, 1)}
	embedded.SetLogger(logger, false, false)
	embedded.Start()
	for !embedded.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err := <-logger.fatal:
			embedded.Shutdown()
			return nil, fmt.Errorf("the embedded server: %w", err)
		default:
		}
	}
	return embedded, nil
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
