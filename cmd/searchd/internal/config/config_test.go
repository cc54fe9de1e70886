package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
)

type env map[string]string

func (e env) lookup(name string) (string, bool) {
	v, ok := e[name]
	return v, ok
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// inFolder moves to a new folder that has content as its searchd.toml.
func inFolder(t *testing.T, content string) {
	t.Chdir(t.TempDir())
	write(t, DefaultFile, content)
}

func mustLoad(t *testing.T, flags Flags, e env) *Config {
	t.Helper()
	c, err := Load(flags, e.lookup)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func refused(t *testing.T, flags Flags, e env, want string) {
	t.Helper()
	if _, err := Load(flags, e.lookup); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want an error with %q and no secret", err, want)
	}
}

func shipped(t testing.TB) string {
	content, err := os.ReadFile("../../../../searchd.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestShippedFileEqualsTheDefaults(t *testing.T) {
	content := shipped(t)
	t.Chdir(t.TempDir())
	want := mustLoad(t, Flags{}, nil)
	check.Equal(t, want.Settings("any").Embedder, "minilm")

	// Starting from nothing shows that the file also leaves no setting out.
	got := &Config{Log: Log{Level: 99}, Cluster: want.Cluster, defaults: scopeRule{replicas: 99}, plugins: map[string]host.Plugin{}}
	if err := got.readFile(DefaultFile, content, env(nil).lookup); err != nil {
		t.Fatal(err)
	}
	check.Equal(t, got, want)
}

func TestShippedExamplesWorkOnceUncommented(t *testing.T) {
	inFolder(t, regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(shipped(t), "$1"))
	write(t, "reader.token", keySecret)
	c := mustLoad(t, Flags{}, nil)
	check.Equal(t, c.Keys[0].Name, "reader")
	check.Equal(t, c.Settings("legal-eu").Chunker, "clauses")
	check.Equal(t, c.HostPlugins(), map[string]host.Plugin{
		"minilm":  {Module: "builtin:bert", Options: map[string]string{"model": "sentence-transformers/all-MiniLM-L6-v2"}},
		"clauses": {Module: "plugins/clauses.wasm", Memory: 256 << 20, Timeout: 10 * time.Second, Files: []string{"contracts/*.txt"}},
	})
}

func TestFlagsBeatEnvironmentBeatsFile(t *testing.T) {
	inFolder(t, "server.listen = ':1'\nstorage.url = 'file'\nlog.level = 'warn'")
	see := func(c *Config) []any { return []any{c.Server.Listen, c.Storage.URL, c.Log.Level, c.Cache.Dir} }
	e := env{"SEARCH_LISTEN": ":2", "SEARCH_STORAGE": "env", "SEARCH_LOG_LEVEL": "DEBUG", "SEARCH_CACHE_DIR": "/c"}

	check.Equal(t, see(mustLoad(t, Flags{}, env{"SEARCH_LISTEN": ""})), []any{":1", "file", slog.LevelWarn, "cache"})
	check.Equal(t, see(mustLoad(t, Flags{}, e)), []any{":2", "env", slog.LevelDebug, "/c"})
	check.Equal(t, see(mustLoad(t, Flags{Listen: ":3", Storage: "file:///a%20b"}, e)), []any{":3", "/a b", slog.LevelDebug, "/c"})
}

func TestEveryVariableHasAFileForm(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, v := range (env{
		"SEARCH_TOKEN": strings.Repeat("t", 32), "SEARCH_LISTEN": ":2", "SEARCH_STORAGE": "s", "SEARCH_CACHE_DIR": "c", "SEARCH_LOG_LEVEL": "error",
	}) {
		file := write(t, "value", "\uFEFF"+v+"\r\n\n")
		got := mustLoad(t, Flags{}, env{name + "_FILE": file})
		check.Equal(t, got.SecretFiles, []string{file})
		got.SecretFiles = nil
		check.Equal(t, got, mustLoad(t, Flags{}, env{name: v}))
		check.Equal(t, reflect.DeepEqual(got, defaults()), false)

		refused(t, Flags{}, env{name: v, name + "_FILE": file}, name+" and "+name+"_FILE are both set")
		refused(t, Flags{}, env{name + "_FILE": "absent"}, name+"_FILE: open absent")
		refused(t, Flags{}, env{name + "_FILE": write(t, "empty", "\n")}, "empty is empty")
	}
}

func TestBadFlagsAndVariablesAreNamedWithoutTheirSecrets(t *testing.T) {
	t.Chdir(t.TempDir())
	refused(t, Flags{}, env{"SEARCH_TOKEN": "hunter2" + strings.Repeat("x", 24)}, "SEARCH_TOKEN: the token has 31 bytes")
	refused(t, Flags{}, env{"SEARCH_TOKEN": strings.Repeat("hunter2", 5) + " "}, "a space at one end")
	refused(t, Flags{}, env{"SEARCH_STORAGE": "ftp://me:hunter2@host/"}, `SEARCH_STORAGE: storage of the kind "ftp"`)
	refused(t, Flags{Storage: "file://data"}, nil, "--storage: a file URL")
	refused(t, Flags{Listen: "8080"}, nil, `--listen: "8080" is not an address`)
	refused(t, Flags{File: "absent.toml"}, nil, "absent.toml")
	refused(t, Flags{File: "."}, nil, "is a directory")
}

func TestRelativePathsStartAtTheFilesFolder(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	t.Setenv("HOME", "/home/me")
	file := write(t, "etc/s.toml", `
		storage.url = "../store"
		plugins.a = { module = "a.wasm", options = { model = "./m", tokeniser = "./t", other = "./m", size = 3, on = true } }
		plugins.b = { module = "~/b.wasm", options.model = "org/name" }`)
	c := mustLoad(t, Flags{File: file}, nil)
	check.Equal(t, c.Storage.URL, "store")
	check.Equal(t, c.HostPlugins(), map[string]host.Plugin{
		"a": {Module: "etc/a.wasm", Options: map[string]string{"model": top + "/etc/m", "tokeniser": top + "/etc/t", "other": "./m", "size": "3", "on": "true"}},
		"b": {Module: "/home/me/b.wasm", Options: map[string]string{"model": "org/name"}},
	})
	check.Equal(t, mustLoad(t, Flags{File: file, Storage: "./here"}, nil).Storage.URL, "here")
}

func TestScopeTakesItsNamedEntryElseTheFirstPattern(t *testing.T) {
	inFolder(t, `
		[[scopes]]
		match = "legal-*"
		k1 = 2
		[scopes.weights]
		heading = 6
		[[scopes]]
		match = "*-e?"
		embedder = "none"
		[[scopes]]
		match = "legal-us"
		language = "none"
		[defaults]
		b = 0.5
		weights.title = 9`)
	c := mustLoad(t, Flags{}, nil)
	for scope, change := range map[string]func(*core.Settings){
		"other":    func(*core.Settings) {},
		"legal-eu": func(s *core.Settings) { s.K1, s.Weights.Heading = 2, 6 },
		"sales-eu": func(s *core.Settings) { s.Embedder = "none" },
		"legal-us": func(s *core.Settings) { s.Language = "none" },
	} {
		want := defaults().defaults.settings
		want.B, want.Weights.Title = 0.5, 9
		change(&want)
		check.Equal(t, c.Settings(scope), want)
	}
}

func TestByteOrderMarkAndCRLFAreAccepted(t *testing.T) {
	inFolder(t, "\uFEFF[server]\r\n# note\r\nlisten = \":9\"\r\n")
	check.Equal(t, mustLoad(t, Flags{}, nil).Server.Listen, ":9")
}

func TestFaultInTheFileIsNamedByLineAndKey(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFF[server]\r\n\r\nlsiten = ':1'": `searchd.toml:3: server.lsiten: unknown key; the nearest known key is "listen"`,
		"\n[sever]":                           `:2: sever: unknown key; the nearest known key is "server"`,
		"[Storage]":                           `nearest known key is "storage"`,
		"[[scopes]]\nmatch='a'\n[[scopes]]\nmatch='b'\nchunkr='x'":  `:5: scopes[1].chunkr: unknown key; the nearest known key is "chunker"`,
		"scopes = [\n{match='a'},\n{match='b', weights={titel=1}}]": `:3: scopes[1].weights.titel: unknown key; the nearest known key is "title"`,
		"[plugins.a]\nmodule='m'\nmemroy='1MB'":                     `:3: plugins.a.memroy: unknown key; the nearest known key is "memory"`,
		"[[scopes]]\nmatch='a'\n[[scopes]]\nmatch='a'":              ":4: scopes[1].match: an earlier entry",
		"[[scopes]]\nmatch='a'\n[[scopes]]\nb=1":                    ":3: scopes[1]: has no match",
		"defaults.weights={title=0,heading=0,context=0,body=0}":     "defaults.weights: every weight is 0",

		"\n\nlisten = ":                    ":3: not valid TOML",
		"[log]\nlevel='info'\nlevel='x'":   ":3: not valid TOML",
		"#" + strings.Repeat(" ", 1<<20):   "over the limit of 1 MiB",
		"[log]\nlevel\u00a0= 'info'":       ":2: not valid TOML: the line has a no-break space",
		"[log]\nlevel = “info”":            "a curly quote",
		"\x00\x01\x02\x03":                 "it is binary",
		"server = 1":                       ":1: server: must be a table",
		"[scopes]":                         "start each with [[scopes]]",
		"[[scopes]]\nmatch='Legal'":        "can match no scope",
		"server.idle_timeout = 30":         "must be a string in quotes",
		"server.idle_timeout = '30'":       "not a duration with a unit",
		"storage.url = ''":                 "storage.url: is empty",
		"log.level = 'loud'":               "use one of debug, info, warn, error",
		"defaults.language = 'klingon'":    "use one of arabic, danish",
		"defaults.chunker = 'minilm'":      "use one of auto, code, html, markdown, plain, or declare it",
		"defaults.embedder = 'bge'":        "use one of granite, minilm, multilingual, none, or declare it",
		"defaults.k1 = nan":                "must be a number from 0 to 10",
		"defaults.k1 = '1'":                "without quotes",
		"[plugins.none]\nmodule='m'":       "rename it",
		"\n[plugins.a]":                    ":2: plugins.a: has no module",
		"[plugins.a]\noptions.list=[1]":    "plugins.a.options.list: must be a string, a number or a boolean",
		"[plugins.a]\nmemory='256'":        "not a size with a unit",
		"[plugins.a]\nmemory='99999999TB'": "out of range",
		`"\u001b[2J" = 1`:                  `"\x1b[2J": unknown key`,
	} {
		inFolder(t, content)
		refused(t, Flags{}, nil, want)
	}
}

func TestRangesHoldOnBothSides(t *testing.T) {
	// Each row: below, least, most, above.
	for key, row := range map[string][4]string{
		"server.listen":         {"':-1'", "':0'", "':65535'", "':65536'"},
		"server.read_timeout":   {"'0s'", "'1ms'", "'24h'", "'24h1s'"},
		"limits.requests":       {"0", "1", "1000000", "1000001"},
		"limits.connections":    {"15", "16", "250000", "250001"},
		"defaults.erase_within": {"'999ms'", "'1s'", "'720h'", "'721h'"},
		"defaults.k1":           {"-0.1", "0", "10", "10.1"},
		"defaults.b":            {"-0.1", "0", "1.0", "1.01"},
		"defaults.weights.body": {"-1", "0", "100", "101"},
		"plugins.a.memory":      {"'65535B'", "'64 kib'", "'4GiB'", "'4.3GB'"},
		"plugins.a.timeout":     {"'-1s'", "'1ms'", "'24h'", "'25h'"},
	} {
		for i, v := range row {
			err := defaults().readFile(DefaultFile, "plugins.a.module = 'm'\n"+key+" = "+v, env(nil).lookup)
			if inRange := i == 1 || i == 2; (err == nil) != inRange || !inRange && !strings.Contains(err.Error(), ":2: "+key+": ") {
				t.Errorf("%s = %s: got %v", key, v, err)
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(shipped(f))
	f.Add("scopes = [{match='a', weights={b=[[1],{c=2}]}}]\n[[x.y]]\n[x.y.z]")
	f.Fuzz(func(t *testing.T, content string) {
		if err := defaults().readFile("f", content, env(nil).lookup); err != nil && (!strings.HasPrefix(err.Error(), "f:") || strings.HasPrefix(err.Error(), "f:0:")) {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
