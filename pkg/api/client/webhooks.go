package client

import (
	"context"
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/webhook"
)

// CreateWebhook makes a webhook.
func (c *Client) CreateWebhook(ctx context.Context, body api.CreateWebhook) (api.CreatedWebhook, error) {
	return send[api.CreatedWebhook](ctx, c, Request{Method: http.MethodPost, Path: "/webhooks"}, body)
}

// ListWebhooks returns an account's, or with an empty account the caller's.
func (c *Client) ListWebhooks(ctx context.Context, account string) ([]api.Webhook, error) {
	answer, err := call[api.WebhookList](ctx, c, Request{Method: http.MethodGet, Path: "/webhooks", Query: query("account", account)})
	return answer.Webhooks, err
}

// DeleteWebhook deletes a webhook.
func (c *Client) DeleteWebhook(ctx context.Context, account string, id webhook.ID) error {
	_, err := call[none](ctx, c, Request{Method: http.MethodDelete, Path: "/webhooks/" + id.String(), Query: query("account", account)})
	return err
}
