package fleettest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// Proxy passes connections on to a server, and can cut them.
type Proxy struct {
	listener net.Listener
	copiers  sync.WaitGroup

	mu     sync.Mutex
	target string
	open   map[net.Conn]bool
}

// NewProxy listens on a free loopback port until the end of the test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{listener: listener, target: target, open: map[net.Conn]bool{}}
	p.copiers.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.connect(client)
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.Route("")
		p.copiers.Wait()
	})
	return p
}

// URL is what clients connect to.
func (p *Proxy) URL() string { return "nats://" + p.listener.Addr().String() }

func (p *Proxy) connect(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	p.open[client] = true
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // any error ends the connection
		to.Close()
		from.Close()
	}
	p.copiers.Go(func() { pass(client, server) })
	p.copiers.Go(func() { pass(server, client) })
}

// Route cuts every connection, and sends new ones to host:port. With an empty target, it turns them away.
func (p *Proxy) Route(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
	for conn := range p.open {
		conn.Close()
	}
	clear(p.open)
}
