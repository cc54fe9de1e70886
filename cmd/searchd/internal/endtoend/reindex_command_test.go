package endtoend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheReindexCommandWorksWithAndWithoutAServer(t *testing.T) {
	for _, served := range []bool{false, true} {
		s, folder := New(t, Options{}), t.TempDir()
		s.must(os.WriteFile(filepath.Join(folder, "town.txt"), []byte("Zwischen den Häusern"), 0o600))
		if served {
			s.Start()
		}
		for _, step := range []struct {
			args, says string
			status     int
		}{
			{"reindex", "does not exist", 1},
			{"index --embedder none " + folder, "1 source written", 0},
			{"reindex --language klingon", "german", 2},
			{"reindex --cancel --no-promote", "can't be used together", 2},
			{"reindex --language french --no-promote", "Branch reindex of scope default is ready", 0},
			{"status", "ready: 1 of 1 source, embedder none, language french", 0},
			{"reindex --language german", "finish or cancel that first", 1},
			{"reindex --cancel", "is cancelled", 0},
			{"reindex --cancel --json", `{"cancelled":false}`, 0},
			{"reindex --language german --no-promote --json", `"state":"ready"`, 0},
			{"search Haus --json", `"results":[]`, 0},
			{"search Haus --ref reindex", "town.txt", 0},
			{"reindex --ref reindex", "leave out --ref", 2},
			{"reindex", "Scope default is reindexed: 1 of 1 source, embedder none, language german", 0},
			{"search Haus", "town.txt", 0},
		} {
			cmd := s.Command(strings.Fields(step.args)...)
			out, _ := cmd.CombinedOutput()
			if status := cmd.ProcessState.ExitCode(); status != step.status || !strings.Contains(string(out), step.says) {
				t.Fatalf("served: %t; %s gave status %d and %s", served, step.args, status, out)
			}
		}
	}
}
