package model

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"searchd/host/internal/model/hub"
	"searchd/internal/testkit/tinybert"
)

func TestAFolderGrantsOnlyItsVisibleRegularFiles(t *testing.T) {
	dir := tinybert.Write(t, map[string]string{"sub/a.json": "{}", ".git/config": "secret", "../beside": "secret"})
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	m, err := findFiles(".", "", hub.Settings{})
	if err != nil || m.Name != "tiny" {
		t.Fatalf("got %v, %v", m, err)
	}
	f, size, err := m.Open("sub/a.json")
	if err != nil || size != 2 {
		t.Fatalf("got %d bytes, %v", size, err)
	}
	defer f.Close()
	for _, name := range []string{"", "sub", "pipe", ".git/config", "../beside", "sub/../../beside", filepath.Join(dir, "sub/a.json")} {
		if _, _, err := m.Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestALinkCannotLeaveTheGrant(t *testing.T) {
	commit, blob := strings.Repeat("c", 40), fmt.Sprintf("%x", sha256.Sum256([]byte("ours")))
	snapshot := "models--o--m/snapshots/" + commit
	cache := tinybert.Write(t, map[string]string{
		"token": "secret", "plain2/a": "secret", "models--o--other/blobs/b": "secret", "models--o--m/refs/main": commit,
		"plain/sub/a": "ours", snapshot + "/sub/a": "ours", "models--o--m/blobs/" + blob: "ours", "blobs/ab/cd": "ours",
	})
	link := func(name, target string) {
		if err := os.Symlink(target, filepath.Join(cache, name)); err != nil {
			t.Fatal(err)
		}
	}
	link("alias", "plain")
	link("models--o--m/blobs/shared", "../../blobs/ab/cd")
	for _, folder := range []string{"plain", snapshot} {
		for name, target := range map[string]string{
			"absolute": folder + "/sub/a", "blob": "models--o--m/blobs/" + blob, "shared": "models--o--m/blobs/shared",
			"token": "token", "up": ".", "beside": "plain2/a", "other": "models--o--other/blobs/b",
		} {
			link(folder+"/"+name, filepath.Join(cache, target))
		}
		link(folder+"/relative", "sub/a")
		link(folder+"/chain", "token")
	}
	for location, inCache := range map[string]bool{cache + "/plain": false, cache + "/alias": false, cache + "/" + snapshot: true, "o/m": true} {
		m, err := findFiles(location, "", hub.FromEnv(func(key string) string {
			return map[string]string{"HF_HOME": t.TempDir(), "HF_HUB_CACHE": cache, "HF_HUB_OFFLINE": "1"}[key]
		}))
		if err != nil {
			t.Fatal(err)
		}
		for name, granted := range map[string]bool{
			"sub/a": true, "relative": true, "absolute": true, "blob": inCache, "shared": inCache,
			"token": false, "chain": false, "up/token": false, "beside": false, "other": false,
		} {
			sum, err := m.SHA256(name)
			if granted && (err != nil || sum != blob) || !granted && (err == nil || !strings.Contains(err.Error(), "leaves the model's folder")) {
				t.Errorf("%s of %s gave %q, %v", name, location, sum, err)
			}
		}
	}
}
