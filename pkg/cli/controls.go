package cli

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
)

func controlFlagNames() []string {
	return []string{"not-before", "max-clicks", "password", "password-file", "redirect-status", "forward-query", "expired-url"}
}

// controlFlags adds a flag for each control, and returns a function that reads them. An empty value or 0 clears one.
func controlFlags(command *cobra.Command) func() (api.Controls, error) {
	flags := command.Flags()
	notBefore := flags.String("not-before", "", "when the link starts to work, such as 2030-01-01T09:00:00Z; empty is at once")
	maxClicks := flags.Int64("max-clicks", 0, "how many times it can be opened; 0 is no limit")
	password := flags.String("password", "", "what a visitor must type; empty is none")
	passwordFile := flags.String("password-file", "", "file that holds the password, which keeps it out of the shell's history")
	status := flags.Int("redirect-status", 0, "301, 302, 307 or 308")
	forwardQuery := flags.Bool("forward-query", false, "append the visitor's query to the destination")
	expiredURL := flags.String("expired-url", "", "where it leads after it expires; empty is nowhere")
	command.MarkFlagsMutuallyExclusive("password", "password-file")
	allowEmpty(command, "not-before", "password", "expired-url")
	return func() (api.Controls, error) {
		controls := api.Controls{
			NotBefore: setOrClear(flags.Changed("not-before"), *notBefore), MaxClicks: setOrClear(flags.Changed("max-clicks"), *maxClicks),
			Password: setOrClear(flags.Changed("password"), *password), RedirectStatus: setOrClear(flags.Changed("redirect-status"), *status),
			ForwardQuery: setIf(flags.Changed("forward-query"), *forwardQuery), ExpiredURL: setOrClear(flags.Changed("expired-url"), *expiredURL),
		}
		if flags.Changed("password-file") {
			text, err := os.ReadFile(*passwordFile)
			if err != nil {
				return controls, misusef("--password-file: %w", err)
			}
			controls.Password = api.Set(strings.TrimRight(string(text), "\r\n"))
		}
		return controls, nil
	}
}

func setOrClear[T comparable](given bool, value T) api.Optional[T] {
	return api.Optional[T]{Present: given, Null: given && value == *new(T), Value: value}
}

// controlFields leaves the value of an unused control empty.
func controlFields(l api.Link) [][]string {
	when := func(holds bool, text string) string {
		if holds {
			return text
		}
		return ""
	}
	limit := ""
	if l.MaxClicks != nil && l.RemainingClicks != nil {
		limit = fmt.Sprintf("%d, with %d left", *l.MaxClicks, *l.RemainingClicks)
	}
	return [][]string{
		{"not before", timeOr(l.NotBefore, "")},
		{"max clicks", limit},
		{"password", when(l.Protected, "set")},
		{"redirect status", when(l.RedirectStatus != http.StatusFound, strconv.Itoa(l.RedirectStatus))},
		{"forward query", when(l.ForwardQuery, "yes")},
		{"expired url", string(l.ExpiredURL)},
	}
}
