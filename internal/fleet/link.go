package fleet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// callTimeout bounds a few small requests, and transferTimeout the transfer of one result.
	callTimeout     = 10 * time.Second
	transferTimeout = 2 * time.Minute
	// pingInterval finds a connection that is dead but not closed. Two pings may go unanswered.
	pingInterval = 5 * time.Second
	// complaintInterval is the least time between two warnings that say the same.
	complaintInterval = time.Minute
)

// link is a connection to the server that comes back by itself.
type link struct {
	jetstream.JetStream
	log *zap.Logger

	mu sync.Mutex
	// session ends when the connection is lost.
	session    context.Context
	endSession context.CancelFunc
	complained map[string]time.Time
}

// dial waits for the server at an address. It gives up only on one that keeps this client out.
func dial(ctx context.Context, access Access, log *zap.Logger) (*link, error) {
	options, hosts, err := access.clientOptions()
	if err != nil {
		return nil, &RefusedError{err.Error()}
	}
	for waited := false; ; waited = true {
		l, err := connect(access.Address, log, options...)
		if err == nil {
			return l, nil
		} else if refusal := explainRefusal(err); refusal != "" {
			return nil, refuse("the fleet's server at %s %s (%v)", hosts, refusal, err)
		} else if !waited {
			log.Warn("waiting for the fleet's server", zap.String("address", hosts), zap.Error(err))
		}
		if !sleep(ctx, 2*retryPause) {
			return nil, fmt.Errorf("the fleet's server at %s does not answer (%s): %w", hosts, err.Error(), ctx.Err())
		}
	}
}

// explainRefusal is empty for an error that may pass by itself.
func explainRefusal(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return "has a certificate that is not trusted; name its issuer with --fleet-ca"
	case errors.Is(err, nats.ErrSecureConnWanted):
		return "offers no TLS, which is needed beyond loopback, and with tls:// or a certificate"
	case network != nil && network.Op == "remote error":
		return "refuses this TLS client; check --fleet-cert and --fleet-key"
	case errors.Is(err, nats.ErrTokenAlreadySet), strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR):
		return "refuses the token or the credentials; check " + EnvToken + " or --fleet-creds"
	}
	return ""
}

func connect(address string, log *zap.Logger, options ...nats.Option) (*link, error) {
	l := &link{log: log, complained: map[string]time.Time{}}
	l.session, l.endSession = context.WithCancel(context.Background())
	conn, err := nats.Connect(address, append(options,
		nats.Name("edrbench"), nats.Timeout(callTimeout), nats.PingInterval(pingInterval), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.ReconnectWait(2*retryPause), nats.ReconnectJitter(retryPause, retryPause), nats.IgnoreAuthErrorAbort(),
		// Without a buffer, a call fails at once while there is no connection.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(l.lost),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("the fleet's server is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.warn("the fleet's server objects", err) }),
	)...)
	if err != nil {
		return nil, err
	}
	l.JetStream, err = jetstream.New(conn)
	return l, err
}

func (l *link) lost(_ *nats.Conn, err error) {
	l.log.Warn("the connection to the fleet's server is lost, and is being made again", zap.Error(err))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession()
	l.session, l.endSession = context.WithCancel(context.Background())
}

func (l *link) currentSession() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

// call runs requests, and breaks them off when the connection is lost, since no reply will come.
func (l *link) call(ctx context.Context, timeout time.Duration, requests func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stop := context.AfterFunc(l.currentSession(), cancel)
	defer stop()
	if !l.Conn().IsConnected() {
		return nats.ErrDisconnected
	}
	return requests(ctx)
}

// complain logs why a call failed, unless that is only a lost connection or the end of the process.
func (l *link) complain(message string, err error) {
	if err != nil && l.Conn().IsConnected() && !errors.Is(err, context.Canceled) && !errors.Is(err, nats.ErrDisconnected) {
		l.warn(message, err)
	}
}

func (l *link) warn(message string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.complained[message]) > complaintInterval {
		l.complained[message] = time.Now()
		l.log.Warn(message, zap.Error(err))
	}
}

// fetch takes one message, or nil if none comes in time. A wait of zero takes only one that is there.
func (l *link) fetch(consumer jetstream.Consumer, wait time.Duration) (jetstream.Msg, error) {
	var batch jetstream.MessageBatch
	var err error
	began, session := time.Now(), l.currentSession()
	if wait == 0 {
		batch, err = consumer.FetchNoWait(1)
	} else {
		batch, err = consumer.Fetch(1, jetstream.FetchMaxWait(wait))
	}
	if err != nil {
		return nil, err
	}
	select {
	case <-session.Done():
		return nil, nats.ErrDisconnected
	case message := <-batch.Messages():
		if message != nil {
			return message, nil
		}
	}
	// The server ends each request in time. One that has lost the consumer may say nothing, and then the client gives up later.
	if batch.Error() == nil && time.Since(began) >= wait+time.Second {
		return nil, nats.ErrTimeout
	}
	return nil, batch.Error()
}

// subjects lists those of a stream that hold a message.
func (l *link) subjects(ctx context.Context, name, filter string) (map[string]uint64, error) {
	stream, err := l.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}
