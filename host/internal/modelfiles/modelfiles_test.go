package modelfiles

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"searchd/host/internal/hub"
	"searchd/internal/tinybert"
)

func TestAFolderGrantsOnlyItsVisibleRegularFiles(t *testing.T) {
	dir := tinybert.Write(t, map[string]string{"sub/a.json": "{}", ".git/config": "secret", "../beside": "secret"})
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	m, err := Find(".", "", hub.Settings{})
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
