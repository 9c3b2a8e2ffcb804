package fleet

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

// objectLifetime removes a large result that nobody came for.
const objectLifetime = 7 * 24 * time.Hour

// Options is what both ends of a fleet need.
type Options struct {
	Access
	// Dir is the data folder.
	Dir string
	// Version must be the same at both ends, because the workers judge.
	Version string
	Facts   Facts
	Log     *zap.Logger
}

// Hub is the daemon's end of a fleet. It is a trial.Fleet.
type Hub struct {
	*link
	options Options
	// settings is the hash of the facts, and packedFacts is their entry in the roster.
	settings    string
	packedFacts []byte
	lease       time.Duration
	holder      holder
	// server is nil unless it is embedded.
	server *embeddedServer
	url    string
	roster jetstream.KeyValue
	place  place
	stop   context.CancelFunc
	loops  sync.WaitGroup

	deliveries    chan trial.Receipt
	wake, changed chan struct{}

	mu     sync.Mutex
	notice *trial.Notice
	// offered is the open jobs as of offeredAt. They may be outdated if a delivery was acknowledged later.
	offered            []trial.Job
	offeredAt, ackedAt time.Time
	// renewedAt is when the hub last held its place.
	renewedAt time.Time
	rigs      []trial.RigState
}

// Open starts or reaches the server, and takes the daemon's place on it. It waits until ctx ends for one that does not answer.
func Open(ctx context.Context, options Options, lease time.Duration) (_ *Hub, err error) {
	h := &Hub{
		options: options, lease: lease, holder: newHolder(options.Dir, options.Version), stop: func() {},
		deliveries: make(chan trial.Receipt), wake: make(chan struct{}, 1), changed: make(chan struct{}, 1),
	}
	h.settings = options.Facts.Hash()
	if h.packedFacts, err = new(packer).pack(options.Facts); err != nil {
		return nil, err
	}
	h.place = place{key: daemonKey, owner: h.holder.Owner}
	if err := cmp.Or(h.reach(ctx), ctx.Err()); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	running, stop := context.WithCancel(context.Background())
	if h.stop = stop; h.server != nil {
		h.loops.Go(func() { h.server.keepWell(running, lease) })
	}
	hints := make(chan *nats.Msg, 1024)
	jobs := &publisher{Hub: h}
	if err = jobs.begin(ctx); err == nil {
		_, err = h.Conn().ChanSubscribe(changeSubject, hints)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	h.loops.Go(func() { jobs.run(running) })
	h.loops.Go(func() { h.receive(running) })
	h.loops.Go(func() { h.watchRigs(running, hints) })
	return h, nil
}

func (h *Hub) reach(ctx context.Context) (err error) {
	access, log := h.options.Access, h.options.Log
	if !access.embedded() {
		h.link, err = dial(ctx, access, log)
		return err
	}
	if h.server, err = access.startServer(filepath.Join(h.options.Dir, "fleet"), log); err != nil {
		return err
	}
	h.url = "nats://" + h.server.running.Load().Addr().String()
	log.Info("workers join at " + h.URL())
	h.link, err = connect("", log, nats.InProcessServer(h.server), nats.Token(access.Token))
	return err
}

// URL is where the embedded server listens.
func (h *Hub) URL() string { return h.url }

// setUp makes what is missing on the server. It changes nothing there while another daemon has the place.
func (h *Hub) setUp(ctx context.Context) error {
	config := jetstream.KeyValueConfig{Bucket: rosterBucket, TTL: h.lease}
	roster, err := h.KeyValue(ctx, rosterBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		roster, err = h.CreateKeyValue(ctx, config)
	}
	if err != nil {
		return err
	}
	if h.roster == nil {
		// The handle stays good even if the bucket is made again.
		h.roster = roster
	}
	if _, err := h.announce(ctx); err != nil {
		return err
	}
	_, rosterErr := h.UpdateKeyValue(ctx, config)
	_, objectErr := h.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, TTL: objectLifetime})
	workQueue := func(name, subjects string) error {
		_, err := h.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: name, Subjects: []string{subjects}, Retention: jetstream.WorkQueuePolicy})
		return err
	}
	return cmp.Or(rosterErr, objectErr, workQueue(jobStream, jobSubjects), workQueue(resultStream, resultSubject))
}

// announce renews the hub's place, and returns the notice that it wrote there.
func (h *Hub) announce(ctx context.Context) (*trial.Notice, error) {
	h.mu.Lock()
	notice := h.notice
	h.mu.Unlock()
	entry := announcement{holder: h.holder, Lease: h.lease, Settings: h.settings, Notice: notice}
	if err := h.place.renew(ctx, h.roster, entry); err != nil {
		return nil, err
	}
	h.mu.Lock()
	h.renewedAt = time.Now()
	h.mu.Unlock()
	_, err := h.roster.Put(ctx, factsKey, h.packedFacts)
	return notice, err
}

// Close tells the workers that the daemon is gone. Jobs and results stay on the server for the next one.
func (h *Hub) Close() error {
	h.stop()
	h.loops.Wait()
	if h.link != nil {
		h.place.leave(h.link, h.roster)
		h.Conn().Close()
	}
	if h.server != nil {
		h.server.stop()
	}
	return nil
}

// Announce replaces what the workers know of the campaign.
func (h *Hub) Announce(notice trial.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.notice == nil || h.notice.Campaign != notice.Campaign {
		h.offered, h.offeredAt = nil, time.Time{}
	}
	if !reflect.DeepEqual(h.notice, &notice) {
		h.notice = &notice
		signal(h.wake)
	}
}

// Offer lists all open jobs of the announced campaign.
func (h *Hub) Offer(jobs []trial.Job) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.offered, h.offeredAt = slices.Clone(jobs), time.Now()
	signal(h.wake)
}

// Deliveries are those of the announced campaign.
func (h *Hub) Deliveries() <-chan trial.Receipt { return h.deliveries }

// Rigs lists those that are present, by name.
func (h *Hub) Rigs() []trial.RigState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.rigs)
}

// Changed signals that Rigs returns another list.
func (h *Hub) Changed() <-chan struct{} { return h.changed }

// campaign is empty unless one is announced and the hub holds its place.
func (h *Hub) campaign() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.notice == nil || time.Since(h.renewedAt) > h.lease {
		return ""
	}
	return h.notice.Campaign
}
