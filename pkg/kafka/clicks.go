package kafka

import (
	"context"

	"github.com/IBM/sarama"

	"ginnel/pkg/click"
)

// batchesAhead bounds the batches that wait for each partition's reader.
const batchesAhead = 4

// Clicks is a click.Log with a stream for each partition.
type Clicks struct{ topic *topic }

// Send implements click.Sink. Batches are keyed by their source. Each waits for the one before it: had a later
// one arrived alone, the earlier would be taken for a repeat when it was sent again.
func (c *Clicks) Send(ctx context.Context, batches ...click.Batch) error {
	for _, batch := range batches {
		message := &sarama.ProducerMessage{
			Topic: c.topic.name,
			Key:   sarama.StringEncoder(batch.Source.String()),
			Value: sarama.ByteEncoder(click.AppendBatch(nil, batch)),
		}
		if err := c.topic.producer.send(ctx, "send_clicks", message); err != nil {
			return err
		}
	}
	return nil
}

// Consume implements click.Log, as a member of the group PREFIX.analytics.
func (c *Clicks) Consume(ctx context.Context, read func(context.Context, click.Stream) error) error {
	m := member{topic: c.topic, group: "analytics", readAhead: batchesAhead}
	m.read = func(ctx context.Context, partition claim) error {
		return read(ctx, &stream{topic: c.topic, claim: partition})
	}
	m.run(ctx)
	return nil
}

type stream struct {
	topic *topic
	claim claim
}

func (s *stream) ID() click.StreamID {
	return click.StreamID{Region: s.topic.options.Region, Epoch: s.claim.epoch, Partition: s.claim.Partition()}
}

func (s *stream) Next(ctx context.Context) (click.Entry, error) {
	for {
		message, err := s.claim.next(ctx)
		if err != nil {
			return click.Entry{}, err
		}
		batch, err := click.DecodeBatch(message.Value)
		if err == nil {
			return click.Entry{Offset: click.Offset(message.Offset), Batch: batch}, nil
		}
		s.topic.skip(message, err)
	}
}

func (s *stream) Commit(_ context.Context, offset click.Offset) error {
	s.claim.commit(int64(offset))
	return nil
}
