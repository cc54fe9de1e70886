package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/host"
	"searchd/internal/testkit/check"
)

// everySetting returns a file that has every key, in the working directory, and
// variables for the settings that have none.
func everySetting(t *testing.T) (string, env) {
	content, err := os.ReadFile("testdata/every.toml")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, string(content))
	write(t, "terms.key", strings.Repeat("0123456789abcdef", 4))
	write(t, "reader.token", keySecret)
	e := maps.Clone(onBucket)
	for name, value := range onBucket {
		e[strings.Replace(name, "STORAGE_", "BACKUP_", 1)] = value
	}
	e["SEARCH_TOKEN"], e["NODES"], e["WRITER"] = clusterToken, clusterToken+"n", clusterToken+"w"
	return string(content), e
}

// Nodes of two releases meet while a cluster is upgraded, so a digest must not change
// unless a setting does.
func TestShowAndDigestsGiveWhatIsRecorded(t *testing.T) {
	recorded, err := filepath.Abs("testdata/every.txt")
	if err != nil {
		t.Fatal(err)
	}
	_, e := everySetting(t)
	c := mustLoad(t, Flags{}, e)
	got := show(t, c)
	digests := c.Digests("secret", []host.Info{{Name: "mine", SHA256: "1"}, {Name: "plain", SHA256: "2"}})
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		got += "# " + name + " " + digests[name] + "\n"
	}
	want, err := os.ReadFile(recorded)
	if err != nil {
		t.Fatal(err)
	}
	check.Equal(t, got, string(want))
}

func TestAReloadNamesWhatNeedsARestart(t *testing.T) {
	content, e := everySetting(t)
	before := mustLoad(t, Flags{}, e)
	for _, c := range []struct{ from, to, variable, want string }{
		{from: `"3s"`, to: `"4s"`, want: "server"},
		{from: "shop.example", to: "other.example"},
		{variable: "SEARCH_STORAGE_AWS_REGION", want: "storage"},
		{variable: "SEARCH_BACKUP_AWS_REGION"},
		{from: "evict = true", to: "evict = false", want: "cache"},
		{from: "requests = 9", to: "requests = 8", want: "limits"},
		{from: `"warn"`, to: `"info"`, want: "log"},
		{from: `"chat-"`, to: `"talk-"`, want: "feeds"},
		{variable: "SEARCH_CLUSTER_SECRET", want: "cluster"},
		{variable: "SEARCH_TOKEN", want: "token"},
		{from: "rate = 2.5", to: "rate = 3"},
		{from: "trusted = true", to: "trusted = false"},
		{from: "k1 = 0.9", to: "k1 = 1"},
		{from: "french", to: "german"},
	} {
		write(t, DefaultFile, strings.Replace(content, c.from, c.to, 1))
		after := mustLoad(t, Flags{}, e.with(c.variable, clusterToken+"x"))
		if got := strings.Join(before.Unreloaded(after), " "); got != c.want {
			t.Errorf("%s%s: got %q, want %q", c.to, c.variable, got, c.want)
		}
	}
}

func TestAClusterSettingNeedsNoRestartWithoutACluster(t *testing.T) {
	inFolder(t, "")
	named := mustLoad(t, Flags{}, env{"SEARCH_CLUSTER_NAME": "a"})
	check.Equal(t, mustLoad(t, Flags{}, nil).Unreloaded(named), nil)
}
