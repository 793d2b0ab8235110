package kafka

import (
	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

// Mechanism is a way of signing in to Kafka.
type Mechanism string

// The mechanisms.
const (
	Plain       Mechanism = "plain"
	SCRAMSHA256 Mechanism = "scram-sha-256"
	SCRAMSHA512 Mechanism = "scram-sha-512"
)

func (o Options) configureSASL(config *sarama.Config) {
	sasl := &config.Net.SASL
	sasl.Enable, sasl.User, sasl.Password = o.SASL != "", o.Username, o.Password
	switch o.SASL {
	case Plain:
		sasl.Mechanism = sarama.SASLTypePlaintext
	case SCRAMSHA256:
		sasl.Mechanism = sarama.SASLTypeSCRAMSHA256
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case SCRAMSHA512:
		sasl.Mechanism = sarama.SASLTypeSCRAMSHA512
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	}
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin uses the name and password as they are. Kafka doesn't normalise them, and the library's errors from
// doing so would quote the password.
func (c *scramClient) Begin(username, password, authzID string) error {
	client, err := c.hash.NewClientUnprepped(username, password, authzID)
	if err != nil {
		return err
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
