package fleet

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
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
