package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ginnel/pkg/app"
	"ginnel/pkg/config"
	"ginnel/pkg/platform/datadir"
)

func (p *program) backup() *cobra.Command {
	command := &cobra.Command{Use: "backup FILE", Short: "Copy the embedded data to a file, or to standard output for -, while the server runs", Args: cobra.ExactArgs(1)}
	return p.configured(command, []string{"data-dir"}, func(ctx context.Context, settings *config.Config, args []string) error {
		if args[0] == "-" {
			return app.BackupTo(ctx, settings, p.Out)
		}
		if err := app.Backup(ctx, settings, args[0]); err != nil {
			return err
		}
		return p.println("Backed up to", args[0])
	})
}

func (p *program) restore() *cobra.Command {
	command := &cobra.Command{Use: "restore FILE", Short: "Put a backup, from standard input for -, into a data folder, while no server runs", Args: cobra.ExactArgs(1)}
	replace := command.Flags().Bool("replace", false, "move any data in the folder aside, and carry over its revocations, takedowns and spent clicks")
	return p.configured(command, []string{"data-dir"}, func(ctx context.Context, settings *config.Config, args []string) error {
		var restored app.Restored
		var err error
		if args[0] == "-" {
			restored, err = app.RestoreFrom(ctx, settings, p.In, *replace)
		} else {
			restored, err = app.Restore(ctx, settings, args[0], *replace)
		}
		if err != nil {
			return err
		}
		p.describe(restored)
		if datadir.IsRoots(settings.DataDir) {
			fmt.Fprintln(p.Err, "The data belongs to root, as nothing here shows another user. If the server runs as one, give it the folder with chown -R.")
		}
		return p.println("Restored to", settings.DataDir)
	})
}

func (p *program) describe(restored app.Restored) {
	if restored.KeptIn != "" {
		fmt.Fprintln(p.Err, "The earlier data is kept in", restored.KeptIn)
		fmt.Fprintf(p.Err, "Carried over from it: revoked keys %d, takedowns made or lifted %d, links with spent clicks %d, deleted webhooks %d\n",
			restored.RevokedKeys, restored.Takedowns, restored.SpentLinks, restored.DeletedWebhooks)
	}
	if restored.RevokedKeys > 0 {
		fmt.Fprintln(p.Err, "Keys made since the backup are gone. If that leaves you none, run `ginnel keys recover`.")
	}
	if restored.Unread != nil {
		fmt.Fprintf(p.Err, "Warning: the earlier data could not be read in full, so keys revoked, links taken down and "+
			"one-time links spent since the backup may work again:\n%v\n", restored.Unread)
	}
}
