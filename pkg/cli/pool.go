package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

func (p *program) pool() *cobra.Command {
	show := p.showingPool(&cobra.Command{Use: "pool", Short: "Show the region's key pool (admin)"}, (*client.Client).Pool)
	show.AddCommand(p.showingPool(&cobra.Command{
		Use:   "resume",
		Short: "Clear a collision stop",
		Long:  "Clear a collision stop. If the pool was stopped, its keys are thrown away and it is filled afresh.",
	}, (*client.Client).ResumePool))
	return show
}

func (p *program) showingPool(command *cobra.Command, fetch func(*client.Client, context.Context) (api.Pool, error)) *cobra.Command {
	command.Args = cobra.NoArgs
	asJSON := jsonFlag(command)
	return p.remote(command, func(ctx context.Context, c *client.Client, _ []string) error {
		pool, err := fetch(c, ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(p.Out, pool)
		}
		if err := printTable(p.Out, []string{"TIER", "DEPTH", "LOW MARK", "TARGET"}, tierRow("store", pool.Store), tierRow("hot", pool.Hot)); err != nil {
			return err
		}
		return p.println("Sources stopped for collisions:", cmp.Or(joined(pool.Stopped), "none"))
	})
}

func tierRow(name string, tier api.PoolTier) []string {
	depth := "unreachable"
	if tier.Depth != nil {
		depth = strconv.FormatInt(*tier.Depth, 10)
	}
	return []string{name, depth, strconv.FormatInt(tier.LowMark, 10), strconv.FormatInt(tier.Target, 10)}
}
