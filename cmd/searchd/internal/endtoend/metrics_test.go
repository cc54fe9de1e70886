package endtoend

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/testenv"
)

// scrape returns the value of each series, by its name and labels as they are sent.
func (s *Server) scrape() map[string]float64 {
	s.t.Helper()
	request, err := http.NewRequest("GET", s.URL+"/metrics", nil)
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+Token)
	answer, err := http.DefaultClient.Do(request)
	s.must(err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	s.must(err)
	series := map[string]float64{}
	for _, line := range regexp.MustCompile(`(?m)^([^#].*) (\S+)$`).FindAllStringSubmatch(string(text), -1) {
		series[line[1]], err = strconv.ParseFloat(line[2], 64)
		s.must(err)
	}
	return series
}

func TestMetricsCountTheWorkAndAgreeWithTheManualAndTheAlerts(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: wordsOnly + "\n[[feeds]]\nurl = \"journal\"\nscope_prefix = \"chat-\"\n"})
	s.must(os.Mkdir(filepath.Join(s.home, "journal"), 0o700))
	s.Start()
	ctx := t.Context()
	for _, scope := range []string{"private-a", "private-b"} {
		for _, name := range []string{"private.md", "other.md"} {
			_, err := s.PutFile(ctx, scope, wire.File{Source: name, Body: []byte("# Private\n\ntea")})
			s.must(err)
		}
		_, err := s.Search(ctx, scope, core.Query{Q: "private"})
		s.must(err)
	}
	_, err := s.Compact(ctx, "private-a")
	s.must(err)
	_, err = s.Delete(ctx, "private-b", core.Delete{Source: "other.md"})
	s.must(err)
	s.AwaitIdle()
	stray, err := http.Get(s.URL + "/private")
	s.must(err)
	s.must(stray.Body.Close())

	series := s.scrape()
	for name, least := range map[string]float64{
		`searchd_requests_total{route="PUT /v1/{scope}/file",status="200"}`: 4,
		`searchd_requests_total{route="none",status="401"}`:                 1,
		`searchd_request_seconds_count{route="POST /v1/{scope}/search"}`:    2,
		`searchd_leg_seconds_count{leg="lexical"}`:                          2,
		`searchd_commit_seconds_count`:                                      5,
		`searchd_upkeep_seconds_count{work="merge"}`:                        1,
		`searchd_plugin_call_seconds_count{plugin="markdown"}`:              2,
		`searchd_open_scopes`:                                               2,
		`searchd_connections`:                                               1,
	} {
		if series[name] < least {
			t.Errorf("%s is %v, want at least %v", name, series[name], least)
		}
	}

	names, suffix := regexp.MustCompile(`searchd_\w+`), regexp.MustCompile(`_(bucket|sum|count)$`)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", name))
		s.must(err)
		return string(text)
	}
	manual, shown := read("operating.md"), map[string]bool{}
	for one := range series {
		if strings.Contains(one, "private") {
			t.Errorf("%s holds a scope's name or a user's text", one)
		}
		if name := names.FindString(one); name != "" && strings.HasPrefix(one, name) {
			shown[name], shown[suffix.ReplaceAllString(name, "")] = true, true
			if !strings.Contains(manual, "`"+suffix.ReplaceAllString(name, "")+"`") {
				t.Errorf("the manual lacks %s", name)
			}
		}
	}
	for _, name := range names.FindAllString(read("alerts.yml"), -1) {
		if !shown[name] {
			t.Errorf("an alert uses %s, which the server does not show", name)
		}
	}
}
