// Package virtual is an in-process CAN bus in virtual time. Time passes only while a port waits in
// Receive, and a frame takes no time, as on vcan. One goroutine uses a network and all its ports.
package virtual

import (
	"time"

	"edrbench/internal/can"
)

// Network is the shared medium and its clock.
type Network struct {
	now   time.Duration
	ports []*Port
	nodes []can.Node
	frame can.Frame
}

// New returns a network at time zero that hosts the given nodes.
func New(nodes ...can.Node) *Network { return &Network{nodes: nodes} }

// Open connects a port that receives what the filters accept, or everything if there are none.
func (n *Network) Open(filters ...can.Filter) *Port {
	port := &Port{network: n, filters: filters, due: can.Never}
	n.ports = append(n.ports, port)
	return port
}

// Supply returns the switch for the nodes' power, or nil if no node has one.
func (n *Network) Supply() func(on bool) {
	var powered []can.Powered
	for _, node := range n.nodes {
		if p, ok := node.(can.Powered); ok {
			powered = append(powered, p)
		}
	}
	if len(powered) == 0 {
		return nil
	}
	return func(on bool) {
		for _, node := range powered {
			node.Power(n.now, on)
		}
	}
}

// step does the earliest piece of work that is due by the deadline, and reports whether there was one.
func (n *Network) step(deadline time.Duration) bool {
	var (
		player *Port
		worker can.Node
	)
	due := can.Never
	for _, port := range n.ports {
		if port.due < due {
			due, player = port.due, port
		}
	}
	for _, node := range n.nodes {
		if at := node.Due(); at < due {
			due, worker = at, node
		}
	}
	if due == can.Never || due > max(deadline, n.now) {
		return false
	}
	n.now = max(n.now, due)
	if worker == nil {
		n.deliver(&player.next, sender{port: player, played: true})
		player.due = player.source.Next(&player.next)
	} else if worker.Step(n.now, &n.frame) {
		n.deliver(&n.frame, sender{node: worker})
	}
	return true
}

type sender struct {
	port   *Port
	node   can.Node
	played bool
}

func (n *Network) deliver(frame *can.Frame, from sender) {
	for _, port := range n.ports {
		port.enqueue(frame, port == from.port, port == from.port && from.played)
	}
	for _, node := range n.nodes {
		if node != from.node {
			node.Receive(n.now, frame)
		}
	}
}
