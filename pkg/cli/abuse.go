package cli

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/review"
)

func (p *program) takeDownAccount() *cobra.Command {
	command := &cobra.Command{Use: "takedown ID", Short: "Block all of an account's links and stop it writing, or lift that", Args: cobra.ExactArgs(1)}
	reason := command.Flags().String("reason", "", "why; the account's owner sees it")
	lift := command.Flags().Bool("lift", false, "lift the block; links that were taken down one by one stay so")
	allowEmpty(command, "reason")
	command.MarkFlagsMutuallyExclusive("reason", "lift")
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID[link.Owner]("the account's ID", args[0])
		if err != nil {
			return err
		}
		if *lift {
			return p.repeatStep(ctx, c, api.Selection{}, "reinstated", func(ctx context.Context, c *client.Client, at api.Selection) (api.BulkResult, error) {
				return c.ReinstateAccount(ctx, id, at.Cursor)
			})
		}
		return p.repeatStep(ctx, c, api.Selection{}, "taken down", func(ctx context.Context, c *client.Client, at api.Selection) (api.BulkResult, error) {
			return c.TakeDownAccount(ctx, id, api.AccountTakedown{Reason: *reason, Cursor: at.Cursor})
		})
	})
}

func (p *program) reports() *cobra.Command {
	takeDown := &cobra.Command{Use: "takedown ID", Short: "Take the reported link down, and close the report (admin)"}
	reason := takeDown.Flags().String("reason", "", "why; the link's owner sees it (default: the reason it is down for, or the report's category)")
	allowEmpty(takeDown, "reason")
	dismiss := &cobra.Command{Use: "dismiss ID", Short: "Close a report, and leave its link as it is (admin)"}
	return parent("reports", "Report a link, and work through the review queue",
		p.fileReport(), p.listReports(), p.resolveReport(takeDown, review.TakenDown, reason), p.resolveReport(dismiss, review.Dismissed, new("")))
}

func (p *program) fileReport() *cobra.Command {
	command := &cobra.Command{Use: "file SHORT-URL", Short: "Report a link as harmful", Args: cobra.ExactArgs(1)}
	var report api.FileReport
	command.Flags().StringVar(&report.Category, "category", "", joined(review.Categories()))
	command.Flags().StringVar(&report.Details, "details", "", "what is wrong")
	command.Flags().StringVar(&report.Contact, "contact", "", "how an admin can reach you")
	allowEmpty(command, "category", "details", "contact")
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		report.URL = args[0]
		return c.FileReport(ctx, report)
	})
}

func reportHeader() []string {
	return []string{"ID", "STATUS", "CATEGORY", "SHORT URL", "URL", "DETAILS"}
}

func reportRow(r api.Report) []string {
	leadsTo := string(r.URL)
	if r.DestinationChanged {
		leadsTo = "(changed since the report) " + leadsTo
	}
	return []string{r.ID.String(), string(r.Status), string(r.Category), r.ShortURL, leadsTo, r.Details}
}

func (p *program) listReports() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List reports, newest first (admin)", Args: cobra.NoArgs}
	status := command.Flags().String("status", "", "open, dismissed, taken_down or all (default: open)")
	asJSON := jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, _ []string) error {
		for cursor, header := api.Cursor(""), reportHeader(); ; header = nil {
			page, err := c.Reports(ctx, *status, cursor)
			if err == nil {
				err = printList(p.Out, *asJSON, page.Reports, header, reportRow)
			}
			if cursor = page.NextCursor; err != nil || cursor == "" {
				return err
			}
		}
	})
}

func (p *program) resolveReport(command *cobra.Command, status review.Status, reason *string) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	asJSON := jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID[journal.Entry]("the report's ID", args[0])
		if err != nil {
			return err
		}
		report, err := c.Resolve(ctx, id, api.Verdict{Status: status, Reason: *reason})
		if err != nil {
			return err
		}
		return printList(p.Out, *asJSON, []api.Report{report}, reportHeader(), reportRow)
	})
}

func (p *program) audit() *cobra.Command {
	command := &cobra.Command{Use: "audit [KEY|SHORT-URL]", Short: "Show who changed a link or, for an admin, anything", Args: cobra.MaximumNArgs(1)}
	limit := command.Flags().Uint("limit", 100, "most changes to show; 0 shows all")
	domain, asJSON := domainFlag(command), jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) (err error) {
		var about client.Name
		if len(args) > 0 {
			if about, err = linkName(ctx, c, args[0], *domain); err != nil {
				return err
			}
		}
		left := int(min(cmp.Or(*limit, math.MaxInt), math.MaxInt))
		for cursor, header := api.Cursor(""), []string{"TIME", "WHO", "ACTION", "WHAT", "DETAILS"}; ; header = nil {
			page, err := c.Audit(ctx, about, min(left, api.MaxPageSize), cursor)
			if err == nil {
				err = printList(p.Out, *asJSON, page.Entries, header, auditRow)
			}
			if cursor, left = page.NextCursor, left-len(page.Entries); err != nil || cursor == "" || left == 0 {
				return err
			}
		}
	})
}

func auditRow(r audit.Record) []string {
	what := r.ShortURL
	if what == "" && !r.Account.IsZero() {
		what = r.Account.String()
	}
	return []string{timeOr(&r.At, ""), r.Actor.Name, string(r.Action), what, strings.TrimSpace(joined(r.Fields) + " " + r.Note)}
}
