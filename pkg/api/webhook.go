package api

import (
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/webhook"
)

// CreateWebhook is the body of POST /webhooks.
type CreateWebhook struct {
	URL string `json:"url"`
	// Events are all when empty.
	Events []link.EventType `json:"events,omitzero"`
	// AllAccounts, for an admin, follows every account's links.
	AllAccounts bool `json:"all_accounts,omitzero"`
}

// Webhook describes a webhook without its secret.
type Webhook struct {
	ID          webhook.ID       `json:"id"`
	URL         destination.URL  `json:"url"`
	Events      []link.EventType `json:"events"`
	AllAccounts bool             `json:"all_accounts"`
	CreatedAt   time.Time        `json:"created_at"`
	// LastTriedAt is zero before the first delivery. LastFailure is empty unless that try failed.
	LastTriedAt time.Time `json:"last_tried_at,omitzero"`
	LastFailure string    `json:"last_failure,omitzero"`
}

// CreatedWebhook is a new webhook, whose secret is shown only here.
type CreatedWebhook struct {
	Webhook
	Secret webhook.Secret `json:"secret"`
}

// WebhookList is the answer to GET /webhooks.
type WebhookList struct {
	Webhooks []Webhook `json:"webhooks"`
}

// WebhookEvent is the body of a delivery.
type WebhookEvent struct {
	Type      link.EventType `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      Link           `json:"data"`
}
