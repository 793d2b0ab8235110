package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readFile returns the text of each setting in a YAML file, with lists joined by commas. It reads the nodes
// itself, because decoding would turn a password such as 0123 or 1e5 into a different number.
func readFile(path string, settings []setting) (map[string]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal(content, &nodes); err != nil {
		if _, wrongShape := errors.AsType[*yaml.TypeError](err); wrongShape && len(nodes) == 0 {
			return nil, errors.New("must be a mapping that names each setting once, such as `listen: 127.0.0.1:8080`")
		}
		return nil, err
	}
	texts := map[string]string{}
	for key, node := range nodes {
		name := strings.ReplaceAll(strings.ToLower(key), "-", "_")
		if !slices.ContainsFunc(settings, func(s setting) bool { return s.name == name }) {
			return nil, fmt.Errorf("line %d: %q is not a setting; they are named like base_url, and `ginnel serve --help` lists them", node.Line, key)
		}
		if _, repeated := texts[name]; repeated {
			return nil, fmt.Errorf("%s is set twice", name)
		}
		if texts[name], err = nodeText(&node); err != nil {
			return nil, fmt.Errorf("line %d: %s %w", node.Line, key, err)
		}
	}
	return texts, nil
}

func nodeText(node *yaml.Node) (string, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return "", errors.New("must be a value or a list of values")
		}
		if item.ShortTag() != "!!null" {
			texts = append(texts, item.Value)
		}
	}
	return strings.Join(texts, ","), nil
}
