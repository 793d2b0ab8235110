package cli

import (
	"cmp"
	"context"
	"fmt"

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
		request := api.CreateWebhook{URL: args[0], AllAccounts: *allAccounts}
		for _, event := range *events {
			request.Events = append(request.Events, link.EventType(event))
		}
		created, err := c.CreateWebhook(ctx, request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(p.Out, created)
		}
		fmt.Fprintln(p.Err, "Keep the secret now: it is not shown again.")
		return printTable(p.Out, []string{"id", created.ID.String()}, []string{"secret", string(created.Secret)})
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
	command := &cobra.Command{Use: "delete ID", Short: "Delete a webhook", Args: cobra.ExactArgs(1)}
	account := command.Flags().String("account", "", "ID of another account (admin)")
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID[webhook.Webhook]("the webhook's ID", args[0])
		if err != nil {
			return err
		}
		return c.DeleteWebhook(ctx, *account, id)
	})
}
