package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ginnel/pkg/config"
)

var update = flag.Bool("update", false, "rewrite the table in docs/reference/commands.md")

func TestTheManualListsEveryCommand(t *testing.T) {
	const (
		path   = "../../docs/reference/commands.md"
		marker = "<!-- The rest is written by: go test ./pkg/cli -update -->\n"
	)
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), marker)
	var want strings.Builder
	want.WriteString(introduction + marker + "\n| Command | Does | Flags |\n|---|---|---|\n")
	describeCommands(&want, (&program{}).root())
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want.String() {
		t.Error("docs/reference/commands.md is out of date: run go test ./pkg/cli -update")
	}
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	settings, clientSettings := &pflag.FlagSet{}, &pflag.FlagSet{}
	config.AddFlags(settings)
	config.AddClientFlags(clientSettings)
	settings.AddFlagSet(clientSettings)
	for _, command := range parent.Commands() {
		var flags []string
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if setting := settings.Lookup(f.Name); setting == nil || setting.Usage != f.Usage {
				flags = append(flags, "`--"+f.Name+"`")
			}
		})
		if command.HasFlags() || !command.HasSubCommands() {
			use := strings.ReplaceAll(parent.CommandPath()+" "+command.Use, "|", `\|`)
			fmt.Fprintf(page, "| `%s` | %s | %s |\n", use, command.Short, strings.Join(flags, " "))
		}
		describeCommands(page, command)
	}
}
