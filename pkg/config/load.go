package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

const (
	envPrefix = "GINNEL_"
	// fileFlag names the YAML file, and so is the one setting that can't be in it.
	fileFlag = "config"
)

// Environment is a process's variables.
type Environment map[string]string

// ParseEnvironment reads NAME=value entries, as os.Environ returns them.
func ParseEnvironment(entries []string) Environment {
	environment := Environment{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		environment[name] = value
	}
	return environment
}

// everySetting includes the _file forms, which have no parser of their own.
func everySetting(c *Config) []setting {
	var all []setting
	for _, g := range groups(c) {
		for _, s := range g.settings {
			if all = append(all, s); s.secret {
				all = append(all, s.file())
			}
		}
	}
	return all
}

// AddFlags defines a flag for each setting. If any are named, help shows only those.
func AddFlags(flags *pflag.FlagSet, shown ...string) {
	flags.String(fileFlag, "", "YAML file of settings")
	for _, s := range everySetting(&Config{}) {
		flags.String(s.flag(), s.fallback, s.usage)
		flag := flags.Lookup(s.flag())
		flag.Hidden = len(shown) > 0 && !slices.Contains(shown, s.flag())
		if s.isSwitch {
			flag.NoOptDefVal = "true"
		}
	}
}

// Load reads each setting from its flag, else its variable, else the file. It reports every mistake at once,
// each with the setting's name and a valid example.
func Load(flags *pflag.FlagSet, environment Environment) (*Config, error) {
	c := &Config{}
	settings := everySetting(c)
	values, err := layer(settings, flags, environment)
	if err != nil {
		return nil, err
	}
	var mistakes []error
	for _, s := range settings {
		if s.parse != nil {
			mistakes = append(mistakes, s.load(values))
		}
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	return c, nil
}

// layer stacks the three sources. An empty variable counts as unset.
func layer(settings []setting, flags *pflag.FlagSet, environment Environment) (*viper.Viper, error) {
	values := viper.New()
	if path := cmp.Or(flags.Lookup(fileFlag).Value.String(), environment[envPrefix+"CONFIG"]); path != "" {
		file, err := readFile(path, settings)
		if err != nil {
			return nil, fmt.Errorf("settings file %s: %w", path, err)
		}
		for name, text := range file {
			values.SetDefault(name, text)
		}
	}
	for _, s := range settings {
		if text := environment[s.variable()]; text != "" {
			values.SetDefault(s.name, text)
		}
		if flag := flags.Lookup(s.flag()); flag.Changed {
			if err := values.BindPFlag(s.name, flag); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func (s setting) load(values *viper.Viper) error {
	text := values.GetString(s.name)
	if path := values.GetString(s.file().name); s.secret && path != "" {
		if text != "" {
			return fmt.Errorf("%s and %s are both set: keep one", s.variable(), s.file().variable())
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", s.file().variable(), err)
		}
		if text = strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n"); text == "" {
			return fmt.Errorf("%s: %s is empty", s.file().variable(), path)
		}
	}
	if text = cmp.Or(text, s.fallback); text == "" {
		return nil
	}
	err := s.parse(text)
	if err == nil {
		return nil
	}
	given := fmt.Sprintf(" is %q", text)
	if s.secret || strings.Contains(text, "@") {
		// An address with a password in it is as secret as a password.
		given = ""
		if !s.secret {
			err = errors.New("can't contain '@'; user names and passwords have settings of their own")
		}
	}
	return fmt.Errorf("%s (--%s)%s: %w. For example: %s=%s",
		s.variable(), s.flag(), given, err, s.variable(), cmp.Or(s.example, s.fallback))
}

// UnknownVariables returns the GINNEL_ variables that mean nothing, apart from those named. They are likely
// typing mistakes, but not errors: platforms inject variables of their own.
func UnknownVariables(environment Environment, known ...string) []string {
	known = append(known, envPrefix+"CONFIG")
	for _, s := range everySetting(&Config{}) {
		known = append(known, s.variable())
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(environment)), func(name string) bool {
		return !strings.HasPrefix(name, envPrefix) || slices.Contains(known, name)
	})
}
