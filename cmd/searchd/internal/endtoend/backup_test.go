package endtoend

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/testbucket"
)

func TestBackupMovesAServedDirectoryToABucketAndBack(t *testing.T) {
	bucket := testbucket.New(t)
	url := bucket.Options().URL
	from := New(t, Options{Config: wordsOnly})
	from.Start()
	from.put("notes", "first")
	folder := filepath.Join(t.TempDir(), "docs")
	rival := filepath.Join(t.TempDir(), "docs")
	for _, path := range []string{folder, rival} {
		from.must(os.Mkdir(path, 0o700))
		from.must(os.WriteFile(filepath.Join(path, "a.txt"), []byte("kettle"), 0o600))
	}
	says := func(s *Server, env []string, want string, args ...string) {
		t.Helper()
		cmd := s.Command(args...)
		cmd.Env = append(cmd.Env, env...)
		if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Fatalf("%v: got %s (%v), want %q", args, out, err, want)
		}
	}
	from.must(from.Command("index", folder).Run())

	// Only the command has the bucket's credentials.
	env := strings.Fields(strings.ReplaceAll(strings.Join(bucket.Env()[1:], " "), "SEARCH_STORAGE_", "SEARCH_BACKUP_"))
	says(from, append(env[:len(env):len(env)], "SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY=wrong"), "cannot use the destination", "backup", url)
	says(from, env, "notes: version 1,", "backup", url)
	says(from, env, "sent 0 objects", "backup", url, "notes", "--verify")

	moved := New(t, Options{Storage: url, Env: bucket.Env(), Config: wordsOnly})
	moved.Start()
	says(moved, nil, "docs/a.txt", "search", "kettle")
	says(moved, nil, folder, "index", rival)
	says(moved, nil, "the storage itself", "backup", url)
	moved.put("notes", "second")
	says(from, env, "written to since", "backup", url)

	back := New(t, Options{Config: wordsOnly})
	req, err := http.NewRequestWithContext(t.Context(), "POST", moved.URL+"/v1/notes/backup", strings.NewReader(`{"to":"`+back.Storage+`"}`))
	from.must(err)
	req.Header.Set("Authorization", "Bearer "+Token)
	resp, err := http.DefaultClient.Do(req)
	from.must(err)
	defer resp.Body.Close()
	var copied core.ScopeCopy
	from.must(json.NewDecoder(resp.Body).Decode(&copied))
	if copied.Version != 2 || copied.Sent != 2 {
		t.Fatalf("got status %d with %+v, want version 2 in two objects", resp.StatusCode, copied)
	}
	says(back, nil, `"source":"second"`, "export", "--scope", "notes")
}
