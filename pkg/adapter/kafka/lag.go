package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"ginnel/pkg/platform/clock"
)

// watchInterval is how often a member measures its group's lag and checks the topic's id.
const watchInterval = 2 * time.Second

// watch runs on connections of its own, so the lag goes on rising however stuck the readers are. It calls
// leave if the topic is made anew, since sarama would read on under the old epoch.
func (m *member) watch(ctx context.Context, leave func()) {
	_ = m.topic.withClient(ctx, func(client sarama.Client) error { // Options that fail here failed the join first.
		for clock.Sleep(ctx, watchInterval) {
			start := time.Now()
			lag, err := m.measureLag(client)
			if ctx.Err() != nil {
				break
			}
			m.topic.probe.Observe("lag", start, err)
			if err == nil {
				m.topic.lag.WithLabelValues(m.topic.label, m.group).Set(float64(lag))
			}
			if m.topicChanged(client) {
				leave()
			}
		}
		return nil
	})
}

func (m *member) measureLag(client sarama.Client) (lag int64, err error) {
	spans, err := m.topic.spans(client)
	if err != nil {
		return 0, err
	}
	partitions := make([]int32, len(spans))
	for i, span := range spans {
		partitions[i] = span.partition
	}
	committed, err := m.committed(client, partitions...)
	if err != nil {
		return 0, err
	}
	for _, span := range spans {
		next := span.first
		if block := committed.GetBlock(m.topic.name, span.partition); block != nil {
			next = max(next, block.Offset)
		}
		lag += max(0, span.end-next)
	}
	return lag, nil
}

func (m *member) committed(client sarama.Client, partitions ...int32) (*sarama.OffsetFetchResponse, error) {
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err != nil {
		return nil, err
	}
	return admin.ListConsumerGroupOffsets(m.groupID(), map[string][]int32{m.topic.name: partitions})
}

func (m *member) topicChanged(client sarama.Client) bool {
	epoch, broker := m.epoch.Load(), client.LeastLoadedBroker()
	if epoch == nil || broker == nil {
		return false
	}
	topics, err := lookUp(broker, client.Config().Version, []string{m.topic.name})
	return errors.Is(err, sarama.ErrUnknownTopicOrPartition) || (err == nil && topics[0].Uuid.String() != *epoch)
}
