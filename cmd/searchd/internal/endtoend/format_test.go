package endtoend

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// An exchange is a request, such as "POST /v1/notes/search {…}", and what it was answered.
type exchange struct {
	Ask    string `json:"ask"`
	Status int    `json:"status"`
	Answer any    `json:"answer"`
}

// volatile are the keys of an answer that upkeep or the clock may change.
var volatile = []string{"took_us", "message", "bytes", "segments", "erasure", "degraded"}

func (s *Server) exchange(ask string) exchange {
	s.t.Helper()
	return s.exchangeAs(Token, ask)
}

func (s *Server) exchangeAs(token, ask string) exchange {
	s.t.Helper()
	parts := append(strings.SplitN(ask, " ", 3), "")
	request, err := http.NewRequestWithContext(s.t.Context(), parts[0], s.URL+parts[1], strings.NewReader(parts[2]))
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	e, decoder := exchange{Ask: ask, Status: response.StatusCode}, json.NewDecoder(response.Body)
	decoder.UseNumber()
	if err := decoder.Decode(&e.Answer); err != io.EOF {
		s.must(err)
	}
	if top, ok := e.Answer.(map[string]any); ok {
		dropVolatile(top)
	}
	return e
}

func dropVolatile(answer map[string]any) {
	for key, value := range answer {
		if inner, ok := value.(map[string]any); slices.Contains(volatile, key) {
			delete(answer, key)
		} else if ok {
			dropVolatile(inner)
		}
	}
}

// covers reports whether an answer says all that a recorded one did. It may have more
// keys, and a fraction may differ as kernels round.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			member, has := object[key]
			ok = ok && has && covers(member, value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, covers)
	case json.Number:
		number, ok := got.(json.Number)
		a, _ := number.Float64()
		b, _ := want.Float64()
		return ok && (number == want || strings.Contains(string(want), ".") && math.Abs(a-b) < 1e-4)
	}
	return got == want
}

// onCopyOf starts a server on a copy of a kept folder, with the storage named.
func onCopyOf(t *testing.T, folder, storage string) *Server {
	config, err := os.ReadFile(filepath.Join(folder, "searchd.toml"))
	s := New(t, Options{Storage: storage, Config: string(config), Env: []string{"XDG_CACHE_HOME=" + build.folder + "/cache"}})
	s.must(err)
	s.must(os.CopyFS(s.home, os.DirFS(folder)))
	s.Start()
	return s
}

func TestWhatEachFormatStoredStillAnswersAsItDid(t *testing.T) {
	t.Parallel()
	folders, _ := filepath.Glob(filepath.Join(testenv.Root(t), "testdata", "format*")) // The pattern is sound.
	if len(folders) == 0 {
		t.Fatal("no format is kept")
	}
	for _, folder := range folders {
		for _, storage := range []string{"stored", "plugin://safe"} {
			t.Run(filepath.Base(folder)+"/"+filepath.Base(storage), func(t *testing.T) {
				s := onCopyOf(t, folder, storage)
				s.answersAsRecorded(folder)
				// Old segments must merge with new ones, and old roots be followed by new ones.
				for _, name := range []string{"notes", "vectors"} {
					s.run(0, "check --scope "+name)
					before, err := s.Status(t.Context(), name)
					s.must(err)
					_, err = s.Upsert(t.Context(), name, core.Upsert{Source: "later", Sections: []core.Section{}})
					s.must(err)
					after, err := s.Compact(t.Context(), name)
					s.must(err)
					if after.Sources != before.Sources+1 || after.Chunks != before.Chunks {
						t.Errorf("%s was %+v, and after a write is %+v", name, before, after)
					}
					s.run(0, "check --scope "+name)
				}
				if filepath.Base(folder) != "format1" {
					s.run(0, "delete p1 --scope packs")
					_, err := s.Compact(t.Context(), "packs")
					s.must(err)
					s.run(0, "check --scope packs")
					s.paysOwedVectors()
				}
				s.Stop()
			})
		}
	}
}

// paysOwedVectors supplies the model that a sample awaits. A text that was cut roughly is then cut
// again from its stored original.
func (s *Server) paysOwedVectors() {
	s.Stop()
	s.must(os.CopyFS(filepath.Join(s.home, "absent", "model"), os.DirFS(filepath.Join(s.home, "model"))))
	s.Start()
	for scope, want := range map[string][]string{
		"owed":      {"Patience: A kettle waits for its vector."},
		"owed-some": {"Tea: hello world", "Tea: the quick brown fox"},
	} {
		check.Eventually(s.t, func() error {
			answer, err := s.Search(s.t.Context(), scope, core.Query{Q: "hello", Mode: core.Semantic})
			var got []string
			for _, hit := range answer.Results {
				got = append(got, hit.Title+": "+hit.Snippet)
			}
			slices.Sort(got)
			if err == nil && !slices.Equal(got, want) {
				err = fmt.Errorf("by meaning, %s has %q, want %q", scope, got, want)
			}
			return err
		})
	}
}

func (s *Server) answersAsRecorded(folder string) {
	file, err := os.Open(filepath.Join(folder, "answers.jsonl"))
	s.must(err)
	defer file.Close()
	decoder, count := json.NewDecoder(file), 0
	for decoder.UseNumber(); decoder.More(); count++ {
		var want exchange
		s.must(decoder.Decode(&want))
		if got := s.exchange(want.Ask); got.Status != want.Status || !covers(got.Answer, want.Answer) {
			s.t.Errorf("%s\n got %d %v\nwant %d %v", want.Ask, got.Status, got.Answer, want.Status, want.Answer)
		}
	}
	if count == 0 {
		s.must(fmt.Errorf("%s has no answers", folder))
	}
}
