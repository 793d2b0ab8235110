package delivery

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	json "github.com/go-json-experiment/json/v1"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"ginnel/pkg/domain/job"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/webhook"
	"ginnel/services/expiration/jobs"
)

const (
	deliveryTimeout = 15 * time.Second
	// maxParallel bounds the requests in flight to one webhook.
	maxParallel = 8
	// maxAnswerBytes bounds the headers of an answer, and what is read of its body to keep the connection.
	maxAnswerBytes = 32 << 10
)

// Do implements jobs.Kind. The events of one link are first tried in their order.
func (s *Sender) Do(ctx context.Context, queue job.QueueName, due []job.Job) []error {
	hook, err := s.webhookOf(ctx, queue)
	if hook == nil {
		return jobs.Each(due, err)
	}
	byLink := map[link.ID][]int{}
	for i, job := range due {
		byLink[job.Subject] = append(byLink[job.Subject], i)
	}
	failures := make([]error, len(due))
	var deliveries errgroup.Group
	deliveries.SetLimit(maxParallel)
	for first, job := range due {
		if places := byLink[job.Subject]; places[0] == first {
			deliveries.Go(func() error {
				for _, i := range places {
					failures[i] = s.deliver(ctx, hook, due[i].Payload)
				}
				return nil
			})
		}
	}
	_ = deliveries.Wait()
	hook.Latest = webhook.Delivery{At: link.Instant(s.options.Clock.Now())}
	if failure := failures[len(due)-1]; failure != nil {
		hook.Latest.Failure = failure.Error()
	}
	_ = s.options.Webhooks.SetLatest(ctx, *hook) // It is only shown to the owner.
	return failures
}

// deliver returns an error that is fit for the webhook's owner, and never has its address, which may hold a token.
func (s *Sender) deliver(ctx context.Context, hook *webhook.Webhook, payload []byte) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	var m message
	if json.Unmarshal(payload, &m) != nil || m.ID == "" || len(m.Body) == 0 {
		return jobs.ErrUnreadable
	}
	request, err := s.sign(ctx, hook, m)
	if err != nil {
		return fmt.Errorf("the request can't be made, so %w", jobs.ErrFinal)
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return explain(ctx, err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes)
	switch status := response.StatusCode; {
	case status == http.StatusGone:
		return fmt.Errorf("it answered 410, so %w", jobs.ErrFinal)
	case status < http.StatusOK || status >= http.StatusMultipleChoices:
		return fmt.Errorf("it answered %d", status)
	default:
		return nil
	}
}

func (s *Sender) sign(ctx context.Context, hook *webhook.Webhook, m message) (*http.Request, error) {
	signer, err := standardwebhooks.NewWebhook(string(hook.Secret))
	if err != nil {
		return nil, err
	}
	now := s.options.Clock.Now()
	signature, err := signer.Sign(m.ID, now, m.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(hook.URL), bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Ginnel-Webhooks")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// explain keeps the names and addresses of our own network out of what the owner sees.
func explain(ctx context.Context, err error) error {
	_, isLookup := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, webhook.ErrNotPublic):
		return webhook.ErrNotPublic
	case ctx.Err() != nil:
		return fmt.Errorf("it gave no answer in %s", deliveryTimeout)
	case isLookup:
		return errors.New("its host can't be found")
	case isCertificate:
		return errors.New("its TLS certificate is not trusted")
	default:
		return errors.New("the connection failed")
	}
}
