package kafka

import (
	"context"
	"net"
	"time"

	"github.com/IBM/sarama"
)

const (
	// requestTimeout bounds a dial, and a request to a broker that has stopped answering.
	requestTimeout = 5 * time.Second
	// retryPause and retries are sarama's own. They cover a stale connection or a leader that has just moved.
	retryPause = 50 * time.Millisecond
	retries    = 3
	// maxMessageBytes is just under a broker's default limit.
	maxMessageBytes = 1_000_000
	// maxFetchWait also bounds how long a heartbeat or a commit waits behind a fetch on the same connection.
	maxFetchWait = 250 * time.Millisecond
	// maxFetchBytes bounds one broker's answer to a consumer.
	maxFetchBytes = 8 << 20
)

// config returns settings whose connections all close when the context ends. Few of sarama's calls take a
// context, and this is what gets them back from a frozen broker. sarama's log is silent unless one is set.
func (k *Kafka) config(life context.Context) *sarama.Config {
	config := sarama.NewConfig()
	config.ClientID = "ginnel"
	config.Version = sarama.V3_0_0_0

	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, boundDialer{life}
	config.Net.ReadTimeout, config.Net.WriteTimeout = requestTimeout, requestTimeout
	config.Net.TLS.Enable, config.Net.TLS.Config = k.options.TLS != nil, k.options.TLS
	k.options.configureSASL(config)

	// With full metadata, making a client would need a broker.
	config.Metadata.Full = false
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.RefreshFrequency = time.Minute
	config.Metadata.Retry.Max, config.Metadata.Retry.Backoff = retries, retryPause
	config.Admin.Retry.Max, config.Admin.Retry.Backoff = retries, retryPause

	config.Consumer.Return.Errors = true
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.MaxWaitTime, config.Consumer.Retry.Backoff = maxFetchWait, maxFetchWait
	config.Consumer.Fetch.MaxBytes = maxFetchBytes
	return config
}

// withClient calls use with a client of its own, whose calls fail once the context has ended.
func (k *Kafka) withClient(ctx context.Context, use func(sarama.Client) error) error {
	life, cut := context.WithCancel(ctx)
	defer cut()
	client, err := sarama.NewClient(k.options.Brokers, k.config(life))
	if err != nil {
		return err
	}
	err = use(client)
	cut()
	_ = client.Close() // Its connections are closed already.
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// readFrom calls read with one partition from an offset on, outside any group.
func (t *topic) readFrom(client sarama.Client, partition int32, offset int64, read func(sarama.PartitionConsumer) error) error {
	consumer, err := sarama.NewConsumerFromClient(client)
	if err != nil {
		return err
	}
	defer consumer.Close()
	reader, err := consumer.ConsumePartition(t.name, partition, offset)
	if err != nil {
		return explain(err)
	}
	// Close waits for the fetch in progress, which ends when the client's connections are cut.
	defer func() { go reader.Close() }()
	return read(reader)
}

type boundDialer struct{ life context.Context }

func (d boundDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: requestTimeout}).DialContext(d.life, network, address)
	if err != nil {
		return nil, err
	}
	return boundConn{Conn: conn, release: context.AfterFunc(d.life, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	release func() bool
}

func (c boundConn) Close() error {
	c.release()
	return c.Conn.Close()
}
