package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/webhook"
)

func (p *program) webhooks() *cobra.Command {
	return parent("webhooks", "Have link events sent to an address", p.createWebhook(), p.listWebhooks(), p.deleteWebhook())
}

func (p *program) createWebhook() *cobra.Command {
	command := &cobra.Command{Use: "create URL", Short: "Make a webhook, and show its signing secret", Args: cobra.ExactArgs(1)}
	events := command.Flags().StringSlice("events", nil, "any of "+joined(link.EventTypes())+" (default: all)")
	allAccounts := command.Flags().Bool("all-accounts", false, "follow every account's links (admin)")
	asJSON := jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		request := api.CreateWebhook{URL: args[0], Events: link.FromTexts[link.EventType](*events), AllAccounts: *allAccounts}
		created, err := c.CreateWebhook(ctx, request)
		if err != nil {
			return err
		}
		return printSecret(p, *asJSON, created, "Keep the secret now: it is not shown again.",
			[]string{"id", created.ID.String()}, []string{"secret", string(created.Secret)})
	})
}

func (p *program) listWebhooks() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List webhooks, with how the last try of each ended", Args: cobra.NoArgs}
	account, asJSON := command.Flags().String("account", "", "ID of another account (admin)"), jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, _ []string) error {
		hooks, err := c.ListWebhooks(ctx, *account)
		if err != nil {
			return err
		}
		return printList(p.Out, *asJSON, hooks, []string{"ID", "URL", "EVENTS", "LAST TRIED", "FAILURE"}, func(hook api.Webhook) []string {
			events := cmp.Or(joined(hook.Events), "all")
			if hook.AllAccounts {
				events += ", of every account"
			}
			return []string{hook.ID.String(), string(hook.URL), events, timeOr(&hook.LastTriedAt, "never"), hook.LastFailure}
		})
	})
}

func (p *program) deleteWebhook() *cobra.Command {
	command := &cobra.Command{Use: "delete ID", Short: "Delete a webhook"}
	account := command.Flags().String("account", "", "ID of another account (admin)")
	return onID(p, command, "the webhook's ID", func(ctx context.Context, c *client.Client, id webhook.ID) error {
		return c.DeleteWebhook(ctx, *account, id)
	})
}
