package endtoend

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"searchd/core"
	"searchd/core/storage"
	"searchd/internal/testkit/testbucket"
)

// placesWith lists the objects and the files that hold a text.
func (s *Server) placesWith(bucket storage.Store, text string) (objects, files []string) {
	s.t.Helper()
	return s.objectsWith(bucket, "", text), s.filesWith(s.cache(), text)
}

func (s *Server) objectsWith(bucket storage.Store, prefix, text string) (objects []string) {
	s.t.Helper()
	const most = 1000
	listed, err := bucket.List(s.t.Context(), prefix, "", most)
	s.must(err)
	if len(listed) == most {
		s.t.Fatalf("there are too many objects under %q to look through", prefix)
	}
	for _, object := range listed {
		body, err := bucket.Get(s.t.Context(), object.Key, 0, storage.ToEnd)
		if errors.Is(err, storage.ErrNotFound) {
			continue
		}
		s.must(err)
		content, err := io.ReadAll(body)
		s.must(errors.Join(err, body.Close()))
		if bytes.Contains(content, []byte(text)) {
			objects = append(objects, object.Key)
		}
	}
	return objects
}

func (s *Server) filesWith(folder, text string) (files []string) {
	s.t.Helper()
	s.must(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) { // Folders have none.
			files = append(files, path)
		}
		return nil
	}))
	return files
}

const secret = "zqxj7731kvw"

// testErasure removes a secret in each way, and kills the server before it can erase.
// A setup gives a server, and a list for each place where it keeps the secret.
func testErasure(t *testing.T, setup func(*testing.T) (s *Server, traces func() [][]string)) {
	t.Parallel()
	for _, removal := range []string{"delete", "replace", "patch", "drop"} {
		t.Run(removal, func(t *testing.T) {
			t.Parallel()
			s, traces := setup(t)
			wantSecret := func(present bool) {
				t.Helper()
				for place, found := range traces() {
					if len(found) > 0 != present {
						t.Fatalf("place %d has the text in %q", place, found)
					}
				}
			}
			s.Start()
			holder := note("b", "r1", secret)
			if removal == "patch" {
				holder = note("b", "r1", "tea")
				holder.Fields = core.Fields{"owner": secret}
			}
			_, err := s.Batch(t.Context(), scope, core.Batch{Ops: []core.Op{{Upsert: new(note("a", "r1", "tea"))}, {Upsert: &holder}}})
			s.must(err)
			wantSecret(true)
			want := []string{"a"}
			switch removal {
			case "delete":
				_, err = s.Delete(t.Context(), scope, core.Delete{Source: "b"})
			case "replace":
				_, err = s.Upsert(t.Context(), scope, note("b", "r2", "coffee"))
			case "patch":
				_, err = s.Batch(t.Context(), scope, core.Batch{Ops: []core.Op{{Patch: &core.Patch{Source: "b", Fields: core.Fields{"owner": nil}}}}})
				want = []string{"a", "b"}
			case "drop":
				_, err = s.Drop(t.Context(), scope)
				want = nil
			}
			s.must(err)
			s.Kill()
			s.Start()
			s.AwaitIdle()
			wantSecret(false)
			s.wantSources(scope, want...)
		})
	}
}

func TestErasureClearsADirectoryAcrossAKill(t *testing.T) {
	testErasure(t, func(t *testing.T) (*Server, func() [][]string) {
		s := New(t, Options{Config: fastErasure})
		return s, func() [][]string { return [][]string{s.filesWith(s.Storage, secret)} }
	})
}

func TestErasureClearsBucketAndCacheAcrossAKill(t *testing.T) {
	testErasure(t, func(t *testing.T) (*Server, func() [][]string) {
		bucket := testbucket.New(t)
		s, store := onBucket(t, bucket), bucket.Open(t)
		return s, func() [][]string {
			objects, files := s.placesWith(store, secret)
			return [][]string{objects, files}
		}
	})
}
