package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/platform/clock"
)

const (
	// smokePatience allows for caches, and for a Service whose endpoints are still changing.
	smokePatience = 15 * time.Second
	smokePause    = 200 * time.Millisecond
)

func (p *program) smoke() *cobra.Command {
	command := &cobra.Command{Use: "smoke", Short: "Make, follow and delete a link, to show that an install works", Args: cobra.NoArgs}
	via := command.Flags().String("via", "", "base URL of a redirect process to ask, in place of the link's public address")
	return p.remote(command, func(ctx context.Context, c *client.Client, _ []string) error {
		l, err := c.Create(ctx, api.CreateLink{URL: "https://example.com/" + rand.Text(), Title: "Smoke test", Lifetime: api.Lifetime{TTL: new("1h")}}, "")
		if err != nil {
			return fmt.Errorf("making a link: %w", err)
		}
		followErr := awaitAnswer(ctx, l.ShortURL, *via, http.StatusFound, string(l.URL))
		if err := errors.Join(followErr, c.Delete(ctx, client.NameOf(l))); err != nil {
			return err
		}
		if err := awaitAnswer(ctx, l.ShortURL, *via, http.StatusGone, ""); err != nil {
			return err
		}
		return p.println("Made, followed and deleted", l.ShortURL)
	})
}

// awaitAnswer never fetches the destination.
func awaitAnswer(ctx context.Context, shortURL, via string, status int, location string) error {
	ctx, cancel := context.WithTimeout(ctx, smokePatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, shortURL, nil)
	if err != nil {
		return err
	}
	if via != "" {
		process, err := url.Parse(via)
		if err != nil || process.Host == "" {
			return misusef("--via must be a URL, such as http://127.0.0.1:8080")
		}
		request.URL.Scheme, request.URL.Host = process.Scheme, process.Host
	}
	var failure error
	for ok := true; ok; ok = clock.Sleep(ctx, smokePause) {
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		response.Body.Close()
		if response.StatusCode == status && response.Header.Get("Location") == location {
			return nil
		}
		failure = fmt.Errorf("it answered %d, and should answer %d %s", response.StatusCode, status, location)
	}
	return fmt.Errorf("following %s: %w", shortURL, failure)
}
