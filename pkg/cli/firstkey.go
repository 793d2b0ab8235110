package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ginnel/pkg/app"
	"ginnel/pkg/config"
)

func (p *program) firstKey() *cobra.Command {
	command := &cobra.Command{
		Use:   "first",
		Short: "Print the file admin-key in the data folder, where there is no shell to read it with",
		Args:  cobra.NoArgs,
	}
	return p.configured(command, []string{"data-dir"}, func(_ context.Context, settings *config.Config, _ []string) error {
		token, err := app.ReadFirstKey(settings)
		if err != nil {
			return err
		}
		return p.println(string(token))
	})
}
