package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

// settleTime is how long a campaign may take to offer its jobs again after a delivery.
const settleTime = time.Second

// publisher keeps the server's notice and job queue equal to what the campaign has announced and offered.
type publisher struct {
	*Hub
	jobs      jetstream.Stream
	announced *trial.Notice
	// queued has the subjects of the jobs that were published. It is nil while the queue's content is unknown.
	queued map[string]bool
	// listed has the subjects that the queue held at the last audit.
	listed map[string]uint64
}

// begin takes the daemon's place on the server.
func (p *publisher) begin(ctx context.Context) error {
	for {
		err := p.call(ctx, callTimeout, func(ctx context.Context) error { return p.step(ctx, false) })
		switch {
		case err == nil:
			return nil
		case p.place.contested(p.lease):
			return refuse("another daemon runs a fleet on this server; give each its own server or NATS account")
		case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount), errors.Is(err, nats.ErrNoResponders):
			return refuse("the fleet's server has no JetStream for this account; start nats-server with --jetstream")
		}
		p.complain("waiting to set up the fleet", err)
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("the fleet could not be set up (%s): %w", err.Error(), ctx.Err())
		}
	}
}

func (p *publisher) run(ctx context.Context) {
	beats := time.NewTicker(p.lease / beatsPerLease)
	defer beats.Stop()
	for beat := false; ctx.Err() == nil; {
		var again <-chan time.Time
		if err := p.call(ctx, callTimeout, func(ctx context.Context) error { return p.step(ctx, beat) }); err != nil {
			p.complain("jobs cannot be offered to the fleet", err)
			p.jobs, p.announced = nil, nil
			sleep(ctx, retryPause)
			continue
		} else if p.queued == nil {
			again = time.After(retryPause)
		}
		select {
		case <-ctx.Done():
		case <-again:
		case <-p.wake:
			beat = false
		case <-beats.C:
			beat = true
		}
	}
}

func (p *publisher) step(ctx context.Context, beat bool) (err error) {
	if p.jobs == nil {
		if err := p.setUp(ctx); err != nil {
			return err
		}
		if p.jobs, err = p.Stream(ctx, jobStream); err != nil {
			return err
		}
	}
	if notice, _, _ := p.wanted(); beat || notice != p.announced {
		if p.announced, err = p.announce(ctx); err != nil {
			return err
		}
	}
	if beat || p.queued == nil {
		if err := p.audit(ctx); err != nil {
			return err
		}
	}
	notice, jobs, known := p.wanted()
	if p.queued == nil || !known || notice != p.announced {
		return nil
	}
	return p.replaceJobs(ctx, notice.Campaign, jobs)
}

// wanted reports whether the campaign has said which jobs are open. Until then, those of an earlier daemon stay.
func (h *Hub) wanted() (_ *trial.Notice, _ []trial.Job, known bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.notice, h.offered, h.notice != nil && (h.notice.Campaign == "" || !h.offeredAt.IsZero())
}

// audit reads which jobs the queue holds, after a restart or because the server may have lost some. A job also
// leaves the queue when its result is on the way, so the list counts only if no result waits.
func (p *publisher) audit(ctx context.Context) error {
	jobs, err := p.listJobs(ctx)
	if err != nil {
		return err
	}
	results, err := p.subjects(ctx, resultStream, resultSubject)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil || len(results) > 0 || p.ackedAt.After(p.offeredAt) && time.Since(p.ackedAt) < settleTime {
		return err
	}
	p.queued = map[string]bool{}
	for subject := range jobs {
		p.queued[subject] = true
	}
	return nil
}

// listJobs also removes each consumer that overlooks jobs, and the workers then make it again. A server that was
// killed can come back with a consumer that is ahead of its stream.
func (p *publisher) listJobs(ctx context.Context) (_ map[string]uint64, err error) {
	unknown := map[string]int{}
	consumers := p.jobs.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		unknown[consumer.Name] = -consumer.NumAckPending - int(consumer.NumPending)
	}
	jobs, err := p.subjects(ctx, jobStream, jobSubjects)
	if err = cmp.Or(err, consumers.Err()); err != nil {
		return nil, err
	}
	for subject := range jobs {
		// Only a job from before and after the consumers were asked must be among those that they counted.
		queue := strings.Split(subject, ".")[2]
		if _, exists := unknown[queue]; exists && p.listed[subject] > 0 {
			unknown[queue]++
		}
	}
	p.listed = jobs
	for queue, count := range unknown {
		if count > 0 {
			p.log.Warn("the server overlooks jobs, so their queue is started again", zap.String("queue", queue))
			err = cmp.Or(err, p.jobs.DeleteConsumer(ctx, queue))
		}
	}
	return jobs, err
}

func (p *publisher) replaceJobs(ctx context.Context, campaign string, jobs []trial.Job) error {
	open := map[string]bool{}
	subjects := make([]string, len(jobs))
	for i, job := range jobs {
		subjects[i] = jobSubject(job.Rig, digest(campaign, job.Ticket))
		open[subjects[i]] = true
	}
	for subject := range p.queued {
		if !open[subject] {
			if err := p.withdraw(ctx, subject); err != nil {
				return err
			}
		}
	}
	for i, job := range jobs {
		if !p.queued[subjects[i]] {
			if err := p.enqueue(ctx, subjects[i], queuedJob{campaign, job}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *publisher) enqueue(ctx context.Context, subject string, queued queuedJob) error {
	queued.Job.Settings = p.settings
	text, err := json.Marshal(queued)
	if err != nil {
		return err
	}
	// Each job has a subject of its own, and the server refuses a second message on it.
	_, err = p.Publish(ctx, subject, text, jetstream.WithExpectLastSequencePerSubject(0))
	if err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
		return err
	}
	p.queued[subject] = true
	return nil
}

// withdraw removes a job, unless its rig has done so.
func (p *publisher) withdraw(ctx context.Context, subject string) error {
	message, err := p.jobs.GetLastMsgForSubject(ctx, subject)
	if err == nil {
		if err = p.jobs.DeleteMsg(ctx, message.Sequence); err != nil {
			// The rig may have been quicker.
			if _, again := p.jobs.GetLastMsgForSubject(ctx, subject); again != nil {
				err = again
			}
		}
	}
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return err
	}
	delete(p.queued, subject)
	return nil
}
