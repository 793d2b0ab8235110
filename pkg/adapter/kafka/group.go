package kafka

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"ginnel/pkg/platform/clock"
)

const (
	// sessionTimeout is how long a dead member keeps its partitions: the least that brokers allow by default.
	sessionTimeout    = 6 * time.Second
	heartbeatInterval = time.Second
	// rebalanceTimeout is how long a member has to finish its work when partitions move.
	rebalanceTimeout = 10 * time.Second
	// rejoinPause keeps a failing member from rebalancing its group without rest.
	rejoinPause = 500 * time.Millisecond
	// leaveTimeout bounds the last commit and the goodbye. Without them, messages only come again.
	leaveTimeout = 2 * time.Second
)

// claim is one partition, for as long as the session's context lasts.
type claim struct {
	sarama.ConsumerGroupClaim
	session sarama.ConsumerGroupSession
	// epoch is the topic's id.
	epoch string
}

// next waits for a message, until the context or the claim ends.
func (c claim) next(ctx context.Context) (*sarama.ConsumerMessage, error) {
	for {
		if err := cmp.Or(ctx.Err(), c.session.Context().Err()); err != nil {
			return nil, err
		}
		select {
		case message, open := <-c.Messages():
			if !open {
				return nil, cmp.Or(c.session.Context().Err(), errors.New("the partition can no longer be read"))
			}
			return message, nil
		case <-ctx.Done():
		case <-c.session.Context().Done():
		}
	}
}

// wait reads nothing until the context or the claim ends. To give the claim up would rebalance every other partition.
func (c claim) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.session.Context().Done():
		return c.session.Context().Err()
	}
}

// commit marks everything up to and including the offset. The mark reaches the broker within a second, or
// when the claim ends. fingerprint is that of the message at the offset, or empty.
func (c claim) commit(offset int64, fingerprint string) {
	c.session.MarkOffset(c.Topic(), c.Partition(), offset+1, fingerprint)
}

// member is this process's part in a consumer group.
type member struct {
	topic *topic
	// group is the name without the prefix.
	group string
	// readAhead bounds the messages that wait for each partition's reader.
	readAhead int
	read      func(context.Context, claim) error

	// epoch is that of the present session.
	epoch atomic.Pointer[string]
}

func (m *member) groupID() string { return m.topic.options.TopicPrefix + "." + m.group }

// run reads the partitions that it is given until the context ends, through any failure.
func (m *member) run(ctx context.Context) {
	for ok := true; ok; ok = clock.Sleep(ctx, rejoinPause) {
		start := time.Now()
		if err := m.join(ctx); err != nil && ctx.Err() == nil {
			m.topic.probe.Observe("join", start, err)
			m.topic.options.Logger.WarnContext(ctx, "a consumer starts again", "group", m.group, "error", err)
		}
	}
	m.topic.lag.DeleteLabelValues(m.topic.label, m.group)
}

// join stays in the group until the context ends, the connection fails or the topic is made anew.
func (m *member) join(ctx context.Context) error {
	ctx, leave := context.WithCancel(ctx)
	life, cut := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		clock.Sleep(life, leaveTimeout)
		cut()
	})
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cut()
	defer leave()

	group, err := sarama.NewConsumerGroup(m.topic.options.Brokers, m.groupID(), m.config(life))
	if err != nil {
		return err
	}
	defer func() {
		leave()
		_ = group.Close() // A member that can't say goodbye is dropped after sessionTimeout.
	}()
	helpers.Go(func() { m.watch(ctx, leave) })
	helpers.Go(func() {
		for err := range group.Errors() {
			m.topic.options.Logger.WarnContext(ctx, "a consumer had an error", "group", m.group, "error", err)
			// sarama would read on from its offset, though the broker may come back without its data.
			_, ofPartition := errors.AsType[*sarama.ConsumerError](err)
			if _, answered := errors.AsType[sarama.KError](err); ofPartition && !answered {
				leave()
			}
		}
	})
	for ok := true; ok; ok = clock.Sleep(ctx, retryPause) {
		session := &sessionHandler{member: m}
		if err := group.Consume(ctx, []string{m.topic.name}, session); err != nil {
			return err
		}
		if session.gaveUp.Load() {
			clock.Sleep(ctx, rejoinPause)
		}
	}
	return nil
}

func (m *member) config(life context.Context) *sarama.Config {
	config := m.topic.config(life)
	config.ChannelBufferSize = m.readAhead
	// The answer to a join waits for the other members.
	config.Net.ReadTimeout = rebalanceTimeout + requestTimeout
	group := &config.Consumer.Group
	group.Session.Timeout, group.Heartbeat.Interval = sessionTimeout, heartbeatInterval
	group.Rebalance.Timeout, group.Rebalance.Retry.Backoff = rebalanceTimeout, maxFetchWait
	return config
}

// epochNow returns the topic's id, which changes when the topic is deleted and made again.
func (t *topic) epochNow(ctx context.Context) (string, error) {
	described, err := t.describe(ctx, t.name)
	if err != nil {
		return "", err
	}
	if described[0].Uuid == (sarama.Uuid{}) {
		return "", errors.New("the broker gives topics no id: Kafka 3.0 or later is needed")
	}
	return described[0].Uuid.String(), nil
}

// sessionHandler serves the time between two rebalances. When one of its readers returns, sarama ends them all.
type sessionHandler struct {
	member *member
	epoch  string
	gaveUp atomic.Bool
}

func (h *sessionHandler) Setup(session sarama.ConsumerGroupSession) (err error) {
	if h.epoch, err = h.member.topic.epochNow(session.Context()); err == nil {
		h.member.epoch.Store(&h.epoch)
	}
	return err
}

func (h *sessionHandler) Cleanup(sarama.ConsumerGroupSession) error {
	h.member.epoch.Store(nil)
	return nil
}

func (h *sessionHandler) ConsumeClaim(session sarama.ConsumerGroupSession, partition sarama.ConsumerGroupClaim) error {
	ctx := session.Context()
	err := h.member.serve(ctx, claim{ConsumerGroupClaim: partition, session: session, epoch: h.epoch})
	if ctx.Err() == nil && !h.gaveUp.Swap(true) && err != nil {
		h.member.topic.options.Logger.WarnContext(ctx, "a reader failed, and starts again from its last commit",
			"group", h.member.group, "partition", partition.Partition(), "error", err)
	}
	return nil
}

func (m *member) serve(ctx context.Context, c claim) error {
	if err := m.checkStart(ctx, c); err != nil {
		return err
	}
	if c.InitialOffset() == sarama.OffsetOldest {
		// Marks only move forward, and the group's offset may be beyond what the partition holds.
		c.session.ResetOffset(c.Topic(), c.Partition(), 0, "")
	}
	return m.read(ctx, c)
}
