package endtoend

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// onBucket returns a server, with a cache of its own, that has yet to be started.
func onBucket(t *testing.T, b *testbucket.Bucket) *Server {
	return New(t, Options{Storage: b.Options().URL, Env: b.Env(), Config: fastErasure})
}

func (s *Server) cache() string { return filepath.Join(s.home, "cache") }

func (s *Server) loseCache() {
	s.t.Helper()
	_, err := os.Stat(s.cache())
	s.must(errors.Join(err, os.RemoveAll(s.cache())))
}

// run wants a command to end with a status, having printed these texts.
func (s *Server) run(status int, command string, texts ...string) {
	s.t.Helper()
	cmd := s.Command(strings.Fields(command)...)
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	s.must(cmd.Start())
	defer time.AfterFunc(check.HangTimeout, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		if _, ok := errors.AsType[*exec.ExitError](err); !ok {
			s.t.Fatal(err)
		}
	}
	lacks := func(text string) bool { return !strings.Contains(out.String(), text) }
	if got := cmd.ProcessState.ExitCode(); got != status || slices.ContainsFunc(texts, lacks) {
		s.t.Errorf("%s: want status %d and %q, got %d: %s", command, status, texts, got, &out)
	}
}

func (s *Server) writeFile(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.home, name)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func TestAServerThatLosesItsDiskGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	s := onBucket(t, testbucket.New(t))
	s.Start()
	for i := range 30 {
		_, err := s.Upsert(t.Context(), scope, note(fmt.Sprint("n", i%20), fmt.Sprint("r", i), "tea"+strings.Repeat(" leaf", i)))
		s.must(err)
	}
	_, err := s.Delete(t.Context(), scope, core.Delete{Source: "n3"})
	s.must(err)
	s.AwaitIdle()
	s.put(scope, "last")
	answers := func() []any {
		found, err := s.Search(t.Context(), scope, core.Query{Q: "tea leaf"})
		s.must(err)
		page, err := s.Sources(t.Context(), scope, core.SourcesQuery{})
		s.must(err)
		if len(found.Results) == 0 || len(page.Sources) != 20 {
			t.Fatalf("%d hits among %d sources", len(found.Results), len(page.Sources))
		}
		return []any{found.Results, page}
	}
	before := answers()
	s.Kill()
	s.loseCache()
	s.Start()
	if after := answers(); !reflect.DeepEqual(after, before) {
		t.Errorf("before: %+v\nafter:  %+v", before, after)
	}
	s.put(scope, "next")
}

func TestKillsUnderLoadThatAlsoLoseTheCacheLoseNothing(t *testing.T) {
	t.Parallel()
	rounds := uint64(12)
	if testing.Short() {
		rounds = 3
	}
	w := newWorkload(t)
	w.server = onBucket(t, testbucket.New(t))
	for round := range rounds {
		w.round(round, 300*time.Millisecond, func() {})
		if round%3 != 1 {
			w.server.loseCache()
		}
	}
	w.server.Start()
	// A commit that a dead process had sent may still land, until another's does.
	w.dying.Store(false)
	w.send(nil, request{register: "last", value: "r0"})
	for i := range w.history {
		if op := &w.history[i]; op.Output.(reply).outcome == unknownOutcome {
			op.Return = w.clock.Add(1)
		}
	}
	w.readAll(w.server, scope)
	if wrong := notLinearizable(w.history); len(wrong) > 0 || w.counts[changed] < 2 {
		t.Errorf("after %d changes, the histories of %q are not linearizable", w.counts[changed], wrong)
	}
}

func TestTwoServersOnOneScopeLoseNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	bucket := testbucket.New(t)
	servers := []*Server{onBucket(t, bucket), onBucket(t, bucket)}
	var outcomes sync.Map
	write := func(s *Server, source string) {
		_, err := s.Upsert(t.Context(), scope, note(source, "r1", "tea"))
		outcomes.Store(source, err)
	}
	for i, s := range servers {
		s.Start()
		write(s, fmt.Sprint("first", i))
	}
	var running sync.WaitGroup
	for client := range 4 {
		running.Go(func() {
			for i := range 15 {
				write(servers[client%2], fmt.Sprint(client, "/", i))
			}
		})
	}
	running.Wait()
	for _, s := range servers {
		s.Kill()
	}

	s := onBucket(t, bucket)
	s.Start()
	page, err := s.Sources(t.Context(), scope, core.SourcesQuery{})
	s.must(err)
	for source, outcome := range outcomes.Range {
		err, _ := outcome.(error)
		stored := slices.ContainsFunc(page.Sources, func(info core.SourceInfo) bool { return info.Source == source })
		if stored != (err == nil) && !errors.Is(err, core.ErrAmbiguous) || err != nil && strings.HasPrefix(source.(string), "first") {
			t.Errorf("%s: the write gave %v, and stored is %v", source, err, stored)
		}
	}
	s.run(0, "check --scope "+scope)
}

