package ingest

import (
	"os"
	"path/filepath"
	"testing"

	"searchd/internal/testkit/check"
)

func TestAFolderCoversItsLabelAndAFileOnlyItself(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "a.md")
	check.NoError(t, os.WriteFile(file, nil, 0o600))
	check.Equal(t, Covered(check.Must(Folders([]string{folder}, "notes"))), []string{"notes/"})
	check.Equal(t, Covered(check.Must(Folders([]string{file}, "notes"))), []string{"notes/a.md"})
}
