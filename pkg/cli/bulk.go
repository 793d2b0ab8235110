package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

// bulkStep does one bounded part of a bulk change.
type bulkStep func(context.Context, *client.Client, api.Selection) (api.BulkResult, error)

func (p *program) bulk() *cobra.Command {
	remove := &cobra.Command{Use: "delete", Short: "Delete an account's links, or those with a tag"}
	extend := &cobra.Command{Use: "extend", Short: "Lengthen the life of an account's links, or of those with a tag"}
	lifetime := lifetimeFlags(extend)
	revive := extend.Flags().Bool("revive", false, "also bring back links that have expired")
	extend.MarkFlagsOneRequired("ttl", "expires-at")
	return parent("bulk", "Delete or extend many links",
		p.bulkChange(remove, "deleted", func(ctx context.Context, c *client.Client, selection api.Selection) (api.BulkResult, error) {
			return c.BulkDelete(ctx, selection)
		}),
		p.bulkChange(extend, "extended", func(ctx context.Context, c *client.Client, selection api.Selection) (api.BulkResult, error) {
			return c.BulkExtend(ctx, api.BulkExtend{Selection: selection, Lifetime: lifetime(), Revive: *revive})
		}))
}

func (p *program) bulkChange(command *cobra.Command, done string, step bulkStep) *cobra.Command {
	var selection api.Selection
	command.Args = cobra.NoArgs
	command.Flags().StringVar(&selection.Account, "account", "", "ID of the account")
	command.Flags().StringVar(&selection.Tag, "tag", "", "the tag")
	command.Flags().StringVar(&selection.Status, "status", "", "only active or expired links (default: both)")
	command.Flags().StringVarP(&selection.Text, "search", "q", "", "only links with this in the key, URL or title")
	command.Flags().BoolVar(&selection.DryRun, "dry-run", false, "count the links, and change nothing")
	command.MarkFlagsOneRequired("account", "tag")

	return p.remote(command, func(ctx context.Context, c *client.Client, _ []string) error {
		return p.repeatStep(ctx, c, selection, done, step)
	})
}

// repeatStep goes on until the cursor ends, and prints the sum.
func (p *program) repeatStep(ctx context.Context, c *client.Client, selection api.Selection, done string, step bulkStep) error {
	var matched, changed, failed, expired int
	for more := true; more; more = selection.Cursor != "" {
		result, err := step(ctx, c, selection)
		if err != nil {
			return fmt.Errorf("stopped after %d links: %w", matched, err)
		}
		for _, failure := range result.Failures {
			fmt.Fprintf(p.Err, "%s/%s: %s\n", failure.Domain, failure.Key, failure.Error.Detail)
		}
		matched, changed, failed = matched+result.Matched, changed+result.Changed, failed+len(result.Failures)
		expired += result.Expired
		selection.Cursor = result.NextCursor
	}
	if expired > 0 {
		fmt.Fprintf(p.Err, "left expired: %d; --revive brings those back\n", expired)
	}
	if selection.DryRun {
		done = "would be " + done
	}
	if err := p.println(fmt.Sprintf("%d of %d links %s", changed, matched, done)); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d links could not be changed", failed)
}
