package app

import (
	"edrbench/internal/diag/xcp"
	"edrbench/internal/rig"
)

// polledTransport lets XCP poll the ECU's memory whenever the rig waits on the diagnostic bus.
type polledTransport struct {
	rig.Transport
	poller xcp.Poller
}

// allowPolling takes effect when the rig next connects.
func (o *Opened) allowPolling() *polledTransport {
	transport, allowed := o.Rig.Transport.(*polledTransport)
	if !allowed {
		transport = &polledTransport{Transport: o.Rig.Transport}
		o.Rig.Transport = transport
	}
	return transport
}

func (t *polledTransport) Connect() (rig.Connection, error) {
	connection, err := t.Transport.Connect()
	if err != nil {
		return connection, err
	}
	shared := connection.Stimulus == connection.Diagnostics
	if connection.Diagnostics = t.poller.On(connection.Diagnostics); shared {
		connection.Stimulus = connection.Diagnostics
	}
	return connection, nil
}

// Supply is that of the transport underneath, if it has one.
func (t *polledTransport) Supply() func(on bool) {
	if supplier, has := t.Transport.(rig.Supplier); has {
		return supplier.Supply()
	}
	return nil
}
