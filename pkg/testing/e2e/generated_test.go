//go:build clients

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ginnel/pkg/api"
)

func TestClientGeneratedFromTheDocument(t *testing.T) {
	scripts, packages := must(filepath.Abs("testdata/generated"))(t), t.TempDir()
	runIn := func(t *testing.T, dir string, words ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir = dir
		command.Env = append(os.Environ(), "PYTHONOPTIMIZE=", "PYTHONPATH="+dir+string(filepath.ListSeparator)+packages,
			"PATH="+filepath.Join(packages, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", words, err, output)
		}
	}
	runIn(t, packages, "python3", "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary", ":all:",
		"--target", packages, "--requirement", filepath.Join(scripts, "requirements.txt"))

	for name, generate := range map[string][]string{
		"openapi_generator": {
			"java", "-jar", filepath.Join(packages, "openapi_generator_cli", "openapi-generator.jar"),
			"generate", "--generator-name", "python", "--package-name", "ginnel", "--input-spec",
		},
		"openapi_python_client": {
			"python3", "-m", "openapi_python_client", "generate", "--fail-on-warning", "--meta", "none", "--output-path", "ginnel", "--url",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := newInstall(t).serve(), t.TempDir()
			runIn(t, dir, append(generate, s.URL+api.Prefix+"/openapi.json")...)
			runIn(t, dir, "python3", filepath.Join(scripts, "use_"+name+".py"), s.URL+api.Prefix, string(s.newUser(t).key))
		})
	}
}
