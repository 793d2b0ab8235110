//go:build cluster && deploy

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"
)

// definitions are the makers' own definitions of the custom resources that the chart uses, as Go modules hold them.
var definitions = map[string][]string{
	"sigs.k8s.io/gateway-api@v1.3.0": {"config/crd/standard/gateway.networking.k8s.io_httproutes.yaml"},
	"github.com/prometheus-operator/prometheus-operator@v0.85.0": {
		"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml",
		"example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
	},
}

// startKubernetes starts an API server with no nodes, and points kubectl and helm at it.
func startKubernetes(t *testing.T) {
	etcd, peer, address := "http://"+freeAddress(t), "http://"+freeAddress(t), freeAddress(t)
	daemon(t, "etcd", "--data-dir", t.TempDir(), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	signer := tempFile(t, "signer.pem", string(pem.EncodeToMemory(&pem.Block{
		Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))(t)),
	})))
	host, port, _ := net.SplitHostPort(address)
	token, certificates := rand.Text(), t.TempDir()
	daemon(t, "kube-apiserver", "--etcd-servers", etcd, "--bind-address", host, "--secure-port", port, "--cert-dir", certificates,
		"--advertise-address", host, "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/16",
		"--token-auth-file", tempFile(t, "tokens", token+",admin,1,system:masters\n"), "--disable-admission-plugins", "ServiceAccount",
		"--service-account-issuer", "test", "--service-account-key-file", signer, "--service-account-signing-key-file", signer)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("KUBECONFIG", tempFile(t, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}], users: [{name: test, user: {token: %q}}],
contexts: [{name: test, context: {cluster: test, user: test}}]}`, address, filepath.Join(certificates, "apiserver.crt"), token)))
	eventually(t, "the API server's readiness", "ok", func() string { return kubectl(t, "", "get", "--raw", "/readyz").stdout })
}

func kubectl(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return tool(t, stdin, "kubectl", args...)
}

func definitionFiles(t *testing.T) (args []string) {
	for module, files := range definitions {
		download := exec.Command("go", "mod", "download", "-json", module)
		download.Dir = t.TempDir()
		var downloaded struct{ Dir string }
		check(t, json.Unmarshal(must(download.Output())(t), &downloaded))
		for _, file := range files {
			args = append(args, "--filename", filepath.Join(downloaded.Dir, file))
		}
	}
	return args
}

func restrictedNamespace(t *testing.T, name string) {
	kubectl(t, "", "create", "namespace", name).want(t, 0)
	kubectl(t, "", "label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted").want(t, 0)
}

// submit has the server judge objects without keeping them. Pod Security judges only Pods, so each template is made one.
func submit(t *testing.T, namespace, objects string) outcome {
	for n, m := range manifestsIn(t, objects) {
		if spec := m.Spec.Template.Spec; !spec.IsZero() {
			if m.Kind == "StatefulSet" {
				withClaimedVolume(t, &spec)
			}
			objects += fmt.Sprintf("\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: pod-%d}\n%s", n, must(yaml.Marshal(map[string]*yaml.Node{"spec": &spec}))(t))
		}
	}
	return kubectl(t, objects, "create", "--namespace", namespace, "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename", "-")
}

// withClaimedVolume does what the StatefulSet controller would.
func withClaimedVolume(t *testing.T, spec *yaml.Node) {
	var volumes yaml.Node
	check(t, yaml.Unmarshal([]byte("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"), &volumes))
	spec.Content = append(spec.Content, volumes.Content[0].Content...)
}

func TestDeployKubernetesAcceptsEachInstall(t *testing.T) {
	files := definitionFiles(t)
	startKubernetes(t)
	kubectl(t, "", with([]string{"create"}, files...)...).want(t, 0)
	kubectl(t, "", "wait", "crd", "--all", "--for", "condition=established").want(t, 0)

	restrictedNamespace(t, "ginnel")
	const careless = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i%s}]}}"
	submit(t, "ginnel", "---\n"+fmt.Sprintf(careless, "")).want(t, 1, "violates PodSecurity")
	submit(t, "ginnel", "---\n"+fmt.Sprintf(careless, ", imagePolicy: x")).want(t, 1, "unknown field")
	for _, file := range []string{"embedded.yaml", "cluster.yaml", "examples/restore-pod.yaml", "trial/servers.yaml"} {
		submit(t, "ginnel", readFile(t, repository(t, "k8s/"+file))).want(t, 0, "created")
	}

	for name, values := range valuesFiles() {
		t.Run(name, func(t *testing.T) {
			restrictedNamespace(t, name)
			submit(t, name, render(t, with(values, "--namespace", name)...).want(t, 0)).want(t, 0, "created")
			// A hook would wait for a node to run it.
			helm := func(args ...string) { tool(t, "", "helm", with(args, "--namespace", name, "--no-hooks")...).want(t, 0) }
			images := func() string {
				return kubectl(t, "", "get", "deployments,statefulsets", "--namespace", name, "--output", "jsonpath={..image}").want(t, 0, "ginnel:")
			}
			helm(with([]string{"install", "ginnel", chart}, values...)...)
			installed := images()
			helm(with([]string{"upgrade", "ginnel", chart, "--set", "image.tag=9.9.9"}, values...)...)
			upgraded := images()
			helm("rollback", "ginnel", "1")
			if rolledBack := images(); upgraded == installed || rolledBack != installed {
				t.Errorf("installed %s, upgraded to %s, and rolled back to %s", installed, upgraded, rolledBack)
			}
		})
	}
}
