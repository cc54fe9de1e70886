package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"searchd/internal/testkit/testenv"
)

// linesOf returns the rest of each line of a deployment file that starts with a
// prefix, with the absolute paths moved under root.
func linesOf(t *testing.T, file, prefix, root string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), file))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			found = append(found, regexp.MustCompile(`/(etc|var)/`).ReplaceAllString(rest, root+"$0"))
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s", file, prefix)
	}
	return found
}

// expectOutput runs searchd in a folder with only some variables.
func expectOutput(t *testing.T, folder string, env, args []string, wanted ...string) {
	t.Helper()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "searchd", args...)
	command.Dir, command.Env = folder, env
	out, err := command.CombinedOutput()
	for _, want := range wanted {
		if !strings.Contains(string(out), want) {
			t.Errorf("%s: %q is not in\n%s(%v)", args, want, out, err)
		}
	}
}

func TestTheImageNeedsATokenAndNoFile(t *testing.T) {
	root := t.TempDir()
	env, folder := linesOf(t, "Dockerfile", "ENV ", root), linesOf(t, "Dockerfile", "WORKDIR /var", root)[0]
	folder = filepath.Join(root, "var", folder)
	check := []string{"config", "check"}
	expectOutput(t, folder, env, check, "needs a token")
	env = append(env, "SEARCH_TOKEN="+strings.Repeat("t", 32))
	expectOutput(t, folder, env, check, "No file was read", "listen = '0.0.0.0:8080'", "url = 'data'")
	expectOutput(t, folder, append(env, "SEARCH_STORAGE=s3://bucket"), check, "dir = '"+root+"/var/cache/searchd/bucket'")
}

func TestTheUnitsCommandsReadItsFiles(t *testing.T) {
	const unit = "deploy/searchd.service"
	root := t.TempDir()
	etc := filepath.Join(root, "etc", "searchd")
	if err := os.CopyFS(etc, fstest.MapFS{"token": {Data: []byte(strings.Repeat("t", 32))}, "searchd.toml": {Data: []byte(`log.level = "warn"`)}}); err != nil {
		t.Fatal(err)
	}
	env, folder := linesOf(t, unit, "Environment=", root), linesOf(t, unit, "WorkingDirectory=", root)[0]
	args := func(key string) []string {
		return strings.Fields(linesOf(t, unit, key+"=/usr/local/bin/searchd", root)[0])
	}
	expectOutput(t, folder, env, args("ExecReload"), `SEARCH_TOKEN="(hidden)"`, "level = 'warn'")
	if err := os.WriteFile(filepath.Join(etc, "searchd.toml"), []byte("typo = 1"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, folder, env, args("ExecStart"), "searchd.toml:1: typo: unknown key")
}
