package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/webhook"
)

const webhookColumns = `account, id, url, events, secret, created_at, latest_at, latest_failure`

// webhooks is the webhook.Store.
type webhooks struct{ db *DB }

// Webhooks returns the store of webhooks.
func (db *DB) Webhooks() webhook.Store { return webhooks{db} }

func scanWebhook(row scanner) (w webhook.Webhook, err error) {
	err = row.Scan(fixedColumn(w.Account[:]), fixedColumn(w.ID[:]), &w.URL, listColumn[link.EventType]{&w.Events}, &w.Secret,
		timeColumn{&w.CreatedAt}, timeColumn{&w.Latest.At}, &w.Latest.Failure)
	return w, err
}

func (s webhooks) Put(ctx context.Context, w webhook.Webhook) error {
	return s.db.exec(ctx, "change_webhook", `INSERT OR REPLACE INTO webhooks (`+webhookColumns+`) VALUES (?, ?, ?, ?, ?, ?, NULL, '')`,
		w.Account[:], w.ID[:], string(w.URL), listText(w.Events), string(w.Secret), w.CreatedAt.UnixMilli())
}

func (s webhooks) SetLatest(ctx context.Context, w webhook.Webhook) error {
	return s.db.exec(ctx, "change_webhook", `UPDATE webhooks SET latest_at = ?, latest_failure = ? WHERE account = ? AND id = ?`,
		millis(w.Latest.At), w.Latest.Failure, w.Account[:], w.ID[:])
}

func (s webhooks) Delete(ctx context.Context, w webhook.Webhook) error {
	return s.db.exec(ctx, "change_webhook", `DELETE FROM webhooks WHERE account = ? AND id = ?`, w.Account[:], w.ID[:])
}

func (s webhooks) Of(ctx context.Context, account link.AccountID) ([]webhook.Webhook, error) {
	return selectAll(ctx, s.db.read, "webhooks", scanWebhook,
		`SELECT `+webhookColumns+` FROM webhooks WHERE account = ? ORDER BY id`, account[:])
}

func (s webhooks) Each(ctx context.Context, visit func(webhook.Webhook)) error {
	return s.db.survey(ctx, "all_webhooks", func(q queries) error {
		return q.each(func(row scanner) error {
			hook, err := scanWebhook(row)
			if err == nil {
				visit(hook)
			}
			return err
		}, `SELECT `+webhookColumns+` FROM webhooks`)
	})
}
