package fleet

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

const (
	// largestInline is the most bytes of a result that travel in its message. A larger one goes to the object store.
	largestInline = 128 << 10
	// largestResult bounds a result once it is unpacked.
	largestResult = 512 << 20
	// objectHeader names the object that holds a message's result.
	objectHeader = "Edrbench-Object"
	// resultConsumer is the daemon's reader of the results.
	resultConsumer = "daemon"
	// resultWait is how long one request for a result lasts.
	resultWait = 250 * time.Millisecond
)

// packer turns deliveries and facts into compressed JSON. It keeps its compressor, which is large.
type packer struct{ compressor *gzip.Writer }

func (p *packer) pack(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if p.compressor == nil {
		p.compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // it fails only for an unknown level
	}
	var packed bytes.Buffer
	p.compressor.Reset(&packed)
	_, err = p.compressor.Write(text)
	err = errors.Join(err, p.compressor.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte, into any) error {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(reader, largestResult))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func unpackDelivery(packed []byte) (delivery trial.Delivery, err error) {
	if err = unpack(packed, &delivery); err == nil && slices.Contains(delivery.Runs, nil) {
		err = errors.New("a trial is missing")
	}
	return delivery, err
}

// sendResult returns when the server has the result. The server drops a second one with the same id.
func (l *link) sendResult(ctx context.Context, id string, packed []byte) error {
	message := nats.NewMsg(resultSubject)
	if int64(len(packed)) <= min(largestInline, l.Conn().MaxPayload()/2) {
		message.Data = packed
	} else {
		objects, err := l.ObjectStore(ctx, objectBucket)
		if err != nil {
			return err
		}
		meta := jetstream.ObjectMeta{Name: id, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(largestInline, l.Conn().MaxPayload()/2))}}
		if _, err := objects.Put(ctx, meta, bytes.NewReader(packed)); err != nil {
			return err
		}
		message.Header.Set(objectHeader, id)
	}
	_, err := l.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	return err
}

// receive hands the results to the campaign, one at a time.
func (h *Hub) receive(ctx context.Context) {
	var consumer jetstream.Consumer
	for session := h.currentSession(); ctx.Err() == nil; {
		var err error
		switch {
		case h.campaign() == "":
			sleep(ctx, retryPause/10)
		case consumer == nil || session.Err() != nil:
			session = h.currentSession()
			consumer, err = h.newResultConsumer(ctx)
		default:
			err = h.receiveOne(ctx, consumer)
		}
		if err != nil {
			h.complain("results cannot be taken from the fleet", err)
			consumer = nil
			sleep(ctx, retryPause)
		}
	}
}

// newResultConsumer replaces the earlier one, so that a result that was not acknowledged comes again at once.
func (h *Hub) newResultConsumer(ctx context.Context) (consumer jetstream.Consumer, _ error) {
	err := h.call(ctx, callTimeout, func(ctx context.Context) (err error) {
		if err := h.DeleteConsumer(ctx, resultStream, resultConsumer); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return err
		}
		consumer, err = h.CreateOrUpdateConsumer(ctx, resultStream, jetstream.ConsumerConfig{Durable: resultConsumer, AckWait: h.lease, MaxAckPending: 1})
		return err
	})
	return consumer, err
}

func (h *Hub) receiveOne(ctx context.Context, consumer jetstream.Consumer) error {
	message, err := h.fetch(consumer, resultWait)
	if message == nil {
		return err
	}
	packed, object := message.Data(), message.Headers().Get(objectHeader)
	var objects jetstream.ObjectStore
	if object != "" {
		err = h.call(ctx, transferTimeout, func(ctx context.Context) (err error) {
			if objects, err = h.ObjectStore(ctx, objectBucket); err == nil {
				packed, err = objects.GetBytes(ctx, object)
			}
			return err
		})
		if err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
	}
	if delivery, unreadable := unpackDelivery(packed); unreadable != nil {
		h.log.Warn("a result cannot be read, so its job is played again", zap.Error(errors.Join(err, unreadable)))
	} else if !h.handOver(ctx, delivery) {
		return context.Canceled
	}
	// The result is committed, so acknowledge it even if the hub is being closed.
	return h.call(context.WithoutCancel(ctx), callTimeout, func(ctx context.Context) error {
		if err := message.DoubleAck(ctx); err != nil || objects == nil {
			return err
		}
		_ = objects.Delete(ctx, object) // one that is left expires
		return nil
	})
}

// handOver reports whether the delivery is dealt with: committed, or of no use because its campaign is over.
func (h *Hub) handOver(ctx context.Context, delivery trial.Delivery) bool {
	committed := make(chan struct{})
	receipt := trial.Receipt{Delivery: delivery, Ack: sync.OnceFunc(func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ackedAt = time.Now()
		close(committed)
	})}
	for deliveries := h.deliveries; ; {
		if campaign := h.campaign(); campaign == "" {
			return false
		} else if campaign != delivery.Campaign {
			h.log.Debug("dropping a result of another campaign", zap.String("rig", delivery.Rig))
			return true
		}
		select {
		case deliveries <- receipt:
			deliveries = nil
		case <-committed:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(retryPause):
		}
	}
}
