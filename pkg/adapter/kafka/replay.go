package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"ginnel/pkg/domain/link"
)

// replayStall bounds the wait for a message that the broker has said is there.
const replayStall = 30 * time.Second

// Replay says what ReplayEvents found. Its times are those of publishing.
type Replay struct {
	// Events were visited. Skipped messages couldn't be decoded.
	Events, Skipped int
	// Truncated says that retention has deleted events. All those from CompleteFrom on are still there.
	Truncated    bool
	CompleteFrom time.Time
}

// ReplayEvents visits every link event that Kafka holds at the call, each key's in order, until visit fails.
// It joins no group and commits nothing.
func (k *Kafka) ReplayEvents(ctx context.Context, visit func(link.Event) error) (Replay, error) {
	r := replayer{topic: k.events.topic, visit: visit, began: time.Now().UTC()}
	if _, err := k.describe(ctx, r.topic.name); err != nil {
		return Replay{}, err
	}
	var spans []span
	err := k.withClient(ctx, func(client sarama.Client) (err error) {
		spans, err = r.topic.spans(client)
		return explain(err)
	})
	if err != nil {
		return Replay{}, err
	}
	for _, span := range spans {
		if err := r.readPartition(ctx, span); err != nil {
			return r.found, fmt.Errorf("replaying partition %d of %s: %w", span.partition, r.topic.name, err)
		}
	}
	return r.found, nil
}

type replayer struct {
	topic *topic
	visit func(link.Event) error
	began time.Time
	found Replay
}

// readPartition has its own client, whose last fetch can be cut short and holds up no other partition.
func (r *replayer) readPartition(ctx context.Context, span span) error {
	if span.first == span.end {
		r.noteStart(span, r.began)
		return nil
	}
	return r.topic.withClient(ctx, func(client sarama.Client) error {
		return r.topic.readFrom(client, span.partition, span.first, func(partition sarama.PartitionConsumer) error {
			return r.readSpan(ctx, partition, span)
		})
	})
}

func (r *replayer) readSpan(ctx context.Context, partition sarama.PartitionConsumer, span span) error {
	for next := span.first; next < span.end; {
		select {
		case message, open := <-partition.Messages():
			if !open {
				return fmt.Errorf("offset %d was deleted during the replay", next)
			}
			if next == span.first {
				r.noteStart(span, message.Timestamp.UTC())
			}
			if err := r.take(message); err != nil {
				return err
			}
			next = message.Offset + 1
		case err, open := <-partition.Errors():
			if !open {
				return fmt.Errorf("offset %d was deleted during the replay", next)
			}
			return explain(err)
		case <-time.After(replayStall):
			return link.Errorf(link.ErrUnavailable, "offset %d didn't arrive within %s", next, replayStall)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (r *replayer) noteStart(span span, at time.Time) {
	if span.first > 0 && at.After(r.found.CompleteFrom) {
		r.found.Truncated, r.found.CompleteFrom = true, at
	}
}

func (r *replayer) take(message *sarama.ConsumerMessage) error {
	event, err := decodeEvent(message.Value)
	if err != nil {
		r.found.Skipped++
		r.topic.options.Logger.Warn("a replay can't read an event", "partition", message.Partition, "offset", message.Offset, "error", err)
		return nil
	}
	r.found.Events++
	return r.visit(event)
}
