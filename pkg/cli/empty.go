package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const mayBeEmpty = "may be empty"

// allowEmpty marks flags whose empty value is meant: free text, or a field to clear.
func allowEmpty(command *cobra.Command, names ...string) {
	for _, name := range names {
		if err := command.Flags().SetAnnotation(name, mayBeEmpty, []string{}); err != nil {
			panic(err)
		}
	}
}

// checkNoneEmpty refuses any other flag that is given an empty value. Taking it as left out would let an unset
// variable in a script select more than was meant.
func checkNoneEmpty(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if _, allowed := flag.Annotations[mayBeEmpty]; !allowed && (len(values) == 0 || slices.Contains(values, "")) {
			err = misusef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
