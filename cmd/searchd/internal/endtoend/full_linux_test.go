package endtoend

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

const diskSize = 1 << 20

// onSmallDisk returns a started server whose storage is on a tmpfs of its own.
func onSmallDisk(t *testing.T) *Server { return onDiskOf(t, diskSize) }

func onDiskOf(t *testing.T, size int) *Server {
	disk := testenv.Tmpfs(t, fmt.Sprintf("size=%d,nr_inodes=256", size))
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

// fillerSizes has the size of the files that fill a disk in each way.
var fillerSizes = map[string]int{"no blocks": diskSize, "no inodes": 0}

func TestAFullDiskRefusesWritesServesReadsAndRecovers(t *testing.T) {
	for name, size := range fillerSizes {
		t.Run(name, func(t *testing.T) {
			s := onSmallDisk(t)
			s.put(scope, "a")
			for i := range 3 {
				s.put("doomed", fmt.Sprint(i))
			}
			for i, end := range []func(){s.Stop, s.Kill, nil} {
				s.fill(size)
				for _, name := range []string{scope, "fresh"} {
					if status := s.upsertStatus(name); status != http.StatusInsufficientStorage {
						t.Fatalf("a write to %s gave %d", name, status)
					}
				}
				s.remove("doomed", core.Delete{Source: fmt.Sprint(i)})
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
			s.wantSources("doomed")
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

// remove makes a delete, which must find something.
func (s *Server) remove(scope string, d core.Delete) {
	s.t.Helper()
	result, err := s.Delete(s.t.Context(), scope, d)
	if err != nil || !result.Deleted {
		s.t.Fatalf("the delete %+v in %s gave %+v, %v", d, scope, result, err)
	}
}

// putMany makes one segment of the sources "0", "1" and so on. The field "odd" is "1" in every
// other one, and the text of each is padded as given.
func (s *Server) putMany(scope string, count int, padding func(i int) string) {
	s.t.Helper()
	var batch core.Batch
	for i := range count {
		u := note(fmt.Sprint(i), "r1", "tea "+padding(i))
		u.Fields = core.Fields{"odd": fmt.Sprint(i % 2)}
		batch.Ops = append(batch.Ops, core.Op{Upsert: &u})
	}
	_, err := s.Batch(s.t.Context(), scope, batch)
	s.must(err)
}

func unpadded(int) string { return "" }

func TestEveryKindOfRemovalWorksOnAFullDisk(t *testing.T) {
	const sources, inARow = 6000, 100 // Half of the sources need a bitmap that the root does not hold.
	for name, size := range fillerSizes {
		t.Run(name, func(t *testing.T) {
			s, ctx := onDiskOf(t, 4*diskSize), t.Context()
			s.putMany(scope, sources, unpadded)
			_, err := s.CreateRef(ctx, scope, "old", core.NewRef{})
			s.must(err)
			for _, name := range []string{"dropped", "ended", "damaged", "command"} {
				s.put(name, "a")
			}
			s.Stop()
			s.must(os.WriteFile(check.Must(filepath.Glob(filepath.Join(s.Storage, "roots/damaged!/*")))[0], []byte("junk"), 0o600))
			s.fill(size)
			s.run(0, "--scope command delete a")
			s.fill(size)
			s.Start()

			removals := []func(){
				func() { s.remove(scope, core.Delete{Filter: core.Filter{"odd": "1"}}) },
				func() { s.remove(scope, core.Delete{Source: "0", Everywhere: true}) },
				func() {
					check.Equal(t, check.Must(ops.DeleteRef.Call(ctx, s, scope, ops.RefName{Name: "old"})).Deleted, true)
				},
				func() { check.Equal(t, check.Must(s.Drop(ctx, "dropped")), true) },
				func() { check.Equal(t, check.Must(s.Drop(ctx, "damaged")), true) },
				func() { check.Must(ops.End.Call(ctx, s, "ended", ops.None{})) },
			}
			for i := range inARow {
				removals = append(removals, func() { s.remove(scope, core.Delete{Source: fmt.Sprint(2 + 2*i)}) })
			}
			for _, remove := range removals {
				s.fill(size)
				remove()
			}
			s.Kill()
			s.fill(size)
			s.Start()
			const left = sources/2 - 1 - inARow
			check.Equal(t, check.Must(s.Status(ctx, scope)).Sources, left)
			check.Equal(t, check.Must(s.Check(ctx, scope, core.Check{})).OK, true)

			s.must(os.RemoveAll(s.fillerFolder()))
			s.AwaitIdle()
			check.Equal(t, check.Must(s.Status(ctx, scope)).Erasure.Pending, false)
			check.Equal(t, check.Must(s.Status(ctx, scope)).Sources, left)
		})
	}
}

func TestDeletesInMoreScopesThanThereAreSparesWorkAtOnceBesideRefusedWrites(t *testing.T) {
	const scopes, sources = 40, 4
	for name, size := range fillerSizes {
		t.Run(name, func(t *testing.T) {
			s := onSmallDisk(t)
			for i := range scopes {
				s.putMany(fmt.Sprint("s", i), sources, unpadded)
			}
			s.fill(size)
			var requests sync.WaitGroup
			for i := range scopes * (sources - 1) {
				scope := fmt.Sprint("s", i%scopes)
				requests.Go(func() {
					if _, err := s.Delete(t.Context(), scope, core.Delete{Source: fmt.Sprint(i / scopes)}); err != nil {
						t.Errorf("a delete gave %v", err)
					}
				})
				requests.Go(func() {
					// One that was already under way may get the room that a delete frees.
					_, err := s.Upsert(t.Context(), scope, note("new", "r1", "coffee"))
					if err != nil && !errors.Is(err, core.ErrFull) {
						t.Errorf("a write gave %v", err)
					}
				})
			}
			requests.Wait()
			for i := range scopes {
				s.wantSources(fmt.Sprint("s", i), fmt.Sprint(sources-1))
			}
		})
	}
}

func TestAnErasureWithNoRoomHoldsUpNeitherWritesNorSmallerErasures(t *testing.T) {
	const room, sources = 256 << 10, 40
	words := func(int) string {
		var text strings.Builder
		for range 1000 {
			fmt.Fprintf(&text, "%x ", rand.Uint64())
		}
		return text.String()
	}
	for name, c := range map[string]struct {
		sources int
		padding func(int) string
	}{
		"known beforehand": {sources, words},
		"larger than it seemed": {100 * sources, func(i int) string {
			if i%2 == 0 && i < 2*sources {
				return words(i)
			}
			return ""
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, ctx := onDiskOf(t, 8*diskSize), t.Context()
			s.putMany(scope, c.sources, c.padding)
			_, err := s.Batch(ctx, scope, core.Batch{Ops: []core.Op{
				{Upsert: new(note("kept", "r1", "tea"))}, {Upsert: new(note(secret, "r1", "tea"))},
			}})
			s.must(err)
			check.Equal(t, len(s.filesWith(s.Storage, secret)), 1)
			gap := filepath.Join(s.fillerFolder(), "gap")
			s.must(os.WriteFile(gap, make([]byte, room), 0o600))
			s.fill(diskSize)
			s.must(os.Remove(gap))

			removals := core.Batch{Ops: []core.Op{{Delete: &core.Delete{Source: "1"}}, {Delete: &core.Delete{Source: secret}}}}
			for i := 2 * sources; i < c.sources; i++ {
				removals.Ops = append(removals.Ops, core.Op{Delete: &core.Delete{Source: fmt.Sprint(i)}})
			}
			_, err = s.Batch(ctx, scope, removals)
			s.must(err)
			check.Eventually(t, func() error {
				if files := s.filesWith(s.Storage, secret); len(files) > 0 {
					return fmt.Errorf("the small segment is not erased: %v", files)
				}
				if strings.Count(s.Log(), "cannot be erased yet") < 2 {
					return errors.New("the large erasure has not been tried again")
				}
				return nil
			})
			check.Equal(t, strings.Contains(s.Log(), syscall.ENOSPC.Error()), false)

			before := s.bytesWritten()
			_, err = s.Compact(ctx, scope)
			check.Equal(t, errors.Is(err, core.ErrFull), true)
			if written := s.bytesWritten() - before; written > room/8 {
				t.Errorf("another attempt wrote %d bytes", written)
			}
			s.put("other", "a")

			s.must(os.RemoveAll(s.fillerFolder()))
			s.AwaitIdle()
			check.Equal(t, check.Must(s.Status(ctx, scope)).Erasure.Pending, false)
		})
	}
}

// bytesWritten counts what the server has written so far, to files and to connections.
func (s *Server) bytesWritten() (written int) {
	var read int
	_, err := fmt.Sscanf(string(check.Must(os.ReadFile(fmt.Sprintf("/proc/%d/io", s.process.Process.Pid)))), "rchar: %d\nwchar: %d", &read, &written)
	s.must(err)
	return written
}
