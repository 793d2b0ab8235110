package cassandra

import (
	"context"
	"slices"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/webhook"
)

const selectWebhooks = `SELECT account, id, url, events, secret, created_at, latest_at, latest_failure FROM webhooks`

func webhookFields(w *webhook.Webhook) []any {
	return []any{bytesColumn(w.Account[:]), bytesColumn(w.ID[:]), &w.URL, &w.Events, &w.Secret, &w.CreatedAt, &w.Latest.At, &w.Latest.Failure}
}

// isRemnant reports whether a row has only what SetLatest wrote after a delete.
func isRemnant(w webhook.Webhook) bool { return w.URL == "" }

type webhookStore struct{ local *datacenter }

// Webhooks returns the store of webhooks.
func (db *DB) Webhooks() webhook.Store { return webhookStore{db.local} }

func (s webhookStore) Put(ctx context.Context, w webhook.Webhook) error {
	return s.local.write(ctx, "change_webhook", cql(`INSERT INTO webhooks (account, id, url, events, secret, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
		w.Account, w.ID, w.URL, nilIfEmpty(w.Events), w.Secret, w.CreatedAt))
}

func (s webhookStore) SetLatest(ctx context.Context, w webhook.Webhook) error {
	return s.local.write(ctx, "change_webhook", cql(`UPDATE webhooks SET latest_at = ?, latest_failure = ? WHERE account = ? AND id = ?`,
		w.Latest.At, w.Latest.Failure, w.Account, w.ID))
}

func (s webhookStore) Delete(ctx context.Context, w webhook.Webhook) error {
	return s.local.write(ctx, "change_webhook", cql(`DELETE FROM webhooks WHERE account = ? AND id = ?`, w.Account, w.ID))
}

func (s webhookStore) Of(ctx context.Context, account link.AccountID) ([]webhook.Webhook, error) {
	hooks, err := selectAll(ctx, s.local, "webhooks", cql(selectWebhooks+` WHERE account = ?`, account), webhookFields)
	return slices.DeleteFunc(hooks, isRemnant), err
}

func (s webhookStore) Each(ctx context.Context, visit func(webhook.Webhook)) error {
	return each(selectEach(ctx, s.local, "all_webhooks", cql(selectWebhooks), webhookFields), func(hook webhook.Webhook) error {
		if !isRemnant(hook) {
			visit(hook)
		}
		return nil
	})
}
