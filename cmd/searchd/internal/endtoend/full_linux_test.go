package endtoend

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/testenv"
)

const diskSize = 1 << 20

// onSmallDisk returns a started server whose storage is on a tmpfs of its own.
func onSmallDisk(t *testing.T) *Server {
	disk := testenv.Tmpfs(t, fmt.Sprintf("size=%d,nr_inodes=256", diskSize))
	s := New(t, Options{Storage: filepath.Join(disk, "data"), Config: fastErasure})
	s.must(os.Mkdir(s.fillerFolder(), 0o700))
	s.Start()
	return s
}

func (s *Server) fillerFolder() string { return filepath.Join(s.Storage, "..", "filler") }

// fill adds files of a size until the disk takes no more.
func (s *Server) fill(size int) {
	s.t.Helper()
	for {
		file, err := os.CreateTemp(s.fillerFolder(), "")
		if err == nil {
			_, err = file.Write(make([]byte, size))
			s.must(file.Close())
		}
		if errors.Is(err, syscall.ENOSPC) {
			return
		}
		s.must(err)
	}
}

func TestAFullDiskRefusesWritesServesReadsAndRecovers(t *testing.T) {
	for name, size := range map[string]int{"no blocks": diskSize, "no inodes": 0} {
		t.Run(name, func(t *testing.T) {
			s := onSmallDisk(t)
			s.put(scope, "a")
			for _, end := range []func(){s.Stop, s.Kill, nil} {
				s.fill(size)
				for _, name := range []string{scope, "fresh"} {
					if status := s.upsertStatus(name); status != http.StatusInsufficientStorage {
						t.Fatalf("a write to %s gave %d", name, status)
					}
				}
				if _, err := s.Delete(t.Context(), scope, core.Delete{Source: "a"}); !errors.Is(err, core.ErrFull) {
					t.Fatalf("a delete gave %v", err)
				}
				s.wantSources(scope, "a")
				if end != nil {
					end()
					s.fill(size) // Takes what the server gave back.
					s.Start()
				}
			}
			if out, err := s.Command("--scope", scope, "search", "tea").CombinedOutput(); err != nil || !strings.Contains(string(out), "tea") {
				t.Errorf("a command gave %v: %s", err, out)
			}

			s.must(os.RemoveAll(s.fillerFolder()))
			s.put(scope, "b")
			s.put("fresh", "c")
			s.Kill()
			s.Start()
			s.wantSources(scope, "a", "b")
			s.wantSources("fresh", "c")
		})
	}
}

func TestWritesThatFindOnlySomeRoomLeaveNoFiles(t *testing.T) {
	s := onSmallDisk(t)
	s.put(scope, "a")
	page := filepath.Join(s.fillerFolder(), "page")
	s.must(os.WriteFile(page, []byte{0}, 0o600))
	s.fill(diskSize)
	s.must(os.Remove(page)) // Room for a segment or a root, but not for both.
	for range 20 {
		if status := s.upsertStatus(scope); status != http.StatusInsufficientStorage {
			t.Fatalf("a write gave %d", status)
		}
	}
	s.wantSources(scope, "a")
	s.Stop()
	for folder, want := range map[string]int{"data/" + scope: 1, ".unfinished": 0} {
		if files, err := os.ReadDir(filepath.Join(s.Storage, folder)); len(files) != want || err != nil {
			t.Errorf("%s holds %v, %v", folder, files, err)
		}
	}
}
