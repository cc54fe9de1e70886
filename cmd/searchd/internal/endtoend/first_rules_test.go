package endtoend

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/testenv"
)

func TestAScopeOfRelease1KeepsItsRulesForWordsUntilAReindex(t *testing.T) {
	t.Parallel()
	s := onCopyOf(t, filepath.Join(testenv.Root(t), "testdata", "format1"), "stored")
	for _, scope := range []string{"notes", "younger"} {
		for source, text := range map[string]string{"c": "A parser in C", "cpp": "A parser in C++"} {
			_, err := s.Upsert(t.Context(), scope, core.Upsert{Source: source, Text: &text, WordsOnly: true})
			s.must(err)
		}
	}
	want := func(found ...string) {
		t.Helper()
		var answer core.JointAnswer
		body, err := json.Marshal(s.exchange(`POST /v1/_search {"scopes": ["notes", "younger"], "q": "C++"}`).Answer)
		s.must(err)
		s.must(json.Unmarshal(body, &answer))
		var got []string
		for _, hit := range answer.Results {
			got = append(got, hit.Scope+"/"+hit.Source)
		}
		if slices.Sort(got); !slices.Equal(got, found) {
			t.Errorf("found %s, want %s", strings.Join(got, " "), strings.Join(found, " "))
		}
	}
	want("notes/c", "notes/cpp", "younger/cpp")
	s.run(0, "status --scope notes", "newer rules for words are available")
	s.run(0, "reindex --scope notes")
	want("notes/cpp", "younger/cpp")
	s.Stop()
}
