package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

// linesPerBatch keeps each request short enough to be quick in a cluster, and lets every link have a password.
const linesPerBatch = api.MaxBatchPasswords

func (p *program) shorten() *cobra.Command {
	command := &cobra.Command{
		Use:   "shorten URL",
		Short: "Make a short link and print it",
		Long: "Make a short link and print it.\n\n" +
			"With - in place of the URL, shorten each line of standard input, in order. A line that is refused\n" +
			"is reported by its number, and the others go on.",
		Example: "  ginnel shorten https://example.com/a/long/page\n  ginnel shorten example.com/sale --alias sale --ttl 30d\n  ginnel shorten - < urls.txt",
		Args:    cobra.ExactArgs(1),
	}
	var request api.CreateLink
	flags := command.Flags()
	alias := flags.String("alias", "", "the key to use in place of a generated one")
	flags.StringVar(&request.Domain, "domain", "", "domain, if not the default one")
	flags.StringVar(&request.Title, "title", "", "title")
	flags.StringArrayVar(&request.Tags, "tag", nil, "tag; may be repeated")
	flags.BoolVar(&request.Reuse, "reuse", false, "return this account's live link to the same URL, if it has one")
	_, controls := fieldFlags(command, true)
	lifetime, asJSON := lifetimeFlags(command), jsonFlag(command)
	allowEmpty(command, "title")

	return p.remote(command, func(ctx context.Context, c *client.Client, args []string) error {
		patch, err := controls()
		if err != nil {
			return err
		}
		if patch.Password.Null {
			// An unset variable in a script must not make an open link.
			return misusef("--password is empty; leave it out to make a link that anyone can open")
		}
		request.Controls, request.Lifetime = patch.Controls, lifetime()
		if flags.Changed("alias") {
			request.Alias = alias
		}
		show := func(l api.Link) error {
			if *asJSON {
				return printJSON(p.Out, l)
			}
			return p.println(l.ShortURL)
		}
		if args[0] == "-" {
			return p.shortenLines(ctx, c, request, show)
		}
		request.URL = args[0]
		created, err := c.Create(ctx, request, "")
		if err != nil {
			return err
		}
		return show(created)
	})
}

func (p *program) shortenLines(ctx context.Context, c *client.Client, template api.CreateLink, show func(api.Link) error) error {
	var (
		batch          []api.CreateLink
		numbers        []int
		total, refused int
	)
	refuse := func(number int, reason string) {
		refused++
		fmt.Fprintf(p.Err, "line %d: %s\n", number, reason)
	}
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		results, err := c.CreateBatch(ctx, batch, "")
		if err != nil {
			return fmt.Errorf("stopped at line %d: %w", numbers[0], err)
		}
		for i, result := range results[:min(len(results), len(batch))] {
			if result.Link == nil {
				refuse(numbers[i], fmt.Sprint(result.Error))
			} else if err := show(*result.Link); err != nil {
				return err
			}
		}
		batch, numbers = batch[:0], numbers[:0]
		return nil
	}

	// Windows tools write a byte-order mark, and often UTF-16.
	lines := bufio.NewScanner(transform.NewReader(p.In, unicode.BOMOverride(transform.Nop)))
	number := 1
	for ; lines.Scan(); number++ {
		if template.URL = strings.TrimSpace(lines.Text()); template.URL == "" {
			continue
		}
		if total++; !utf8.ValidString(template.URL) {
			refuse(number, "url: is not valid UTF-8")
			continue
		}
		if batch, numbers = append(batch, template), append(numbers, number); len(batch) == linesPerBatch {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	switch err := flush(); {
	case err != nil:
		return err
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("stopped at line %d: it is longer than %d bytes", number, bufio.MaxScanTokenSize)
	case lines.Err() != nil:
		return fmt.Errorf("stopped at line %d: %w", number, lines.Err())
	case total == 0:
		return errors.New("standard input has no URL")
	case refused > 0:
		return fmt.Errorf("%d of %d URLs were refused", refused, total)
	}
	return nil
}
