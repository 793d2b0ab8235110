package api

import (
	_ "embed"
	"fmt"

	json "github.com/go-json-experiment/json/v1"
	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var openAPISource string

// OpenAPI returns the API's OpenAPI 3 document as JSON, for a server whose base URL has the given path.
func OpenAPI(basePath string) ([]byte, error) {
	var document map[string]any
	if err := yaml.Unmarshal([]byte(openAPISource), &document); err != nil {
		return nil, fmt.Errorf("reading the OpenAPI document: %w", err)
	}
	document["servers"] = []map[string]string{{"url": basePath + Prefix}}
	return json.Marshal(document)
}
