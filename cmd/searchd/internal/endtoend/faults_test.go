package endtoend

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
)

func (s *Server) put(scope, source string) {
	s.t.Helper()
	_, err := s.Upsert(s.t.Context(), scope, note(source, "r1", "tea"))
	s.must(err)
}

// wantSources checks that a search finds exactly these sources.
func (s *Server) wantSources(scope string, want ...string) {
	s.t.Helper()
	answer, err := s.Search(s.t.Context(), scope, core.Query{Q: "tea"})
	s.must(err)
	var got []string
	for _, hit := range answer.Results {
		got = append(got, hit.Source)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("scope %s holds %q, want %q", scope, got, want)
	}
}

// upsertStatus returns the HTTP status of a small write.
func (s *Server) upsertStatus(scope string) int {
	s.t.Helper()
	req, err := http.NewRequest(http.MethodPost, s.URL+"/v1/"+scope+"/upsert",
		strings.NewReader(`{"source": "refused", "sections": [{"id": "s", "chunks": [{"text": "tea"}]}]}`))
	s.must(err)
	req.Header.Set("Authorization", "Bearer "+Token)
	answer, err := http.DefaultClient.Do(req)
	s.must(err)
	s.must(answer.Body.Close())
	return answer.StatusCode
}

func TestADamagedScopeStopsNoOtherAndCanBeDropped(t *testing.T) {
	for name, pattern := range map[string]string{"segment": "data/broken/*", "root": "roots/broken!/*"} {
		t.Run(name, func(t *testing.T) {
			s := New(t, Options{Config: fastErasure})
			s.Start()
			s.put("broken", "a")
			s.put("broken", "b")
			s.put("whole", "a")
			s.Stop()
			files, err := filepath.Glob(filepath.Join(s.Storage, pattern))
			s.must(err)
			s.must(os.Truncate(files[0], 20))

			s.Start()
			s.AwaitIdle()
			s.put("whole", "b")
			s.wantSources("whole", "a", "b")
			_, err = s.Search(t.Context(), "broken", core.Query{Q: "tea"})
			if !errors.Is(err, core.ErrCorrupt) || !strings.Contains(err.Error(), "drop the scope") {
				t.Fatalf("a search gave %v", err)
			}
			if status := s.upsertStatus("broken"); status != http.StatusInternalServerError {
				t.Fatalf("a write gave %d", status)
			}

			if dropped, err := s.Drop(t.Context(), "broken"); !dropped || err != nil {
				t.Fatalf("the drop gave %v, %v", dropped, err)
			}
			s.AwaitIdle()
			if left, err := os.ReadDir(filepath.Join(s.Storage, "data", "broken")); len(left) > 0 || err != nil {
				t.Errorf("the drop left %v, %v", left, err)
			}
			s.put("broken", "c")
			s.Kill()
			s.Start()
			s.wantSources("broken", "c")
		})
	}
}

func TestASecondServerIsToldWhoHoldsTheDirectory(t *testing.T) {
	s := New(t, Options{Config: fastErasure})
	s.Start()
	s.put(scope, "a")
	out, err := s.Command("serve", "--listen", "127.0.0.1:0").CombinedOutput()
	for _, want := range []string{s.URL, s.Storage, "--storage"} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("the second server ended with %v and did not name %s: %s", err, want, out)
		}
	}
	s.put(scope, "b")
	s.wantSources(scope, "a", "b")
}
