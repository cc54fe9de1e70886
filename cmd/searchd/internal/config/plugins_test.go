package config

import (
	"strings"
	"testing"

	"searchd/host"
	"searchd/internal/testkit/check"
)

func TestAPluginHasItsPinGrantsAndSecrets(t *testing.T) {
	digest := strings.Repeat("aB", 32)
	t.Chdir(t.TempDir())
	write(t, "etc/key", "from a file\n")
	c := mustLoad(t, Flags{File: write(t, "etc/s.toml", `[plugins.a]
module = "a.wasm"
sha256 = "`+digest+`"
trusted = true
allow_hosts = ["example.com", "[::1]:80"]
folder = "kept"
secrets = { one = { env = "ONE" }, two = { file = "key" } }`)}, env{"ONE": "from a variable"})
	check.Equal(t, c.HostPlugins()["a"], host.Plugin{
		Module: "etc/a.wasm", SHA256: digest, Trusted: true, AllowHosts: []string{"example.com", "[::1]:80"}, Folder: "etc/kept",
		Secrets: map[string]string{"one": "from a variable", "two": "from a file"},
	})
	check.Equal(t, c.SecretFiles, []string{"etc/key"})
}

func TestABadPinGrantOrSecretIsRefusedWithoutQuotingASecret(t *testing.T) {
	for line, want := range map[string]string{
		`sha256 = "abc"`:                          `sha256: "abc" is not 64 hex digits`,
		`allow_hosts = "example.com"`:             "allow_hosts: must be a list",
		`allow_hosts = ["https://u:hunter2@a.b"]`: "allow_hosts: must be a list",
		`secrets.k = "hunter2"`:                   "secrets.k: a secret is not kept in this file",
		`secrets.k = { env = "A", file = "b" }`:   "secrets.k: a secret is not kept in this file",
		`secrets.k = { value = "hunter2" }`:       "secrets.k.value: unknown key",
		`secrets.k = { env = "hunter2" }`:         "secrets.k.env: names a variable that is empty or not set",
		`secrets.k = { file = "absent" }`:         "secrets.k.file: open absent",
	} {
		inFolder(t, "[plugins.a]\nmodule = 'a.wasm'\n"+line)
		refused(t, Flags{}, nil, ":3: plugins.a."+want)
	}
}