func TestAnOutageStopsWritesButNotSearchesAndEndsUnaided(t *testing.T) {
	t.Parallel()
	proxy := testbucket.New(t).Proxy(t)
	s := onBucket(t, &proxy.Bucket)
	s.Start()
	s.put(scope, "a")
	s.AwaitIdle()

	proxy.SetDown(true)
	s.wantSources(scope, "a")
	if _, err := s.Upsert(t.Context(), scope, note("b", "r1", "tea")); !errors.Is(err, core.ErrStorage) && !errors.Is(err, core.ErrAmbiguous) {
		t.Fatalf("a write gave %v", err)
	}
	s.wantSources(scope, "a")
	s.run(0, "search tea --scope "+scope, "tea")

	proxy.SetDown(false)
	check.Eventually(s.t, func() error {
		_, err := s.Upsert(t.Context(), scope, note("c", "r1", "tea"))
		return err
	})
	s.wantSources(scope, "a", "c")
}

func TestAServerStartsDuringAnOutageAndNeverCallsAScopeEmpty(t *testing.T) {
	t.Parallel()
	proxy := testbucket.New(t).Proxy(t)
	s := onBucket(t, &proxy.Bucket)
	s.Start()
	s.put(scope, "a")
	s.Kill()
	s.loseCache()

	proxy.SetDown(true)
	s.run(1, "status", "cannot reach")
	s.Start()
	if answer, err := s.Search(t.Context(), scope, core.Query{Q: "tea"}); err == nil {
		t.Errorf("a search gave %+v", answer)
	}
	proxy.SetDown(false)
	check.Eventually(s.t, func() error {
		_, err := s.Upsert(t.Context(), scope, note("b", "r1", "tea"))
		return err
	})
	s.wantSources(scope, "a", "b")
}

func TestEachFaultOfConfigurationIsToldApartAtStart(t *testing.T) {
	t.Parallel()
	bucket := testbucket.New(t)
	for want, env := range map[string][]string{
		"plain HTTP":              {"SEARCH_STORAGE_ALLOW_HTTP=false"},
		"missing credentials":     {"SEARCH_STORAGE_AWS_ACCESS_KEY_ID=", "SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY="},
		"refused the credentials": {"SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY=wrong"},
	} {
		s := onBucket(t, bucket)
		s.Env = append(s.Env, env...)
		s.run(2, "status", want)
		s.run(2, "serve --listen 127.0.0.1:0", want)
	}
	s := onBucket(t, bucket)
	for url, want := range map[string]string{"gs://bucket": "not supported", "s3://never-made": "no such bucket"} {
		s.Storage = url
		s.run(2, "status", want)
		s.run(2, "serve --listen 127.0.0.1:0", want)
	}
}

func TestAServerThatListensBeforeASlowBucketRefusesItStops(t *testing.T) {
	t.Parallel()
	proxy := testbucket.New(t).Proxy(t)
	proxy.SetLatency(2 * time.Second)
	s := onBucket(t, &proxy.Bucket)
	s.Storage = "s3://never-made"
	s.run(2, "serve --listen 127.0.0.1:0", "no such bucket")
}

func TestCommandsGoThroughTheHolderOfTheCacheOnlyForItsBucket(t *testing.T) {
	t.Parallel()
	s := onBucket(t, testbucket.New(t))
	s.Start()
	s.writeFile("notes/a.md", "tea")
	s.run(0, "index notes")
	s.wantSources("default", "notes/a.md")
	s.run(1, "serve --listen 127.0.0.1:0", s.URL, "SEARCH_CACHE_DIR")
	s.Storage += "other"
	s.run(1, "index notes", "for other storage")
	s.Storage = s.cache()
	s.run(2, "index notes", "is the cache of a bucket")
}

func TestCommandsAndLabelsOutliveTheCache(t *testing.T) {
	t.Parallel()
	s := onBucket(t, testbucket.New(t))
	s.writeFile("notes/a.md", "green tea")
	s.writeFile("other/notes/b.md", "coffee")
	s.run(0, "index notes")
	for command, want := range map[string]string{
		"search tea": "notes/a.md", "export": "green tea", "scopes": "default", "status --json": "sources", "check --find tea": "data/default",
	} {
		s.loseCache()
		s.run(0, command, want)
	}
	s.loseCache()
	s.run(2, "index other/notes", "already stands for")
	s.run(0, "index notes")
	s.run(0, "index other/notes --force")
	s.run(2, "index notes", "already stands for")
}
