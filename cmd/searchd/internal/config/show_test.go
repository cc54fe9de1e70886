package config

import (
	"regexp"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

func show(t *testing.T, c *Config) string {
	t.Helper()
	text, err := c.Show()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestShownSettingsLoadAsThemselves(t *testing.T) {
	inFolder(t, `
server = { idle_timeout = "1h30m", read_timeout = "1.5s", write_timeout = "10m", allow_origins = ["https://shop.example"] }
cache = { budget = "1234567B", idle = "20h" }
log = { level = "warn" }
defaults = { k1 = 0.9, weights = { title = 7 }, max_bytes = "3GB" }
scopes = [{ match = "legal-*", language = "french" }]
feeds = [{ url = "nats://127.0.0.1:4222/S", scope_prefix = "chat-" }]
plugins.mine = { module = "builtin:bert", memory = "64MiB", timeout = "70s", options = { max_tokens = 9 }, allow_hosts = ["a.example"] }
`)
	want := mustLoad(t, Flags{Listen: "127.0.0.1:9"}, env{"SEARCH_STORAGE": "elsewhere"})
	write(t, DefaultFile, show(t, want))
	got := mustLoad(t, Flags{}, nil)
	got.scopes[0].written = want.scopes[0].written
	check.Equal(t, got, want)
}

func TestEveryKeyOfTheFileIsShown(t *testing.T) {
	inFolder(t, `server = { tls_cert = "c", tls_key = "k", allow_origins = ["*"] }
defaults = { terms = "keyed", key_file = "key", erase_replaced_within = "24h", vectors = "float16", fusion = "score", reranker = "crossencoder", searchable = { brand = 3 }, synonyms = [["tv", "telly"]] }`)
	write(t, "key", strings.Repeat("0123456789abcdef", 4))
	shown := show(t, mustLoad(t, Flags{}, nil))
	for _, name := range []string{"server", "storage", "cache", "limits", "log", "defaults"} {
		write(t, DefaultFile, name+".unheard_of = 1")
		_, err := Load(Flags{}, env(nil).lookup)
		_, known, _ := strings.Cut(strings.TrimSuffix(err.Error(), ")"), "the keys here: ")
		for key := range strings.SplitSeq(known, ", ") {
			if !regexp.MustCompile(`(?m)^` + key + ` = |\.` + key + `]`).MatchString(shown) {
				t.Errorf("%s.%s is not shown", name, key)
			}
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	inFolder(t, `
defaults = { terms = "keyed", key_file = "secret" }
keys = [{ name = "app", token_file = "secret", access = "read", scopes = ["*"] }]
feeds = [{ url = "nats://hunter2@127.0.0.1/A", scope_prefix = "a" }, { url = "nats://me:hunter2@127.0.0.1/B", scope_prefix = "b" }]
[plugins.mine]
module = "builtin:bert"
secrets = { pin = { env = "PIN" } }
options = { API_KEY = "hunter2", a = "https://a.example/v1?key=hunter2", b = "https://me:hunter2?x/@b.example", c = "https://hunter2@c.example?hunter2" }
`)
	write(t, "secret", "hunter2-0123456789abcdef0123456789abcdef")
	variables := env{"SEARCH_STORAGE": "s3://bucket", "SEARCH_TOKEN": strings.Repeat("hunter2", 5), "PIN": "hunter2"}
	for _, name := range []string{"STORAGE_AWS_ACCESS_KEY_ID", "STORAGE_AWS_SECRET_ACCESS_KEY", "BACKUP_AWS_ACCESS_KEY_ID", "BACKUP_AWS_SECRET_ACCESS_KEY"} {
		variables["SEARCH_"+name] = "hunter2"
	}
	shown := show(t, mustLoad(t, Flags{}, variables))
	if strings.Contains(shown, "hunter2") {
		t.Errorf("a secret is in\n%s", shown)
	}
	for _, want := range []string{`SEARCH_TOKEN="(hidden)"`, "pin = '(hidden)'", "nats://(hidden)@127.0.0.1/B", "https://a.example/v1?(hidden)", "name = 'app'"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is not in\n%s", want, shown)
		}
	}
}
